use waylay::kernel::{PeerId, Time};

use crate::common::{TallyModel, load, play};

#[test]
fn survivors_agree_on_a_drop_at_any_tick_though_only_one_has_the_last_inputs() {
    for tick in 0..40 {
        // For its last five ticks, the victim's packets reach one survivor alone.
        let (cut, crash) =
            (Time::from_micros((tick - 5).max(0) * 16_667), Time::from_micros(tick * 16_667));
        for (victim, peers, deaf) in
            [("a", r#""a", "b", "c""#, r#"["b"]"#), ("d", r#""a", "b", "c", "d""#, r#"["a", "b"]"#)]
        {
            play(&format!(
                r#"(seed: {tick}, duration: "4s", peers: [{peers}, "watcher"], lockstep: (observers: ["watcher"]),
                    network: (jitter: "15ms", loss: 0.05), game: (busy: 1.0),
                    script: [At("{cut}", Cut(from: "{victim}", to: {deaf})), At("{crash}", Crash("{victim}"))],
                    expect: [Count(PeerLeft, 1), Happens(PeerLeft(peer: "{victim}")), Above("lockstep.ticks", 80)])"#
            ));
        }
    }
}

#[test]
fn an_input_that_one_survivor_holds_is_applied_by_all() {
    play(
        r#"(peers: ["a", "b", "c"], script: [At("1s", [Cut(from: "c", to: "a"), Act("c", Add(9))]), At("1030ms", Crash("c"))],
            expect: [InOrder([ChangeProposed(out: ["c"]), Added(amount: 9), PeerLeft(peer: "c")]), Count(Added, 1)])"#,
    );
}

#[test]
fn a_second_peer_may_drop_at_any_point_of_the_election() {
    for (second, wait) in ["a", "b"]
        .into_iter()
        .flat_map(|second| (0..130).step_by(10).map(move |wait| (second, wait)))
    {
        play(&format!(
            r#"(peers: ["a", "b", "c", "d", "e"], network: (jitter: "10ms"), game: (busy: 0.5),
                script: [At("1s", Crash("e")), On(ChangeProposed, After("{wait}ms", Crash("{second}")))],
                expect: [Count(PeerLeft, 2), Equals("lockstep.quorum", 1)])"#
        ));
    }
}

#[test]
fn an_even_split_goes_to_the_half_with_the_earliest_listed_member() {
    play(
        r#"(peers: ["a", "b", "c", "d"], game: (busy: 0.2), script: [At("1s", Partition(["b", "c"]))],
            expect: [Happens(PeerLeft(peer: "b")), Happens(PeerLeft(peer: "c")), Count(PeerLeft, 2),
                     Happens(QuorumLost(on: "b")), Never(QuorumLost(on: "d"))])"#,
    );
}

#[test]
fn a_side_that_is_cut_off_stops_at_a_tick_that_the_others_have() {
    let scenario = load::<TallyModel>(
        r#"(peers: ["a", "b", "c"], game: (busy: 1.0), script: [At("1s", Disconnect("a"))])"#,
    );
    let sink = &mut ();
    let mut run = scenario.start(0, sink);
    run.advance_to(Time::from_secs(9));

    let next_tick = |peer| run.world().node(PeerId(peer)).unwrap().lockstep.next_tick().0;
    assert!(
        (55..=64).contains(&next_tick(0)) && next_tick(1) > 380,
        "{} and {}",
        next_tick(0),
        next_tick(1)
    );
    assert!(run.finish().passed());
}

#[test]
fn of_two_players_only_the_first_survives_a_crash_unless_there_is_a_relay() {
    for (relay, crasher, survives) in [
        ("None", "b", true),
        ("None", "a", false),
        ("\"server\"", "a", true),
        ("\"server\"", "b", true),
    ] {
        let (outcome, events) = play(&format!(
            r#"(peers: ["a", "b"], network: (relay: {relay}), script: [At("1s", Crash("{crasher}"))])"#
        ));

        assert_eq!(
            outcome.metric("lockstep.ticks").unwrap() > 400.0,
            survives,
            "{crasher} with {relay}"
        );
        assert_eq!(events.like("QuorumLost").len(), usize::from(!survives));
        assert_eq!(
            outcome.remarks.iter().any(|remark| remark.contains("without a quorum")),
            !survives
        );
    }
}

#[test]
fn a_goodbye_lets_either_of_two_players_go_on_and_keeps_the_last_command() {
    for seed in 0..20 {
        play(&format!(
            r#"(seed: {seed}, peers: ["a", "b"], network: (loss: 0.3), script: [At("1s", [Act("a", Add(3)), Leave("a")])],
                expect: [InOrder([Added(amount: 3), PeerLeft(peer: "a")]), Within("1s", Script(action: Leave), PeerLeft), Never(QuorumLost)])"#
        ));
    }
}

#[test]
fn a_peer_that_talks_and_cannot_hear_is_dropped() {
    play(
        r#"(peers: ["a", "b", "c"], script: [At("1s", Cut(to: "a"))],
            expect: [Within("3s", Script, PeerLeft(peer: "a")), Count(PeerLeft, 1), Never(PeerJoined)])"#,
    );
}

#[test]
fn a_large_state_reaches_a_late_joiner_over_a_narrow_link_while_play_goes_on() {
    let (outcome, events) = play(
        r#"(peers: ["a", "b", "c"], duration: "20s", network: (uplink: "100kB/s", loss: 0.02), lockstep: (input_delay: 15),
            game: (busy: 0.1, ballast: 500000), script: [At("1s", Join("c"))],
            expect: [Count(StateTransferred, 1), Happens(PeerJoined(peer: "c")), Happens(Added(by: "c")), Never(PeerLeft)])"#,
    );

    // Half a megabyte at 100 kB/s cannot take less than 5 s.
    let arrived = events.like("StateTransferred")[0].time.as_secs_f64();
    assert!((6.0..10.0).contains(&arrived), "{arrived}");
    assert!(
        outcome.metric("lockstep.stall_ms").unwrap() < 1000.0,
        "{:?}",
        outcome.metric("lockstep.stall_ms")
    );
}

#[test]
fn a_peer_that_was_away_for_long_is_sent_a_state_and_one_that_was_not_the_ticks() {
    for (back, transfers) in [("10s", 0), ("60s", 1)] {
        play(&format!(
            r#"(peers: ["a", "b", "c"], duration: "65s", game: (busy: 0.1), script: [At("1s", Disconnect("c")), At("{back}", Reconnect("c"))],
                expect: [InOrder([Dropped(on: "c"), PeerJoined(peer: "c"), Added(by: "c")]), Count(StateTransferred, {transfers})])"#
        ));
    }
}

#[test]
fn a_dropped_peer_stays_out_if_rejoining_is_off() {
    play(
        r#"(peers: ["a", "b", "c"], lockstep: (rejoin: false), script: [At("1s", Pause("c")), At("5s", Resume("c"))],
            expect: [Happens(Dropped(on: "c")), Never(PeerJoined)])"#,
    );
}

#[test]
fn an_observer_holds_nobody_up() {
    play(
        r#"(peers: ["watcher", "a", "b"], lockstep: (observers: ["watcher"]), script: [At("1s", Crash("watcher")), At("5s", Rejoin("watcher"))],
            expect: [Equals("lockstep.stall_ms", 0), Happens(StateTransferred(on: "watcher")), Never(PeerJoined), Never(PeerLeft)])"#,
    );
}

#[test]
fn a_peer_whose_first_life_the_relay_never_heard_is_sent_a_state() {
    // Its second life hears the relay before it is heard, so its first word is that it follows.
    for wait in (0..120).step_by(7) {
        play(&format!(
            r#"(peers: ["a", "b"], duration: "4s", network: (relay: "server"),
                script: [At("0s", Cut(from: "a")), At("10ms", Crash("a")), At("20ms", Rejoin("a")), At("{}ms", Heal)],
                expect: [InOrder([StateTransferred(on: "a"), PeerJoined(peer: "a")])])"#,
            30 + wait
        ));
    }
    play(
        r#"(seed: 8768, peers: ["ana", "ben", "cy"], network: (preset: terrible, bandwidth: "5Mbit/s", relay: "cy"),
            lockstep: (input_delay: 12, observers: ["cy"]), game: (busy: 0.3, ballast: 9000),
            script: [At("0ms", [Crash("ana"), After("57ms", Rejoin("ana"))])], expect: [Happens(PeerJoined(peer: "ana"))])"#,
    );
}

#[test]
fn a_star_of_members_who_reach_only_its_hub_has_no_quorum_and_breaks_nothing() {
    let (outcome, _) = crate::common::play(
        r#"(peers: ["hub", "b", "c", "d", "e"], duration: "20s",
            script: [At("1s", Cut(between: ["b", "c", "d", "e"]))])"#,
    );

    assert_eq!(outcome.metric("lockstep.quorum"), Some(0.0));
}
