//! Conflicts between players' moves.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use waylay::kernel::PeerId;
use waylay::moves::Edit::{self, Add, Set};
use waylay::moves::{PropertyId, Reason, Submission};

use crate::table::*;

const RULES: &[&str] = &[
    "Earliest",
    "Latest",
    r#"Priority(["cy", "ben"])"#,
    "Combine(Sum)",
    "Combine(Max)",
    "Combine(Mean)",
    "RejectAll",
    "Draw",
    "Own",
    "InOrder",
];

/// Sets a to 10 times the player's number plus 10, at the given times.
fn race(rule: &str, times: [i64; 3], luck: u64) -> i64 {
    let mut table = Table::plain(&format!("reconcile: {rule}"));
    for (player, time) in (0..).zip(times) {
        table.submit(PeerId(player), time, &[Set(A, 10 * i64::from(player) + 10)]);
    }
    table.luck = luck;
    table.advance(100);
    table.values()[0]
}

#[test]
fn each_rule_gives_the_value_that_it_promises() {
    let values = [20, 10, 30, 60, 30, 20, 0];
    for (rule, value) in RULES.iter().zip(values).chain([(&"Own", 30), (&"InOrder", 10)]) {
        assert_eq!(race(rule, [3, 1, 2], 0), value, "{rule}");
    }
}

#[test]
fn a_tie_goes_by_the_list_of_players_and_a_tied_priority_by_time() {
    assert_eq!((race("Earliest", [0; 3], 0), race("Latest", [0; 3], 0)), (10, 30));
    assert_eq!(race(r#"Priority(["dee"])"#, [3, 1, 2], 0), 20);
}

#[test]
fn a_draw_is_fair() {
    let mut wins = [0; 3];
    for luck in 0..900 {
        let luck = waylay::kernel::Stream::new(luck, "test").bits();
        wins[race("Draw", [0; 3], luck) as usize / 10 - 1] += 1;
    }
    // The deviation of each count is the root of 900 * 1/3 * 2/3, which is 14.
    assert!(wins.iter().all(|wins| (244..356).contains(wins)), "{wins:?}");
}

#[test]
fn a_players_own_moves_follow_one_another() {
    let mut table = Table::plain("reconcile: RejectAll");
    table.submit(ANA, 0, &[Set(A, 5)]);
    table.submit(BEN, 1, &[Set(B, 1)]);
    table.submit(ANA, 2, &[Add(A, 1)]);
    table.advance(2);
    assert_eq!(table.values(), [6, 1, 0]);
}

#[test]
fn nobody_loses_to_a_bound_set_that_loses_elsewhere() {
    let mut table = Table::new("", ["reconcile: Earliest", "reconcile: Latest", ""]);
    let both = table.submit(ANA, 0, &[Set(A, 1), Set(B, 1)]);
    table.submit(BEN, 1, &[Set(A, 2)]);
    let last = table.submit(CY, 2, &[Set(B, 3)]);
    table.advance(2);
    assert_eq!(table.values(), [2, 3, 0]);
    assert_eq!(table.ending(both), Some(Err(Reason::Lost { property: B, to: last })));
}

#[test]
fn nobody_loses_to_an_order_whose_chain_is_broken_by_a_conflict() {
    // Ben loses a, whether before or after b is looked at.
    for (rule, values) in [("Earliest", [1, 3, 0]), ("RejectAll", [0, 3, 0]), ("Latest", [4, 3, 0])]
    {
        let mut table = Table::new("", [&format!("reconcile: {rule}"), "", ""]);
        table.submit(ANA, 0, &[Set(A, 1)]);
        table.submit(BEN, 1, &[Set(A, 2)]);
        let chained =
            table.hand_in(BEN, 1, Submission { order: vec![Set(B, 2)], chained: true, tag: 0 });
        table.submit(CY, 2, &[Set(B, 3)]);
        table.submit(DEE, 3, &[Set(A, 4)]);
        table.advance(3);
        assert_eq!(
            (table.values(), table.ending(chained)),
            (values, Some(Err(Reason::ChainBroken)))
        );
    }
}

#[test]
fn when_each_bound_set_trails_somewhere_the_earliest_wins() {
    let mut table = Table::new("", ["reconcile: Earliest", "reconcile: Latest", ""]);
    table.submit(BEN, 0, &[Set(A, 1), Set(B, 1)]);
    table.submit(ANA, 1, &[Set(A, 2), Set(B, 2)]);
    table.advance(1);
    assert_eq!(table.values(), [1, 1, 0]);
}

#[test]
fn combining_never_takes_a_property_out_of_its_range() {
    let mut table = Table::new("reconcile: Combine(Sum)", ["value: 10, min: 0", "", ""]);
    table.submit(ANA, 0, &[Add(A, -8), Add(B, 1)]);
    let second = table.submit(BEN, 1, &[Add(A, -8), Add(B, 1)]);
    table.submit(CY, 2, &[Add(A, -2), Add(B, 1)]);
    table.advance(2);
    assert_eq!(table.values(), [0, 2, 0]);
    assert_eq!(table.ending(second), Some(Err(Reason::Uncombinable(A))));
}

#[test]
fn only_each_players_last_value_is_combined() {
    // Ana goes by `first` to 2, and ben to 6, before, between or after her moves.
    for (how, first, value) in [("Max", 9, 6), ("Min", -9, 2), ("Mean", 100, 4), ("Sum", 9, 8)] {
        for time in [0, 2, 4] {
            let mut table = Table::plain(&format!("reconcile: Combine({how})"));
            table.submit(ANA, 1, &[Set(A, first)]);
            table.submit(ANA, 3, &[Add(A, 2 - first)]);
            table.submit(BEN, time, &[Set(A, 6)]);
            table.advance(5);
            assert_eq!(table.values()[0], value, "{how}, with ben at {time}");
        }
    }
}

fn edit() -> impl Strategy<Value = Edit> {
    let edit = |(set, property, value)| if set { Set } else { Add }(PropertyId(property), value);
    (any::<bool>(), 0..3u32, -9..9i64).prop_map(edit)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn the_order_of_arrival_changes_nothing_and_each_move_is_reported_once(
        rules in prop::array::uniform3(select(RULES)),
        moves in prop::collection::vec((0..4u8, prop::collection::vec(edit(), 1..4)), 1..12),
        arrival in Just(vec![0u8, 1, 2, 3]).prop_shuffle(),
    ) {
        let fields = rules.map(|rule| format!("min: -10, max: 10, reconcile: {rule}"));
        let play = |moves: &[(i64, &(u8, Vec<Edit>))]| {
            let mut table = Table::new("", fields.each_ref().map(String::as_str));
            let submit = |(time, (by, edits)): &(i64, &(u8, Vec<Edit>))| table.submit(PeerId(*by), time / 2, edits);
            let mut ids: Vec<_> = moves.iter().map(submit).collect();
            table.advance(100);
            let mut reported: Vec<_> = table.reports.iter().map(|report| report.0).collect();
            ids.sort();
            reported.sort();
            assert_eq!(reported, ids);
            (table.values(), table.pipeline.checksum(), table.reports)
        };
        let mut moves: Vec<_> = (0..).zip(&moves).collect();
        let as_sent = play(&moves);
        moves.sort_by_key(|(_, (by, _))| arrival[usize::from(*by)]);
        prop_assert!(as_sent.0.iter().all(|value| (-10..=10).contains(value)));
        prop_assert_eq!(play(&moves), as_sent);
    }
}
