//! Avatars in the built-in game, and their metrics.

use std::path::Path;

use waylay::avatars::Avatars;
use waylay::coop::Coop;
use waylay::kernel::{PeerId, Time};
use waylay::log::Outcome;
use waylay::motion::{Hermite, Layout, Strategy, Trial, Vec3, Viewing};
use waylay::net::LinkSpec;
use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::{MemoryFiles, Problem};

use crate::rig::{assert_near, line, ms, secs};

const RUN: &str = "seconds,entity,x,y\n0,p1,0,0\n0,p2,0,5\n100,p1,100,0\n100,p2,200,5\n";

/// A scenario of three peers on a steady link of 20 ms.
fn load(avatars: &str, rest: &str) -> Result<Scenario<Coop>, Problem> {
    let text =
        format!(r#"Scenario(peers: ["ana", "ben", "cy"], game: (avatars: [{avatars}]), {rest})"#);
    let files: MemoryFiles = [("test.ron", text.as_str()), ("run.csv", RUN)].into_iter().collect();
    Scenario::load(&Draft::read(&files, Path::new("test.ron"))?, &files)
}

fn run(avatars: &str, rest: &str) -> Outcome {
    load(avatars, rest).unwrap_or_else(|problem| panic!("{problem}")).run(1, &mut ())
}

#[test]
fn the_visual_delay_is_the_link_plus_the_buffer() {
    let hero = r#"(id: "hero", owner: "ben", motion: Recorded("run.csv"), smoothing: Hermite(delay: "120ms"))"#;
    let outcome = run(hero, "");

    for name in ["", "[hero]", "[hero@ana]", "[@cy]"] {
        assert_near(outcome.metric(&format!("motion.visual_delay_ms{name}")), 140.0, 0.1);
        assert_near(outcome.metric(&format!("motion.error_rms{name}")), 0.0, 0.001);
    }
    assert_near(outcome.metric("motion.present_error_rms"), 0.14, 0.001);
    assert_eq!(outcome.metric("motion.frames[hero@cy]"), Some(480.0));
    assert!(!outcome.metrics.contains_key("motion.error_rms[hero@ben]"), "an owner is no observer");
}

#[test]
fn a_scenario_and_a_trial_measure_the_same() {
    let outcome = run(
        r#"(id: "hero", owner: "ana", motion: Line(), smoothing: Hermite, send: (rate: 10))"#,
        "",
    );

    let layout = Layout { facing: true, speed: 6.0, ..Layout::default() };
    let trial = Trial::new("ana", &layout, [(line(), Time::ZERO..secs(10))]);
    let strategy = Strategy::new(Hermite::default()).at_rate(10.0);
    let measures = trial.measure(&strategy, &Viewing::over(LinkSpec::default()));
    assert_near(outcome.metric("motion.error_rms"), measures.path_error().unwrap(), 1e-9);
    assert_near(
        outcome.metric("motion.bytes_per_s"),
        trial.send(&strategy).traffic(Time::ZERO).bytes() as f64 / 10.0,
        1e-9,
    );
}

#[test]
fn an_owner_shows_the_truth_and_the_others_only_what_reached_them() {
    let scenario = load(
        r#"(id: "hero", owner: "ana", motion: Line())"#,
        r#"script: [At("0s", Disconnect("cy"))]"#,
    )
    .unwrap();
    let mut sink = ();
    let mut run = scenario.start(1, &mut sink);
    run.advance_to(ms(1005));

    let x = |peer| {
        run.world()
            .node(PeerId(peer))
            .unwrap()
            .part::<Avatars>()
            .pose(0)
            .map(|pose| pose.position.x)
    };
    assert_eq!((x(0), x(2)), (Some(6.0), None));
    assert_near(x(1), 6.0 * 0.88, 0.01);
}

#[test]
fn avatars_take_the_entity_of_their_name_or_else_the_next() {
    let avatars = r#"(id: "a", owner: "ana", motion: Recorded("run.csv")), (id: "b", owner: "ana", motion: Recorded("run.csv")),
        (id: "p2", owner: "ana", motion: Recorded("run.csv")), (id: "c", owner: "ana", motion: Recording(file: "run.csv", entity: "p1"))"#;
    let (scenario, mut sink) = (load(avatars, "").unwrap(), ());
    let mut run = scenario.start(1, &mut sink);
    run.advance_to(ms(1005));

    let poses = run.world().node(PeerId(0)).unwrap().part::<Avatars>().poses();
    let (first, second) = (Vec3::flat(1.0, 0.0), Vec3::flat(2.0, 5.0));
    assert_eq!(
        poses.iter().map(|pose| pose.unwrap().position).collect::<Vec<_>>(),
        [first, second, second, first]
    );
}

#[test]
fn an_owners_avatars_share_a_header_if_they_share_a_strategy() {
    let cost = |second: &str| {
        let avatars = format!(
            r#"(id: "a", owner: "ana", motion: Line()), (id: "b", owner: "ana", motion: Line(), {second})"#
        );
        let outcome = run(&avatars, "");
        assert_near(outcome.metric("motion.error_rms[b]"), 0.0, 0.01);
        outcome.metric("motion.bytes_per_s[a]").unwrap()
    };
    // Apart, each pays for the other half of a header and a stamp, and for a tag, 20 times a second.
    assert_near(cost("smoothing: Linear") - cost(""), 20.0 * 18.0, 20.0);
}

#[test]
fn an_avatar_is_followed_again_after_either_end_restarts_or_has_its_clock_set() {
    for script in [
        r#"At("5s", Crash("ana")), At("7s", Rejoin("ana"))"#,
        r#"At("5s", Crash("ben")), At("7s", Rejoin("ben"))"#,
        r#"At("5s", ClockJump("ana", "-1h")), At("6s", ClockJump("ben", "7s"))"#,
    ] {
        let rest = format!(r#"duration: "20s", script: [{script}]"#);
        let (scenario, mut sink) =
            (load(r#"(id: "hero", owner: "ana", motion: Line())"#, &rest).unwrap(), ());
        let mut run = scenario.start(1, &mut sink);
        run.advance_to(ms(10_005));

        let x = |peer| {
            run.world().node(PeerId(peer)).unwrap().part::<Avatars>().pose(0).unwrap().position.x
        };
        assert_near(x(0) - x(1), 6.0 * 0.12, 0.11);
    }
}

#[test]
fn a_relay_that_does_not_play_is_no_observer() {
    let outcome = run(
        r#"(id: "hero", owner: "ana", motion: Line())"#,
        r#"network: (latency: "20ms", relay: "server")"#,
    );

    // Two hops and the buffer, for ben and cy alike.
    assert_near(outcome.metric("motion.visual_delay_ms"), 140.0, 0.1);
    assert_eq!(outcome.metric("motion.frames"), Some(2.0 * 480.0));
}

#[test]
fn a_budget_covers_the_byte_that_tells_an_owners_packets_apart() {
    let avatars =
        r#"(id: "a", owner: "ana", motion: Line(), send: (budget: 200)), (id: "b", owner: "ana")"#;
    let bytes = run(avatars, r#"duration: "100s""#).metric("motion.bytes_per_s[a]");
    // It starts with half a second's bytes in hand, and may end one packet in debt.
    assert_near(bytes, 201.0, 0.5);
}

#[test]
fn without_avatars_the_fixed_metrics_have_no_value() {
    let outcome = run("", "");
    let motion: Vec<_> =
        outcome.metrics.iter().filter(|(name, _)| name.starts_with("motion.")).collect();
    assert_eq!(
        motion,
        [(&"motion.error_rms".to_owned(), &None), (&"motion.visual_delay_ms".to_owned(), &None)]
    );
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    for (settings, message) in [
        ("smoothing: Hermit", "did you mean \"Hermite\"?"),
        ("smoothing: Hermite(delay: \"11s\")", "at most 10s"),
        ("smoothing: Acceleration(damping: 2)", "from 0 to 1"),
        ("smoothing: Threshold(receiver: Trail())", "`trail` is a way of sending"),
        ("smoothing: Trail, send: (rate: 10)", "has no rate"),
        ("send: (rate: 120)", "cannot be sent more often"),
        ("send: (precision: 0)", "above 0"),
        ("smothing: Snap", "did you mean \"smoothing\"?"),
        ("motion: Waypoints(points: [])", "has no waypoints"),
        ("motion: Waypoints(points: [(1, 2, 3, 4)])", "two or three numbers"),
        ("motion: Circle(period: \"0s\")", "at least 1ms"),
        ("motion: Recording(file: \"run.csv\", entity: \"p3\")", "no entity is called \"p3\""),
    ] {
        let problem =
            load(&format!(r#"(id: "hero", owner: "ana", {settings})"#), "").err().expect(settings);
        assert!(problem.to_string().contains(message), "{problem}");
    }
}

#[test]
fn a_setting_that_would_have_no_effect_is_refused_where_it_stands() {
    let recorded = r#"motion: Recorded("run.csv")"#;
    for (settings, idle) in [
        (r#"smoothing: Trail(chain: "1s")"#, "chain"),
        (r#"smoothing: Trail(repeats: 0, chain: "5ms")"#, "chain"),
        ("smoothing: Trail(repeats: 0, loss: 0.1)", "loss"),
        ("smoothing: Trail(knots: 0, spacing: 2)", "spacing"),
        (r#"smoothing: Trail(knots: 0, memory: "5s")"#, "memory"),
        ("smoothing: Trail(knots: 6, spacing: 8)", "knots"),
        ("smoothing: Trail(knots: 0), send: (velocity_precision: 1)", "velocity_precision"),
        ("smoothing: Trail, send: (detail: Velocity)", "detail"),
        ("smoothing: Trail, send: (batch: (spacing: 1))", "batch"),
        ("smoothing: Blend, send: (batch: (spacing: 1))", "batch"),
        ("smoothing: Trail(curved: true, receiver: Linear())", "curved"),
        ("smoothing: Trail, send: (window: 3)", "window"),
        ("smoothing: Snap, send: (velocity_precision: 1)", "velocity_precision"),
        (&format!("{recorded}, send: (detail: Position, window: 2)"), "window"),
        ("motion: Circle(), send: (window: 2)", "window"),
        (&format!("{recorded}, send: (angle_precision: 3)"), "angle_precision"),
        (&format!("{recorded}, smoothing: Threshold(angle: 3)"), "angle"),
        (r#"smoothing: Hermite(extrapolate: "0s", drag: 2)"#, "drag"),
        (r#"smoothing: Threshold(receiver: Blend(extrapolate: "0s", drag: 2))"#, "drag"),
        ("smoothing: Linear(chase: true, glide: false)", "glide"),
        ("smoothing: Adaptive(jitters: 0, speed: 0.1)", "speed"),
    ] {
        let problem =
            load(&format!(r#"(id: "hero", owner: "ana", {settings})"#), "").err().expect(settings);
        assert!(problem.message().starts_with(&format!("`{idle}` has no effect")), "{problem}");
        // The settings start in column 83, and the value follows its name, a colon and a space.
        let column = 83 + settings.find(&format!("{idle}: ")).unwrap() + idle.len() + 2;
        assert!(problem.to_string().contains(&format!("test.ron:1:{column}")), "{problem}");
    }
    for settings in [
        r#"smoothing: Trail(repeats: 0, chain: "1s", loss: 0)"#,
        &format!("{recorded}, send: (window: 2)"),
        "motion: Circle(), smoothing: Blend, send: (window: 2, angle_precision: 3)",
    ] {
        assert!(load(&format!(r#"(id: "hero", owner: "ana", {settings})"#), "").is_ok());
    }
}

#[test]
fn a_setting_of_the_motion_that_would_have_no_effect_is_refused() {
    let load = |motion| load(&format!(r#"(id: "hero", owner: "ana", motion: {motion})"#), "");
    for (motion, idle) in [
        ("Waypoints(points: [(1, 2)], speed: 3)", "speed"),
        (r#"Waypoints(points: [(1, 2), (1, 2)], pause: "1s")"#, "pause"),
        ("Waypoints(points: [(1, 2)], ends: Stop)", "ends"),
        ("Platformer(jump: 5, world: (gravity: 0))", "jump"),
        ("Platformer(jump: 5, world: (solids: []))", "jump"),
        ("Platformer(world: (solids: [(from: (-9, -1, -2), to: (9, 0, 2))]))", "z"),
        (r#"Recording(file: "run.csv", up: Y)"#, "up"),
    ] {
        let problem = load(motion).err().expect(motion);
        assert!(problem.message().contains(&format!("`{idle}` has no effect")), "{problem}");
    }
    for motion in ["Waypoints(points: [(1, 2)])", "Platformer(jump: 0, world: (gravity: 0))"] {
        assert!(load(motion).is_ok(), "{motion}");
    }
}

#[test]
fn a_view_or_a_strategy_that_nobody_uses_is_refused() {
    let hero = r#"id: "hero", owner: "ana""#;
    for (peers, game, message) in [
        (r#""ana", "ben""#, "view: (frame_rate: 30)".to_owned(), "there are no `avatars`"),
        (r#""ana""#, format!("avatars: [({hero}, smoothing: Snap)]"), "no other peer shows it"),
        (r#""ana""#, format!(r#"avatars: [({hero})], view: (within: "1s")"#), "no peer shows"),
        (r#""ana", "ben""#, format!(r#"avatars: [({hero})], view: (warm_up: "10s")"#), "no frame"),
    ] {
        let text = format!(r#"Scenario(duration: "10s", peers: [{peers}], game: ({game}))"#);
        let problem = Scenario::<Coop>::parse(&text).err().expect(&game);
        assert!(problem.message().contains(message), "{problem}");
    }
}
