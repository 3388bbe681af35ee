use std::f64::consts::TAU;

use super::{assert_metrics, assert_says, run, walk};

/// Round a circle of radius 3, once in two seconds.
fn circle(millis: i64) -> [f64; 2] {
    let angle = TAU * millis as f64 / 2000.0;
    [3.0 * libm::cos(angle), 3.0 * libm::sin(angle)]
}

#[test]
fn each_observer_has_its_own_delay_and_error() {
    let outcome = run("", |me, now, cx| match me {
        "server" => cx.truth("hero", walk(now)),
        "ana" => cx.shown("hero", [walk(now - 100)[0], 0.3]),
        _ => cx.shown("hero", [walk(now - 240)[0], 0.0, 0.4]),
    });

    // After 2 s of warming up there are 800 frames. Ben is 1.2 behind, and 0.4 to the side.
    assert_metrics(
        &outcome,
        &[
            ("motion.visual_delay_ms[hero@ana]", 100.0),
            ("motion.error_rms[hero@ana]", 0.3),
            ("motion.visual_delay_ms[@ben]", 240.0),
            ("motion.error_max[@ben]", 0.4),
            ("motion.error_p99[@ben]", 0.4),
            ("motion.window_error_rms[@ben]", 0.4),
            ("motion.window_delay_min_ms", 100.0),
            ("motion.window_delay_max_ms", 240.0),
            ("motion.present_error_rms[@ben]", libm::hypot(1.2, 0.4)),
            ("motion.error_within_delay[@ben]", libm::hypot(0.45, 0.4)),
            ("motion.visual_delay_ms[hero]", 170.0),
            ("motion.error_rms", libm::sqrt(0.125)),
            ("motion.frames", 1600.0),
            ("motion.pop_rms", 0.0),
            ("motion.lead_ms", 0.0),
        ],
    );
}

#[test]
fn the_scenario_sets_the_warm_up_and_the_delay_allowed() {
    let outcome = run(r#"motion: (warm_up: "7s", within: "40ms")"#, |me, now, cx| match me {
        "server" => cx.truth("hero", walk(now)),
        "ana" => cx.shown("hero", walk(now - 100)),
        _ => {}
    });

    assert_metrics(&outcome, &[("motion.frames", 300.0), ("motion.error_within_delay", 0.3)]);
}

#[test]
fn a_predicted_entity_is_ahead_and_not_nearly_a_lap_behind() {
    let outcome = run("", |me, now, cx| match me {
        "server" => cx.truth("hero", circle(now)),
        "ana" => cx.shown("hero", circle(now + 60)),
        _ => cx.shown("hero", circle(now - 130)),
    });

    assert_metrics(&outcome, &[("motion.error_rms", 0.0), ("motion.visual_delay_ms[@ana]", 0.0)]);
    for (name, millis) in [("motion.lead_ms", 60.0), ("motion.visual_delay_ms", 130.0)] {
        assert!((outcome.metric(name).unwrap() - millis).abs() < 0.01, "{name}");
    }
}

#[test]
fn a_predicted_entity_is_not_blamed_for_a_teleport_that_it_has_yet_to_hear_of() {
    let outcome = run("", |me, now, cx| match me {
        "server" => {
            cx.truth("hero", walk(now % 3000));
            if now % 3000 == 0 {
                cx.teleport("hero");
            }
        }
        "ana" => cx.shown("hero", walk((now - 50) % 3000 + 130)),
        _ => {}
    });

    assert_metrics(&outcome, &[("motion.lead_ms", 80.0), ("motion.error_max", 0.0)]);
}

#[test]
fn a_flicker_is_a_pop_and_the_owners_own_view_is_left_out() {
    let outcome = run("", |me, now, cx| {
        if me == "server" {
            cx.truth("hero", walk(now));
        }
        cx.shown("hero", [walk(now - 100)[0], if now % 20 == 0 { 0.1 } else { -0.1 }]);
    });

    assert_metrics(
        &outcome,
        &[("motion.pop_rms", 0.2), ("motion.pop_p99", 0.2), ("motion.frames", 1600.0)],
    );
}

#[test]
fn a_truth_that_comes_seldom_is_joined_by_lines_and_one_that_stops_waits() {
    let at = |now: i64| walk(now.min(4000) + (now - 7000).max(0));
    let outcome = run("", move |me, now, cx| match me {
        "server" if now % 50 == 0 && !(4001..=7000).contains(&now) => cx.truth("hero", at(now)),
        "ana" => cx.shown("hero", at(now - 70)),
        _ => {}
    });

    assert_metrics(&outcome, &[("motion.error_max", 0.0), ("motion.visual_delay_ms", 70.0)]);
}

#[test]
fn a_run_of_many_stretches_loses_no_frame() {
    let outcome = run(r#"duration: "500s""#, |me, now, cx| match me {
        "server" => cx.truth("hero", walk(now)),
        "ana" => cx.shown("hero", [walk(now - 3000)[0].max(0.0), 0.25]),
        _ => {}
    });

    assert_metrics(
        &outcome,
        &[
            ("motion.frames", 49_800.0),
            ("motion.error_max", 0.25),
            ("motion.visual_delay_ms", 3000.0),
        ],
    );
}

#[test]
fn a_crowd_counts_overall_and_an_entity_that_is_named_has_its_own_metrics() {
    let outcome =
        run(r#"duration: "4s", expect: [Below("motion.error_rms[e99@ana]", 1)]"#, |me, now, cx| {
            for number in 0..100 {
                match me {
                    "server" => cx.truth(&format!("e{number}"), walk(now)),
                    "ana" => {
                        cx.shown(&format!("e{number}"), [walk(now)[0], f64::from(number) / 100.0])
                    }
                    _ => {}
                }
            }
        });

    assert_metrics(
        &outcome,
        &[
            ("motion.frames", 20_000.0),
            ("motion.error_rms[e31]", 0.31),
            ("motion.error_rms[e99]", 0.99),
            ("motion.error_max", 0.99),
        ],
    );
    assert!(!outcome.metrics.contains_key("motion.error_rms[e32]"));
}

#[test]
fn corrections_give_their_rate_and_size() {
    let outcome = run("", |me, now, cx| match me {
        "ana" if now % 500 == 0 => cx.correction("hero", [1.0, 1.0], [1.3, 1.4]),
        "ben" if now == 0 => cx.correction("rival", (0, 0, 0), (0, 0, 2)),
        _ => cx.correction("hero", [1.0f32, 1.0], [1.0f32, 1.0]),
    });

    assert_metrics(
        &outcome,
        &[
            ("corrections.count", 21.0),
            ("corrections.per_s[ana]", 2.0),
            ("corrections.per_s[server]", 0.0),
            ("corrections.size.mean", 12.0 / 21.0),
            ("corrections.size.max[ana]", 0.5),
            ("corrections.size.max", 2.0),
        ],
    );
}

#[test]
fn a_limit_on_corrections_holds_only_if_reconciling_was_reported() {
    let outcome = |reconciles: bool| {
        run(r#"expect: [Below("corrections.per_s", 1)]"#, move |_, _, cx| {
            cx.truth(&cx.name(cx.me()), [0, 0]);
            if reconciles {
                cx.correction("hero", [1, 1], [1, 1]);
            }
        })
    };

    assert_metrics(&outcome(true), &[("corrections.per_s", 0.0)]);
    assert_says(&outcome(false), r#"FAILED  Below("corrections.per_s", 1): it has no samples"#);
}

#[test]
fn a_report_that_cannot_be_measured_fails_the_run() {
    assert_says(
        &run("", |_, _, cx| cx.shown("hero", [f64::NAN, 0.0])),
        r#"reports.valid at 0s: on server, "hero" is at [NaN"#,
    );
    assert_says(&run("", |_, _, cx| cx.truth("", [0, 0])), "an entity's name has 1 to");

    let misspelt = |shown: &'static str| {
        run(
            "",
            move |me, _, cx| {
                if me == "server" { cx.truth("hero", [0, 0]) } else { cx.shown(shown, [0, 0]) }
            },
        )
    };
    assert_says(
        &misspelt("Hero"),
        r#"BROKEN  reports.valid at 10s: no peer gave the truth of "Hero""#,
    );
    assert_says(&misspelt("rocket"), r#"note    no peer gave the truth of "rocket""#);
}
