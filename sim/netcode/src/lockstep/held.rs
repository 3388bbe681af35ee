//! A player's input in a game of held buttons: exactly one command for each tick.
//!
//! The idle input travels as an empty one, so it costs nothing, and the ticks that have no input
//! by rule, such as a player's first, have it too.

use std::collections::VecDeque;

use waylay_core::kernel::{Failure, Time};

use super::events::Input;
use super::{Game, compact};

pub(super) struct Held<G: Game> {
    idle: G::Command,
    command: G::Command,
    /// What has been submitted, and when. Each is held for at least one tick.
    waiting: VecDeque<(G::Command, Time)>,
    /// What the game's own loop has last said is held, since the last tick.
    latest: Option<G::Command>,
    /// The last input, and the idle one once that has been encoded.
    last: Input,
    idle_bytes: Vec<u8>,
    bytes: Vec<u8>,
}

/// One tick's input, and when it was given if it is a change.
pub(super) type Sealed = (Input, Option<Time>);

impl<G: Game> Held<G> {
    pub fn new(idle: G::Command) -> Held<G> {
        let (waiting, last, idle_bytes, bytes) = Default::default();
        Held { command: idle.clone(), idle, waiting, latest: None, last, idle_bytes, bytes }
    }

    pub fn submit(&mut self, command: &G::Command, now: Time) {
        self.waiting.push_back((command.clone(), now));
    }

    /// Replaces what is held, however briefly that has been.
    pub fn set(&mut self, command: G::Command) {
        self.latest = Some(command);
    }

    /// The input of the next tick. Unless one has been submitted, `change` may change it.
    pub fn seal(
        &mut self,
        now: Time,
        change: impl FnOnce() -> Option<G::Command>,
    ) -> Result<Sealed, Failure> {
        let mut given = None;
        match self.waiting.pop_front() {
            Some((command, time)) => (self.command, given) = (command, Some(time)),
            None => self.latest.take().or_else(change).into_iter().for_each(|it| self.command = it),
        }
        if self.idle_bytes.is_empty() {
            compact::append_command(&mut self.idle_bytes, &std::slice::from_ref(&self.idle))?;
        }
        self.bytes.clear();
        compact::append_command(&mut self.bytes, &std::slice::from_ref(&self.command))?;
        let input =
            Input::from_slice(if self.bytes == self.idle_bytes { &[] } else { &self.bytes });
        let has_changed = std::mem::replace(&mut self.last, input.clone()) != input;
        Ok((input, given.or(has_changed.then_some(now))))
    }
}
