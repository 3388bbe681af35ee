use super::{assert_metrics, assert_says, run, walk};

#[test]
fn spawning_and_dying_are_timed_on_each_observer() {
    // Ana is 120 ms behind. Ben predicts the rocket 50 ms early, and never takes it away.
    let outcome = run("", |me, now, cx| match (me, now) {
        ("server", 3000..5000) => cx.truth("rocket", walk(now)),
        ("server", 5000) => cx.despawn("rocket"),
        ("ana", 3120..=5120) => cx.shown("rocket", walk((now - 120).min(4990))),
        ("ben", 2950..) => cx.shown("rocket", walk(now.clamp(3000, 4990))),
        _ => {}
    });

    assert_metrics(
        &outcome,
        &[
            ("motion.spawn_delay_ms.max[@ana]", 120.0),
            ("motion.despawn_delay_ms.max[@ana]", 120.0),
            ("motion.spawn_delay_ms.max[@ben]", 0.0),
            ("motion.despawn_delay_ms.max[@ben]", 4990.0),
            ("motion.ghost_frames", 5.0),
            ("motion.error_max", 0.0),
            ("motion.visual_delay_ms[@ana]", 120.0),
        ],
    );
}

#[test]
fn a_peer_that_starts_late_waits_for_a_spawn_from_its_own_start() {
    let script =
        r#"script: [At("3s", Join("ana")), At("4s", Crash("ben")), At("5s", Rejoin("ben"))]"#;
    let outcome = run(script, |me, now, cx| match (me, now) {
        ("server", _) => cx.truth("rock", [0, 0]),
        ("ana", 70..) => cx.shown("rock", [0, 0]),
        ("ben", _) if now >= 30 + 100 * i64::from(cx.identity().life) => cx.shown("rock", [0, 0]),
        _ => {}
    });

    assert_metrics(
        &outcome,
        &[("motion.spawn_delay_ms.max[@ana]", 70.0), ("motion.spawn_delay_ms.mean[@ben]", 80.0)],
    );
}

#[test]
fn the_frames_after_a_teleport_are_counted_apart_whichever_is_reported_first() {
    let at = |now: i64| [walk(now)[0], if now < 5000 { 0.0 } else { 50.0 }];
    for is_first in [true, false] {
        let outcome = run("", move |me, now, cx| match me {
            "server" if now == 5000 && is_first => {
                cx.teleport("hero");
                cx.truth("hero", at(now));
            }
            "server" if now == 5000 => {
                cx.truth("hero", at(now));
                cx.teleport("hero");
            }
            "server" => cx.truth("hero", at(now)),
            "ana" => cx.shown("hero", at(now - 100)),
            _ => {}
        });

        // The frames of 650 ms are left out, give or take the last.
        let apart = outcome.metric("motion.teleport_frames").unwrap();
        assert!((65.0..=66.0).contains(&apart));
        let error = libm::sqrt(0.25 + 2500.0 * 10.0 / apart);
        assert_metrics(
            &outcome,
            &[
                ("motion.error_max", 0.0),
                ("motion.frames", 800.0 - apart),
                ("motion.teleport_error_rms", error),
            ],
        );
    }
}

#[test]
fn a_change_of_owner_pops_on_those_who_jump() {
    // Ben takes over from ana, who hears of it 80 ms later. All are 100 ms behind an owner.
    let outcome = run("", |me, now, cx| match (me, now) {
        ("ana", ..5080) | ("ben", 5000..) => cx.truth("ball", walk(now)),
        _ => cx.shown("ball", walk(now - 100)),
    });

    assert_metrics(
        &outcome,
        &[
            ("motion.handovers", 1.0),
            ("motion.contested_ms[@ana]", 70.0),
            ("motion.error_max", 0.0),
            ("motion.handover_pop.max[@ben]", 0.5),
            ("motion.handover_pop.max[@ana]", 0.5),
            ("motion.handover_pop.max[@server]", 0.0),
            ("motion.visual_delay_ms", 100.0),
        ],
    );
}

#[test]
fn an_entity_that_lay_still_until_another_took_it_did_not_drift_there() {
    let outcome = run("", |me, now, cx| match (me, now) {
        ("ana", 0) => cx.truth("crate", [0, 0]),
        ("ben", 6000..) => cx.truth("crate", [4, 0]),
        ("server", ..5980) => cx.shown("crate", [0, 0]),
        _ => {}
    });

    assert_metrics(&outcome, &[("motion.handovers", 1.0), ("motion.present_error_rms", 0.0)]);
}

#[test]
fn two_peers_that_both_give_the_truth_throughout_get_a_note() {
    let outcome = run("", |me, now, cx| match me {
        "ben" => cx.shown("hero", walk(now)),
        _ => cx.truth("hero", walk(now)),
    });

    assert_metrics(
        &outcome,
        &[("motion.handovers", 1.0), ("motion.contested_ms[@server]", 9990.0)],
    );
    assert_says(&outcome, "note    server went on giving the truth");
}

#[test]
fn a_new_owner_that_eases_into_the_truth_hardly_pops() {
    let outcome = run("", |me, now, cx| match (me, now) {
        ("ana", ..5000) => cx.truth("ball", walk(now)),
        ("ben", 5000..) => {
            cx.truth("ball", walk(now));
            cx.shown("ball", walk(now - (100 - (now - 5000) / 5).max(0)));
        }
        ("ben", _) => cx.shown("ball", walk(now - 100)),
        _ => {}
    });

    // It makes up 2 ms in each frame.
    assert_metrics(&outcome, &[("motion.handover_pop.max[@ben]", 0.01)]);
}

#[test]
fn an_entity_has_no_truth_while_its_owner_is_down() {
    let script = r#"script: [At("4005ms", Crash("server")), At("6s", Rejoin("server"))]"#;
    let outcome = run(script, |me, now, cx| match me {
        "server" => cx.truth("hero", walk(now)),
        "ana" if now < 6000 => cx.shown("hero", walk(now - 100)),
        "ana" => cx.shown("hero", walk(now - 6100)),
        _ => {}
    });

    // From 2 s to 4 s, and from 8 s, when the server has warmed up again.
    assert_metrics(
        &outcome,
        &[("motion.frames", 401.0), ("motion.ghost_frames", 199.0), ("motion.error_max", 0.0)],
    );
}

#[test]
fn entities_that_die_are_forgotten_and_those_that_never_do_meet_a_limit() {
    let bullets = |despawns: bool| {
        run(r#"duration: "12s""#, move |me, now, cx| {
            for number in (0..100).filter(|_| me == "server") {
                let name = format!("bullet {now} {number}");
                cx.truth(&name, [0, 0]);
                if despawns {
                    cx.despawn(&name);
                }
            }
        })
    };

    assert!(bullets(true).passed());
    assert_says(&bullets(false), "at 10s: on server, there are over 100000 entities");
}
