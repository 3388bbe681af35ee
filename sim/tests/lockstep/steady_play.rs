use waylay::kernel::Tick;

use crate::common::play;

fn names(count: usize) -> String {
    format!("{:?}", Vec::from_iter((0..count).map(|peer| format!("p{peer}"))))
}

#[test]
fn a_delay_just_above_the_one_way_latency_never_stalls() {
    for (rate, delay, latency) in
        [(60, 1, "16ms"), (60, 3, "49.9ms"), (60, 18, "299ms"), (10, 2, "199ms"), (144, 5, "34ms")]
    {
        for peers in [2, 3, 8] {
            let peers = names(peers);
            play(&format!(
                r#"(peers: {peers}, tick_rate: {rate}, network: (latency: "{latency}"), lockstep: (input_delay: {delay}),
                    game: (busy: 0.3), expect: [Equals("lockstep.stall_ms", 0)])"#
            ));
        }
    }
}

#[test]
fn a_delay_below_the_latency_slows_the_game_in_proportion() {
    // Three ticks of input can be on their way at once, and the way takes 100 ms: 30 ticks a
    // second, and the other half of the time stalled.
    let (outcome, _) = play(
        r#"(peers: ["a", "b"], duration: "20s", network: (latency: "100ms"), lockstep: (input_delay: 3))"#,
    );

    let (ticks, stalled) =
        (outcome.metric("lockstep.ticks").unwrap(), outcome.metric("lockstep.stall_ms").unwrap());
    assert!((ticks / 60.0 + stalled / 1000.0 - 20.0).abs() < 0.3, "{ticks} ticks, {stalled} ms");
    assert!((590.0..=700.0).contains(&ticks), "{ticks}");
}

#[test]
fn a_command_takes_effect_after_the_input_delay() {
    // Given at 1.005 s, it goes with tick 61 (1.017 s) into the input of tick 65 (1.083 s).
    let (outcome, events) =
        play(r#"(peers: ["a", "b", "c"], script: [At("1005ms", Act("b", Add(5)))])"#);

    assert_eq!(
        Vec::from_iter(events.like("Added").iter().map(|event| event.tick)),
        [Some(Tick(65))]
    );
    assert_eq!(outcome.metric("lockstep.input_latency_ms.max"), Some(78.333));
    assert_eq!(outcome.metric("tally.additions"), Some(1.0));
}

#[test]
fn one_peer_sends_nothing_and_sixty_four_keep_in_step() {
    play(
        r#"(peers: ["a"], lockstep: (input_delay: 0), expect: [Equals("net.packets_sent", 0), Equals("lockstep.ticks", 600)])"#,
    );
    play(&format!(
        r#"(peers: {}, duration: "1s", network: (jitter: "10ms", loss: 0.01), game: (busy: 0.05), expect: [Above("lockstep.ticks", 50)])"#,
        names(64)
    ));
}

#[test]
fn redundancy_hides_loss_that_resending_alone_does_not() {
    let stalled = |redundancy| {
        let lockstep = format!("(input_delay: 6, redundancy: {redundancy})");
        let scenario = format!(
            r#"(peers: ["a", "b"], network: (latency: "40ms", loss: 0.05), lockstep: {lockstep})"#
        );
        play(&scenario).0.metric("lockstep.stall_ms").unwrap()
    };

    // Four packets have time to arrive, and all four are lost once in 160,000 ticks.
    assert_eq!(stalled(512), 0.0);
    assert!(stalled(0) > 1000.0);
}

#[test]
fn an_input_larger_than_the_mtu_is_split() {
    let text = "x".repeat(20_000);
    play(&format!(
        r#"(peers: ["a", "b", "c"], network: (mtu: 128, loss: 0.05), script: [At("1s", Act("a", Say("{text}")))],
            expect: [Count(Said(bytes: 20000), 1), Equals("net.packets_too_big", 0), Never(PeerLeft)])"#
    ));
}

#[test]
fn peers_pace_themselves_to_the_mean_of_their_clocks() {
    // Unpaced, a's clock would gain 1.2 s on b's, and a would wait that long.
    for relay in ["None", "\"server\""] {
        let (outcome, _) = play(&format!(
            r#"(peers: ["a", "b", "c"], duration: "60s", network: (latency: "20ms", relay: {relay}), lockstep: (input_delay: 5),
                script: [At("0s", [ClockDrift("a", 10000), ClockDrift("b", -10000)])], expect: [Equals("lockstep.stall_ms", 0)])"#
        ));
        assert!(
            (outcome.metric("lockstep.ticks").unwrap() - 3600.0).abs() < 12.0,
            "{:?}",
            outcome.metric("lockstep.ticks")
        );
    }
}

#[test]
fn a_wall_clock_that_is_wrong_or_jumps_changes_nothing() {
    let script = r#"At("0s", ClockOffset("a", "-3h")), At("2s", ClockJump("b", "10s")), At("4s", ClockJump("b", "-1m"))"#;
    play(&format!(
        r#"(peers: ["a", "b", "c"], script: [{script}], expect: [Equals("lockstep.stall_ms", 0), Never(PeerLeft)])"#
    ));
}

#[test]
fn an_adaptive_delay_follows_the_latency_up_and_down() {
    let (outcome, events) = play(
        r#"(peers: ["a", "b"], duration: "30s", network: (latency: "20ms"), lockstep: (input_delay: Adaptive),
            script: [At("10s", SetLink(latency: "190ms")), At("20s", SetLink(latency: "20ms"))])"#,
    );
    let changes = events.like("InputDelayChanged");
    let delay_at = |secs| {
        changes.iter().rev().find(|change| change.time.as_secs_f64() < secs).unwrap().text.as_str()
    };

    // The ticks that cover the way, and one more.
    assert_eq!(delay_at(10.0), "InputDelayChanged(ticks: 3)");
    assert_eq!(delay_at(20.0), "InputDelayChanged(ticks: 13)");
    assert_eq!(delay_at(30.0), "InputDelayChanged(ticks: 3)");
    assert!(outcome.metric("lockstep.stall_ms").unwrap() < 600.0);
}

#[test]
fn a_relay_costs_two_hops_and_one_copy_of_each_input() {
    let (outcome, _) = play(
        r#"(peers: ["a", "b", "c", "d"], network: (latency: "24ms", relay: "server"), lockstep: (input_delay: 3),
            expect: [Equals("lockstep.stall_ms", 0), Above("lockstep.ticks", 595)])"#,
    );

    // Each tick, four packets in and four out, where a mesh would have twelve.
    assert!((outcome.metric("net.packets_sent").unwrap() - 4800.0).abs() < 50.0);
}
