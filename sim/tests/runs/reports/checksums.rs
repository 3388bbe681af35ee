use std::collections::BTreeMap;

use waylay::prelude::*;

use super::{assert_metrics, assert_says, run};

#[test]
fn checksums_that_agree_are_counted_however_far_behind_a_peer_is() {
    let outcome = run("", |me, now, cx| {
        let tick = now / 10 - if me == "ben" { 400 } else { 0 };
        u32::try_from(tick).into_iter().for_each(|tick| cx.checksum(tick, tick * 7));
    });

    assert_metrics(&outcome, &[("checksum.compared", 1600.0), ("checksum.compared[ben]", 600.0)]);
}

#[test]
fn the_first_tick_that_differs_is_named_though_a_later_one_showed_first() {
    let outcome = run("", |me, now, cx| {
        let (behind, wrong_from) = match me {
            "ana" => (0, 120),
            "ben" => (300, 93),
            _ => (0, u32::MAX),
        };
        if let Ok(tick) = u32::try_from(now / 10 - behind) {
            let gold = if tick < wrong_from { 5 } else { 6 };
            let state = BTreeMap::from([("gold", gold), ("tick", tick)]);
            cx.checksum_with_state(Tick(tick), format_args!("{tick:x}{gold}"), &state);
        }
    });

    assert_eq!(
        outcome.verdict_lines(false),
        [
            "BROKEN  checksum.agreement at 3.93s: at tick 93, server has 5d5 and ben has 5d6",
            "        they last agreed on tick 92",
            "        the fields that differ after tick 93:",
            r#"          ["gold"]: 5 on server, 6 on ben"#,
        ]
    );
}

#[test]
fn checksums_that_never_meet_do_not_pass_for_checked() {
    let apart = run("", |_, now, cx| cx.checksum(now as u32 + u32::from(cx.me().0), 1));
    let alone = run("", |me, now, cx| {
        if me == "ana" {
            cx.checksum(now as u32, 1);
        }
    });

    assert_says(
        &apart,
        "BROKEN  reports.valid at 10s: no two peers gave a checksum for the same tick",
    );
    assert_says(&alone, "note    no two peers");
}

#[test]
fn checksums_are_held_only_to_those_of_their_own_match() {
    let play = |name_of: fn(&str, i64) -> String| {
        run("", move |me, now, cx| {
            cx.enter_match(&name_of(me, now / 500));
            cx.checksum(now as u32 % 500 / 10, now / 500);
        })
    };

    assert_metrics(&play(|_, round| round.to_string()), &[("checksum.compared", 2000.0)]);
    assert_eq!(play(|_, _| String::new()).violations[0].invariant, "checksum.agreement");
    assert_eq!(play(|me, round| format!("{me} {round}")).violations[0].invariant, "reports.valid");
}
