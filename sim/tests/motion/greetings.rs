//! A peer that joins, restarts or comes back is shown everything at once, whatever the strategy.

use waylay::avatars::Avatars;
use waylay::coop::Coop;
use waylay::kernel::{PeerId, Time};
use waylay::motion::{Smoothing, Vec3};
use waylay::run::Scenario;
use waylay::value::Value;

use crate::rig::ms;

const MESH: &str = r#"network: (latency: "30ms", jitter: "3ms")"#;
const STAR: &str = r#"network: (latency: "15ms", jitter: "1ms", relay: "server")"#;

/// A round trip of 66 ms, the owner's next tick, the observer's next frame, and a buffer of 100 ms.
const PROMPTLY: i64 = 200;

/// Strategies that say nothing for many seconds about an entity at rest.
const QUIET: [&str; 6] = [
    r#"smoothing: Trail(heartbeat: "10s")"#,
    r#"smoothing: Trail(heartbeat: "10s", repeats: 0, chain: "10s")"#,
    r#"smoothing: Trail(heartbeat: "10s"), send: (budget: 200)"#,
    r#"smoothing: Threshold(heartbeat: "10s")"#,
    r#"smoothing: Threshold(heartbeat: "10s", receiver: Hermite())"#,
    "smoothing: Snap, send: (rate: 0.1)",
];

/// Ana's hero walks from (0, 0) to (6, 2) between 1 s and a little after 2 s, and stays there.
fn scenario(strategy: &str, network: &str, script: &str) -> Scenario<Coop> {
    let text = format!(
        r#"Scenario(duration: "9s", peers: ["ana", "ben", "cy"], {network}, script: [{script}],
            game: (view: (warm_up: "{PROMPTLY}ms"), avatars: [(id: "hero", owner: "ana", {strategy},
                motion: Waypoints(points: [(0, 0), (6, 2)], pause: "1s", ends: Stop))]))"#
    );
    Scenario::parse(&text).unwrap_or_else(|problem| panic!("{problem}"))
}

/// How far from `truth` Cy shows the hero at `time`.
fn error(scenario: &Scenario<Coop>, time: Time, truth: Vec3) -> f64 {
    let mut sink = ();
    let mut run = scenario.start(1, &mut sink);
    run.advance_to(time);
    let shown = run.world().node(PeerId(2)).unwrap().part::<Avatars>().pose(0);
    shown.map_or(f64::INFINITY, |pose| (pose.position - truth).length())
}

const END: Vec3 = Vec3::flat(6.0, 2.0);

#[test]
fn a_joiner_has_no_blank_frames_after_a_round_trip_and_the_buffer() {
    let named = |smoothing| format!("smoothing: {}", Value::of(&smoothing).unwrap());
    let all = Smoothing::all().into_iter().map(named).chain(QUIET.map(str::to_owned));
    for strategy in all {
        let scenario = scenario(&strategy, MESH, r#"At("4500ms", Join("cy"))"#);
        let outcome = scenario.run(1, &mut ());
        assert_eq!(outcome.metric("motion.blank_frames[@cy]"), Some(0.0), "{strategy}");
        assert!(outcome.metric("motion.error_max[@cy]").unwrap() < 0.01, "{strategy}");
    }
}

#[test]
fn an_observer_that_restarts_or_was_cut_off_is_soon_shown_what_it_missed() {
    for (network, script) in [
        (MESH, r#"At("3s", Crash("cy")), At("4500ms", Rejoin("cy"))"#),
        (STAR, r#"At("3s", Crash("cy")), At("4500ms", Rejoin("cy"))"#),
        (STAR, r#"At("4500ms", Join("cy"))"#),
        (MESH, r#"At("500ms", Disconnect("cy")), At("4500ms", Reconnect("cy"))"#),
        (MESH, r#"At("0s", Disconnect("ana")), At("4500ms", Reconnect("ana"))"#),
        (STAR, r#"At("500ms", Disconnect("ana")), At("4500ms", Reconnect("ana"))"#),
        (STAR, r#"At("500ms", Disconnect("cy")), At("4500ms", Reconnect("cy"))"#),
    ] {
        for strategy in QUIET {
            let scenario = scenario(strategy, network, script);
            // A peer that was dropped is sent a packet every 250 ms, which shows that the link is back.
            let noticed = if script.contains("Reconnect") { 250 + 33 } else { 0 };
            let error = error(&scenario, ms(4500 + noticed + PROMPTLY), END);
            assert!(error < 0.01, "{error} with {strategy} after {script} on {network}");
        }
    }
}

#[test]
fn a_cut_that_is_too_brief_to_drop_a_peer_is_mended_too() {
    for (network, cut) in [
        (MESH, r#"from: "ana", to: "cy""#),
        (STAR, r#"from: "ana", to: "server""#),
        (STAR, r#"from: "server", to: "cy""#),
    ] {
        let script = format!(r#"At("1900ms", Cut({cut})), At("2300ms", Heal)"#);
        for strategy in &QUIET[..5] {
            let error = error(&scenario(strategy, network, &script), ms(2383 + PROMPTLY), END);
            assert!(error < 0.01, "{error} with {strategy} after a cut {cut}");
        }
    }
}

#[test]
fn a_hello_or_an_answer_that_is_lost_is_repeated() {
    for cut in [r#"from: "cy", to: "ana""#, r#"from: "ana", to: "cy""#] {
        let script =
            format!(r#"At("4s", Cut({cut})), At("4500ms", Join("cy")), At("4580ms", Heal)"#);
        assert!(error(&scenario(QUIET[0], MESH, &script), ms(4600 + PROMPTLY), END) < 0.01);
    }
}

#[test]
fn an_owner_that_restarts_is_soon_shown_at_its_start() {
    for strategy in QUIET {
        let scenario =
            scenario(strategy, MESH, r#"At("4s", Crash("ana")), At("4500ms", Rejoin("ana"))"#);
        let error = error(&scenario, ms(4500 + PROMPTLY), Vec3::ZERO);
        assert!(error < 0.01, "{error} with {strategy}");
    }
}

#[test]
fn nobody_says_hello_while_all_are_there() {
    let bytes = |network, script| {
        scenario(QUIET[0], network, script).run(1, &mut ()).metric("net.bytes_per_s.greetings")
    };
    assert_eq!([bytes(MESH, ""), bytes(STAR, "")], [Some(0.0); 2]);
    assert!(bytes(MESH, r#"At("4500ms", Join("cy"))"#) > Some(0.0));
}
