//! Running peers ahead changes nothing, in scenarios that are drawn at random.

use waylay::kernel::Stream;

use crate::game::{Game, SCENARIO};

tests![the_log_is_the_same_byte_for_byte_with_no_lookahead];

const PEERS: [&str; 3] = ["ana", "ben", "cy"];

const NETWORKS: [&str; 13] = [
    "preset: lan",
    "preset: wifi",
    "preset: dsl",
    "preset: lte",
    "preset: satellite",
    "preset: terrible",
    r#"latency: "0s""#,
    r#"latency: "50ms""#,
    r#"latency: "40ms", jitter: "39ms", duplicate: 0.2"#,
    r#"latency: "30ms", jitter: "9ms", jitter_shape: Normal, bandwidth: "20kB/s", queue: "60ms""#,
    r#"latency: "40ms", uplink: "30kB/s", mtu: 576"#,
    r#"latency: "60ms", links: [(from: "ana", to: "cy", latency: "1ms")]"#,
    r#"preset: lte, relay: "ben""#,
];

/// Each fault, and what follows it. `P` stands for a peer, and `T` for a time.
const FAULTS: [(&str, &str); 19] = [
    ("Crash(P)", "Rejoin(P)"),
    ("Leave(P)", "Rejoin(P)"),
    ("Pause(P)", "Resume(P)"),
    ("Slow(P, T)", r#"Slow(P, "0s")"#),
    ("ClockDrift(P, 29000)", "ClockDrift(P, -17001)"),
    ("ClockJump(P, T)", r#"ClockJump(P, "-1h")"#),
    ("ClockOffset(P, T)", r#"ClockOffset(P, "0s")"#),
    (r#"Act(P, Type("one"))"#, r#"Act(P, Type("two"))"#),
    ("Partition([P])", "Heal"),
    ("Cut(to: P)", "Heal(to: P)"),
    ("Disconnect(P)", "Reconnect(P)"),
    ("Disconnect(P)", "Rejoin(P)"),
    ("Hold(from: P)", "Release"),
    ("Drop(peer: P, packets: 3)", "Drop(to: P, packets: 1)"),
    ("Spike(peer: P, extra: T, lasts: T)", "Spike(to: P, extra: T, lasts: T)"),
    (r#"SetLink(to: P, latency: "0s")"#, "SetLink(to: P, latency: T)"),
    ("SetLink(from: P, latency: T)", r#"SetLink(from: P, latency: "1ms")"#),
    ("SetLink(peer: P, preset: terrible)", "SetLink(peer: P, preset: lan)"),
    ("SetLink(peer: P, loss: 0.5)", "SetLink(peer: P, duplicate: 0.5)"),
];

/// The cases take the networks and the faults in turn, and add other faults at random.
fn scenario(case: usize) -> String {
    let luck = &mut Stream::new(case as u64, "scenario");
    let mut steps = Vec::new();
    if luck.chance(0.3) {
        steps.push(r#"At("0s", ClockDrift("ben", -12345))"#.to_owned());
    }
    if luck.chance(0.2) {
        steps.push(r#"At("9ms", Join("cy"))"#.to_owned());
    }
    for turn in 0..3 + luck.below(4) {
        let place = if turn == 0 { case } else { luck.below(1000) as usize };
        let (fault, next) = FAULTS[place % FAULTS.len()];
        let [peer, watched] = [(); 2].map(|()| PEERS[luck.below(3) as usize]);
        let delay = [0, 0, 1, 35][luck.below(4) as usize];
        let actions = format!(r#"After("{delay}ms", [{fault}, After(T, {next})])"#)
            .replace("T)", &format!(r#""{}ms")"#, 1 + luck.below(300)))
            .replace("T,", &format!(r#""{}ms","#, 1 + luck.below(300)));
        let actions = [")", ",", "]"].iter().fold(actions, |actions, after| {
            actions.replace(&format!("P{after}"), &format!("{peer:?}{after}"))
        });
        steps.push(match luck.below(3) {
            0 => format!(r#"At("{}ms", {actions})"#, 10 + luck.below(1000)),
            _ => {
                let line = format!("round {} ", 3 + luck.below(25));
                format!("On(Printed(on: {watched:?}, line: Contains({line:?})), {actions})")
            }
        });
    }
    let (network, script) = (NETWORKS[case % NETWORKS.len()], steps.join(",\n"));
    format!(
        r#"(peers: {PEERS:?}, seed: {case}, duration: "1.5s", network: ({network}), script: [{script}])"#
    )
}

/// `LOOKAHEAD_CASES` says how many scenarios are tried.
fn the_log_is_the_same_byte_for_byte_with_no_lookahead() {
    let cases = std::env::var("LOOKAHEAD_CASES").map_or(57, |cases| cases.parse().unwrap());
    let addresses = "{ana}:7000 {ben}:7000 {cy}:7000 127.255.255.255:7000";
    let game = Game::new("", &[&format!("bind 0.0.0.0:7000 , chatter {addresses}")]);

    let (mut triggers, mut missed) = (0, 0);
    for case in 0..cases {
        let scenario = scenario(case);
        game.write(SCENARIO, &scenario);

        let ahead = game.play(&format!("run {SCENARIO} --log ahead"));
        game.play(&format!("run {SCENARIO} --log plain --no-lookahead"));

        // A step that finds nothing to do fails the run, which is as good a log as any.
        let has_played = ahead.out.contains("heard") && !ahead.out.contains("node.failed");
        assert!(has_played, "{scenario}\n{}{}", ahead.out, ahead.err);
        let difference = || game.waylay("diff ahead plain").out;
        assert!(game.read("ahead") == game.read("plain"), "{scenario}\n{}", difference());
        triggers += scenario.matches("On(").count();
        missed += ahead.out.matches("its event never happened").count();
    }
    // Some wait for a line that a crash has prevented, and then both of their steps have a note.
    assert!(missed * 2 < triggers, "{missed} steps of {triggers} triggers were never done");
}
