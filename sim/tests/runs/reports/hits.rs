use waylay::prelude::*;

use super::{assert_metrics, run, walk};

const ANA: PeerId = PeerId(1);

fn claim(shot: i64, target: Option<&str>, cx: &mut Context<'_>) {
    cx.claim(HitClaim { shot: shot as u64, target, line: None });
}

fn verdict(shot: i64, target: Option<&str>, cx: &mut Context<'_>) {
    cx.verdict(HitVerdict { by: ANA, shot: shot as u64, target, rewind: None, is_covered: None });
}

#[test]
fn each_shot_is_agreed_or_disputed_in_one_way() {
    // By shot: the claim and the verdict, where each is made at all.
    let (hit, other, miss) = (Some(Some("ben")), Some(Some("cy")), Some(None));
    let shots = [
        [hit, hit],
        [hit, hit],
        [hit, hit],
        [miss, miss],
        [hit, miss],
        [hit, other],
        [miss, hit],
        [None, hit],
        [hit, None],
        [miss, None],
    ];
    let outcome = run(r#"duration: "15s""#, move |me, now, cx| {
        let [claimed, judged] = shots.get(now as usize / 1000).copied().unwrap_or_default();
        // The third verdict comes before its claim.
        match (me, now % 1000, claimed, judged) {
            ("ana", 100, Some(target), _) => claim(now / 1000, target, cx),
            ("server", 200, _, Some(target)) if now / 1000 != 2 => verdict(now / 1000, target, cx),
            ("server", 0, _, Some(target)) if now / 1000 == 2 => verdict(2, target, cx),
            // Its verdict is still on its way when the run ends.
            ("ana", 900, ..) if now > 14_000 => claim(99, Some("ben"), cx),
            _ => {}
        }
    });

    assert_metrics(
        &outcome,
        &[
            ("hits.confirmed", 3.0),
            ("hits.denied[ana]", 2.0),
            ("hits.unclaimed", 2.0),
            ("hits.unanswered", 1.0),
            ("hits.disagreement", 5.0 / 8.0),
            ("hits.confirmed[ben]", 0.0),
        ],
    );
    assert_eq!(outcome.metric("hits.rewind_ms.max"), None);
}

#[test]
fn a_victim_is_as_far_behind_cover_as_it_has_run_during_the_rewind() {
    let outcome = run("", |me, now, cx| {
        let hit = |millis, is_covered| HitVerdict {
            by: ANA,
            shot: now as u64,
            target: Some("ben"),
            rewind: Some(Time::from_millis(millis)),
            is_covered: Some(is_covered),
        };
        match (me, now) {
            ("ana", 3000 | 6000) => claim(now, Some("ben"), cx),
            ("server", 3000) => cx.verdict(hit(315, false)),
            ("server", 6000) => {
                cx.verdict(hit(210, true));
                cx.teleport("ben");
            }
            _ => {}
        }
        if me == "server" {
            cx.truth("ben", walk(if now < 6000 { now } else { 0 }));
        }
    });

    // The second hit kills, so the victim's last step is the one of 10 ms before.
    assert_metrics(
        &outcome,
        &[
            ("hits.rewind_ms.mean", 262.5),
            ("hits.victim_moved.max", 1.575),
            ("hits.covered", 1.0),
            ("hits.behind_cover.max", 1.0),
            ("hits.behind_cover.mean[ana]", 0.5),
            ("hits.disagreement", 0.0),
        ],
    );
}
