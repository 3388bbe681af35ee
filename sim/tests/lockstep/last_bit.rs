//! A desync that heals by itself is still named by its field, at its own tick.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use waylay::log::Record;
use waylay::prelude::*;

use crate::common::load;

thread_local! {
    /// How many more copies step tick 90 rightly before one does not.
    static RIGHT: Cell<i32> = const { Cell::new(0) };
}

#[derive(Serialize, Deserialize)]
struct Drag {
    speed: f32,
    ballast: Vec<u8>,
}

impl Game for Drag {
    const NAME: &'static str = "drag";

    type Setup = (usize,);
    type Command = ();
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(usize,), Problem> {
        section.read()
    }

    fn new(&(bytes,): &(usize,), _: &Lobby, _: u64) -> Drag {
        Drag { speed: 0.0, ballast: vec![0; bytes] }
    }

    fn step(&mut self, step: &mut Step<'_, Drag>) {
        let is_wrong = step.tick == Tick(90) && RIGHT.replace(RIGHT.get() - 1) == 0;
        self.speed = if is_wrong { 1.5f32.next_up() } else { 1.5 };
    }
}

/// The lines about the desync, in which the peer that is so many to step tick 90 goes wrong.
fn desync(ballast: usize, culprit: i32, seed: u64) -> (String, Vec<Record>) {
    RIGHT.set(culprit);
    let text = format!(
        r#"(peers: ["a", "b"], duration: "3s", game: ({ballast},), lockstep: (input_delay: 12),
        network: (latency: "20ms", jitter: "10ms", relay: "a", links: [(from: "a", to: "b", latency: "120ms")]))"#
    );
    let mut records = Vec::new();
    (
        load::<GameModel<Drag>>(&text).run(seed, &mut records).verdict_lines(false).join("\n"),
        records,
    )
}

#[test]
fn a_last_bit_is_named_whichever_peer_has_it_wrong() {
    for seed in 0..30 {
        for (culprit, field) in
            ["1.5000001 on a, 1.5 on b", "1.5 on a, 1.5000001 on b"].into_iter().enumerate()
        {
            let (lines, records) = desync(0, culprit as i32, seed);

            assert!(
                lines.ends_with(&format!("differ after tick 90:\n          speed: {field}")),
                "{lines}"
            );
            let is_kept = |record: &&Record| matches!(record, Record::State(_, Tick(90), _));
            assert_eq!(records.iter().filter(is_kept).count(), 2);
        }
    }
}

#[test]
fn a_large_state_is_stepped_on_from_an_earlier_save_and_never_guessed() {
    let (second, _) = desync(30_000, 1, 0);
    let (first, _) = desync(30_000, 0, 0);

    assert!(
        second.ends_with("after tick 90:\n          speed: 1.5 on a, 1.5000001 on b"),
        "{second}"
    );
    assert!(first.ends_with("the first that both could show, serde sees no difference"), "{first}");
}
