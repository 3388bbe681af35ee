//! The state that the first peer to confirm a tick had after it, though that peer has moved on.
//!
//! A small state is saved at every tick that is hashed. A larger one is saved seldom, and is
//! stepped on from there until it has the checksum that it had.

use std::collections::VecDeque;

use waylay_core::kernel::{ConfirmedTick, Tick};
use waylay_core::value::Value;

use crate::lockstep::events::NewGame;

/// The most bytes in a small state, and the ticks between two saves of any other.
const SMALL: usize = 4096;
const GAP: u32 = 512;

/// The most states that are kept, and the most bytes.
const MAX_STATES: usize = 256;
const MAX_BYTES: usize = 64 << 20;

/// How often the ticks since a save are stepped again, since the step may not repeat.
const TRIES: usize = 32;

#[derive(Default)]
pub(super) struct PastStates {
    pub new_game: Option<NewGame>,
    /// The game's [`KEEP_STATES`](crate::lockstep::Game::KEEP_STATES).
    pub keeps_each: bool,
    saved: VecDeque<(Tick, Vec<u8>)>,
    bytes: usize,
}

impl PastStates {
    /// Returns the next tick to keep.
    pub fn keep(&mut self, tick: Tick, saved: Vec<u8>) -> Tick {
        let gap = if self.keeps_each && saved.len() <= SMALL { 1 } else { GAP };
        self.bytes += saved.len();
        self.saved.push_back((tick, saved));
        while (self.saved.len() > MAX_STATES || self.bytes > MAX_BYTES && self.saved.len() > 2)
            && let Some((_, oldest)) = self.saved.pop_front()
        {
            self.bytes -= oldest.len();
        }
        tick + gap
    }

    /// The state after `last`, if one with its checksum can be had. `ticks` gives the recent ones.
    pub fn after<'a>(
        &self,
        last: &ConfirmedTick,
        ticks: impl Iterator<Item = &'a ConfirmedTick> + Clone,
    ) -> Option<Value> {
        let (start, saved) = self.saved.iter().rev().find(|(tick, _)| *tick <= last.tick)?;
        let mut game = self.new_game.as_ref()?();
        for _ in 0..if *start == last.tick { 1 } else { TRIES } {
            game.restore(saved).ok()?;
            let mut since =
                ticks.clone().filter(|tick| (*start + 1..=last.tick).contains(&tick.tick));
            since.try_for_each(|tick| game.step(tick).map(drop)).ok()?;
            if game.checksum().ok() == last.checksum {
                return game.state().ok();
            }
        }
        None
    }
}
