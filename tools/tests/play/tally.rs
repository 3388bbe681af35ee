//! A game whose state can be worked out by hand: each player holds a number, and all are added up.

use serde::{Deserialize, Serialize};
use waylay::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub seed: u64,
    pub ticks: u32,
    /// By peer: the sum of what it has held, and how often it has joined.
    pub sums: Vec<u64>,
    pub joins: Vec<u32>,
    pub ballast: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub ballast: usize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Held { by: u8, number: u8 },
}

thread_local! {
    /// A bug for a test to plant: on this tick the first sum is one too many.
    pub static SLIP: std::cell::Cell<Option<u32>> = const { std::cell::Cell::new(None) };
}

/// A number that makes an event.
pub const LOUD: u8 = 200;

impl Game for Tally {
    const NAME: &'static str = "tally";

    type Setup = Setup;
    type Command = u8;
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        section.read()
    }

    fn new(setup: &Setup, lobby: &Lobby, seed: u64) -> Tally {
        let (peers, ballast) = (lobby.roster.count(), vec![7; setup.ballast]);
        Tally { seed, ticks: 0, sums: vec![0; peers], joins: vec![0; peers], ballast }
    }

    fn idle_input(_: &Setup) -> Option<u8> {
        Some(0)
    }

    fn step(&mut self, step: &mut Step<'_, Tally>) {
        self.ticks += 1;
        step.joined.into_iter().for_each(|player| self.joins[player.index()] += 1);
        for &(player, number) in step.commands {
            self.sums[player.index()] += u64::from(number);
            if number == LOUD {
                step.emit(Event::Held { by: player.0, number });
            }
        }
        self.sums[0] += u64::from(SLIP.get() == Some(step.tick.0));
    }

    fn checksum(&self) -> u64 {
        waylay::lockstep::checksum(&(self.seed, self.ticks, &self.sums, &self.joins))
    }
}
