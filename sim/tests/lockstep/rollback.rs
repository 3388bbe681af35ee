use waylay::kernel::{ConfirmedTick, PeerId, Time};
use waylay::log::Record;

use crate::common::{TallyModel, load, play};

#[test]
fn confirmed_ticks_are_the_same_with_and_without_rollback() {
    // Each player's inputs fall in the same ticks either way, since neither run stalls: one has
    // the delay to cover its link, and the other predicts across a link ten times as long.
    let ticks = |lockstep: &str, latency: &str| {
        let script = r#"Every("130ms", Act("a", Add(1))), Every("370ms", Act("c", Add(5)))"#;
        let mut records = Vec::new();
        let scenario = format!(
            r#"(peers: ["a", "b", "c"], network: (latency: "{latency}"), lockstep: {lockstep}, script: [{script}])"#
        );
        let outcome = load::<TallyModel>(&scenario).run(0, &mut records);
        assert!(outcome.passed() && outcome.metric("lockstep.stall_ms") == Some(0.0));
        let ticks = records.into_iter().filter_map(|record| {
            if let Record::Tick(_, tick) = record { Some(tick) } else { None }
        });
        (
            ticks.take(550).collect::<Vec<ConfirmedTick>>(),
            outcome.metric("lockstep.rollbacks").unwrap(),
        )
    };

    let (plain, none) = ticks("(input_delay: 1)", "10ms");
    let (predicted, many) = ticks("(input_delay: 1, rollback: 8)", "100ms");

    assert!(plain.len() == 550 && plain == predicted);
    assert!(none == 0.0 && many > 150.0, "{many}");
}

#[test]
fn a_late_input_has_every_unconfirmed_tick_stepped_again() {
    // Sent with tick 60 for tick 62, it arrives at 1.11 s, when ticks up to 66 have been stepped.
    // To confirm a tick, b has to hear that a holds b's input for it, which is a round trip after
    // giving it. By the next step, at 1.117 s, that is so up to tick 55. So 56 to 66 are stepped again.
    play(
        r#"(peers: ["a", "b"], network: (latency: "110ms"), lockstep: (input_delay: 2, rollback: 8), script: [At("1s", Act("a", Add(1)))],
            expect: [Equals("lockstep.rollbacks", 1), Equals("lockstep.mispredictions", 1), Equals("lockstep.rollback_depth.max", 11),
                     Equals("lockstep.stall_ms", 0), Count(Added, 1), Never(Desync), Below("lockstep.input_latency_ms.max", 34)])"#,
    );
}

#[test]
fn a_player_sees_its_own_input_before_it_is_confirmed() {
    let scenario = load::<TallyModel>(
        r#"(peers: ["a", "b"], network: (latency: "100ms"), lockstep: (input_delay: 0, rollback: 8), script: [At("1s", Act("b", Add(7)))])"#,
    );
    let sink = &mut ();
    let mut run = scenario.start(0, sink);
    let mut totals_at = |millis| {
        run.advance_to(Time::from_millis(millis));
        let peers = [0, 1].map(|peer| &run.world().node(PeerId(peer)).unwrap().lockstep);
        peers.map(|lockstep| (lockstep.shown().unwrap().total, lockstep.state().unwrap().total))
    };

    assert_eq!(totals_at(1010), [(0, 0), (7, 0)]);
    assert_eq!(totals_at(1300), [(7, 7), (7, 7)]);
}

#[test]
fn past_its_window_a_peer_stalls() {
    play(
        r#"(peers: ["a", "b"], network: (latency: "100ms"), lockstep: (input_delay: 1, rollback: 3), expect: [Above("lockstep.stall_ms", 2000)])"#,
    );
}

#[test]
fn a_game_that_predicts_held_buttons_rolls_back_only_when_they_change() {
    let rollbacks = |repeats| {
        let presses = String::from_iter(
            (60..120)
                .map(|tick| format!("At(\"{}us\", Act(\"a\", Add(1))),", tick * 1_000_000 / 60)),
        );
        let scenario = format!(
            r#"(peers: ["a", "b"], network: (latency: "60ms"), lockstep: (input_delay: 0, rollback: 8), game: (repeats: {repeats}), script: [{presses}])"#
        );
        play(&scenario).0.metric("lockstep.rollbacks").unwrap()
    };

    assert_eq!([rollbacks(false), rollbacks(true)], [60.0, 2.0]);
}
