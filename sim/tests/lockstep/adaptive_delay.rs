//! An adaptive delay brings the game to full speed, however unlike the players' links are.

use waylay::coop::Coop;
use waylay::kernel::{PeerId, Time};

use crate::common::{Events, TallyModel, load, play};

#[test]
fn one_far_player_on_a_relay_neither_slows_the_game_nor_delays_the_others() {
    let outcome = load::<Coop>(include_str!("cases/far-player-on-a-relay.ron")).run(0, &mut ());

    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
}

/// The ticks that `a` confirms from 10 s to 30 s, and each player's last delay.
fn settled(network: &str, script: &str) -> (u32, [u32; 3]) {
    let scenario = load::<TallyModel>(&format!(
        r#"(peers: ["a", "b", "c"], duration: "30s", network: ({network}), lockstep: (input_delay: Adaptive),
            script: [{script}])"#
    ));
    let mut events = Events::default();
    let mut run = scenario.start(0, &mut events);
    let [before, after] = [10, 30].map(|secs| {
        run.advance_to(Time::from_secs(secs));
        run.world().node(PeerId(0)).unwrap().lockstep.next_tick().0
    });
    assert!(run.finish().passed());
    let changes = events.like("InputDelayChanged");
    let delay = |peer| {
        let last = changes.iter().rfind(|change| change.peer == Some(PeerId(peer)));
        // It starts at 100 ms.
        last.map_or(6, |last| {
            last.text.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap()
        })
    };
    (after - before, [0, 1, 2].map(delay))
}

#[test]
fn through_a_relay_each_delay_covers_its_own_round_trip_and_the_game_runs_at_full_speed() {
    for (relay, latencies) in [
        ("server", [15, 15, 200]),
        ("server", [5, 120, 400]),
        ("server", [210, 210, 10]),
        ("server", [300, 300, 300]),
        ("a", [0, 15, 200]),
        ("c", [160, 40, 0]),
    ] {
        let links = ["a", "b", "c"].into_iter().zip(latencies).filter(|&(peer, _)| peer != relay);
        let links =
            String::from_iter(links.map(|(peer, ms)| {
                format!(r#"(between: ["{peer}", "{relay}"], latency: "{ms}ms"),"#)
            }));

        let (ticks, delays) = settled(&format!(r#"relay: "{relay}", links: [{links}]"#), "");

        assert!(ticks.abs_diff(20 * 60) <= 2, "{ticks} ticks with {links}");
        for (delay, ms) in delays.into_iter().zip(latencies) {
            let round_trip = (2 * ms * 60u32).div_ceil(1000);
            assert!((round_trip + 1..=round_trip + 2).contains(&delay), "{delays:?} with {links}");
        }
    }
}

#[test]
fn full_speed_comes_on_lopsided_links_and_after_a_change_or_a_late_join() {
    let far = r#"links: [(peer: "c", latency: "200ms")]"#;
    for relay in ["None", r#""server""#, r#""b""#] {
        for (links, script) in [
            (far, ""),
            (far, r#"At("2s", Join("c"))"#),
            (far, r#"At("0s", [ClockDrift("c", 5000), ClockDrift("b", -5000)])"#),
            (r#"links: [(from: "c", latency: "300ms")]"#, ""),
            (r#"links: [(to: "c", latency: "300ms")]"#, ""),
            ("", r#"At("3s", SetLink(peer: "c", latency: "250ms"))"#),
        ] {
            let (ticks, _) =
                settled(&format!(r#"relay: {relay}, latency: "15ms", {links}"#), script);

            assert!(ticks.abs_diff(20 * 60) <= 3, "{ticks} ticks with {relay} {links} {script}");
        }
    }
}

#[test]
fn a_player_who_is_left_alone_drops_to_the_least_delay() {
    play(
        r#"(peers: ["a", "b"], network: (latency: "150ms"), lockstep: (input_delay: Adaptive(min: 2)),
            script: [At("1s", Leave("b"))], expect: [InOrder([PeerLeft, InputDelayChanged(on: "a", ticks: 2)])])"#,
    );
}
