//! Held buttons: one input for each player and tick, predicted as the last.

use serde::{Deserialize, Serialize};
use waylay::prelude::*;

use crate::common::load;

/// Each player's input on each tick.
#[derive(Serialize, Deserialize)]
struct Pads<const IS_HELD: bool = true>(Vec<Vec<u32>>);

/// The ticks for which a player that plays by itself holds each input.
type Period = Option<u32>;

impl<const IS_HELD: bool> Game for Pads<IS_HELD> {
    const NAME: &'static str = "pads";
    const HASH_EVERY: u32 = 50;

    type Setup = Period;
    type Command = u32;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Period, Problem> {
        section.field("period").map(Value::read).transpose()
    }

    fn new(_: &Period, _: &Lobby, _: u64) -> Self {
        Pads(Vec::new())
    }

    fn step(&mut self, step: &mut Step<'_, Self>) {
        let players = step.commands.iter().map(|(player, _)| *player);
        step.require(!IS_HELD || players.eq(step.lobby.players), "pads.one_each", "it is not so");
        self.0.push(step.commands.iter().map(|(_, held)| *held).collect());
    }

    fn idle_input(_: &Period) -> Option<u32> {
        IS_HELD.then_some(0)
    }

    fn input(&self, period: &Period, _: PeerId, tick: Tick, _: &mut Stream) -> Option<u32> {
        period.filter(|&period| IS_HELD || period == 1).map(|period| tick.0 / period % 3)
    }

    fn play(&self, period: &Period, _: PeerId, tick: Tick, _: &mut Stream) -> Vec<u32> {
        Vec::from_iter(period.filter(|_| !IS_HELD).map(|period| tick.0 / period % 3))
    }

    fn predict(_: &Period, last: &[u32]) -> Vec<u32> {
        if IS_HELD { Vec::new() } else { last.to_vec() }
    }
}

/// What the first peer has confirmed by the end, and the outcome.
fn play(fields: &str) -> (Vec<Vec<u32>>, Outcome) {
    let (scenario, sink) = (load::<GameModel<Pads>>(&format!("({fields})")), &mut ());
    let mut run = scenario.start(0, sink);
    run.advance_to(Time::NEVER);
    let ticks = run.world().node(PeerId(0)).unwrap().lockstep.state().unwrap().0.clone();
    let outcome = run.finish();
    assert!(outcome.passed() && outcome.remarks.is_empty(), "{:#?}", outcome.verdict_lines(false));
    (ticks, outcome)
}

const JITTERY: &str = r#"peers: ["a", "b"], network: (latency: "70ms", jitter: "10ms"), game: (period: 35),
    lockstep: (input_delay: 1, rollback: 12)"#;

#[test]
fn each_tick_has_its_own_input_and_only_a_change_is_rolled_back() {
    let (ticks, outcome) = play(JITTERY);

    assert!(ticks.len() > 580);
    assert!(ticks.iter().zip(0..).all(|(inputs, tick)| *inputs == [tick / 35 % 3; 2]));
    // Each of the two peers is surprised by the changes at ticks 35, 70, and so on up to 595.
    assert_eq!(outcome.metric("lockstep.rollbacks"), Some(34.0));
}

#[test]
fn what_a_script_gives_is_held_until_the_next_and_for_at_least_a_tick() {
    let (ticks, outcome) = play(
        r#"peers: ["a", "b"], lockstep: (input_delay: 2),
        script: [At("1s", Act("b", 7)), At("2s", [Act("b", 8), Act("b", 0)])]"#,
    );

    let held = Vec::from_iter(ticks.iter().map(|inputs| inputs[1]));
    let runs = Vec::from_iter(held.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())));
    assert_eq!(runs[..3], [(0, 62), (7, 60), (8, 1)]);
    assert!(runs.len() == 4 && ticks.iter().all(|inputs| inputs[0] == 0));
    assert!(outcome.metric("lockstep.input_latency_ms.max").unwrap() < 51.0);
}

#[test]
fn a_player_is_idle_while_it_is_away_and_can_leave_with_its_buttons_changing() {
    let (ticks, _) = play(
        r#"peers: ["a", "b", "c"], network: (latency: "40ms", loss: 0.1), game: (period: 1), duration: "14s",
        lockstep: (input_delay: Adaptive(min: 1, max: 8), rollback: 4),
        script: [At("2s", Crash("c")), At("7s", Rejoin("c")), At("10s", Leave("b"))],
        expect: [Within("1s", Script(action: Leave("b")), PeerLeft(peer: "b"))]"#,
    );

    let presses =
        |player: usize, ticks: &[Vec<u32>]| ticks.iter().filter(|it| it[player] > 0).count();
    let last = &ticks[ticks.len() - 60..];
    assert_eq!([presses(2, &ticks[150..210]), presses(1, last), presses(2, last)], [0, 0, 40]);
}

#[test]
fn held_input_that_is_given_by_play_is_pointed_to_the_hook() {
    let outcome = load::<GameModel<Pads<false>>>(&format!("({JITTERY})")).run(0, &mut ());

    assert!(outcome.metric("lockstep.rollbacks").unwrap() > 100.0);
    assert!(outcome.remarks[0].contains("use `Game::idle_input` and `Game::input`"));
}

#[test]
fn input_with_no_idle_input_is_not_silently_ignored() {
    let outcome =
        load::<GameModel<Pads<false>>>(r#"(peers: ["a"], game: (period: 1))"#).run(0, &mut ());

    assert!(outcome.verdict_lines(false)[0].ends_with("needs an `idle_input` too"));
}
