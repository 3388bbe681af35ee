//! Inputs on their way: commands not yet in a tick, and each player's ticks not yet decided.

use std::collections::VecDeque;

use serde::Serialize;
use waylay_core::kernel::{Failure, Time, wire};

use crate::lockstep::compact;
use crate::lockstep::events::Input;
use crate::lockstep::held::Sealed;

/// The most bytes of commands in one input: 16 MiB.
const MAX_INPUT_BYTES: usize = 16 << 20;

/// One player's inputs for a run of ticks, within one admission.
pub(super) struct InputQueue {
    /// The epoch in which the player was admitted.
    pub since: u32,
    first: u32,
    inputs: VecDeque<Input>,
}

impl InputQueue {
    pub fn new(since: u32, first: u32) -> InputQueue {
        InputQueue { since, first, inputs: VecDeque::new() }
    }

    #[inline]
    pub fn first(&self) -> u32 {
        self.first
    }

    /// The tick of the next input.
    #[inline]
    pub fn end(&self) -> u32 {
        self.first + self.inputs.len() as u32
    }

    #[inline]
    pub fn push(&mut self, input: &[u8]) {
        self.inputs.push_back(if input.is_empty() {
            Input::new()
        } else {
            Input::from_slice(input)
        });
    }

    /// The input for `tick`. It is empty outside the run.
    #[inline]
    pub fn get(&self, tick: u32) -> &[u8] {
        self.inputs.get(tick.wrapping_sub(self.first) as usize).map_or(&[], Input::as_slice)
    }

    #[inline]
    pub fn forget_before(&mut self, tick: u32) {
        while self.first < tick && self.inputs.pop_front().is_some() {
            self.first += 1;
        }
    }
}

/// This player's commands, from when they are given until they are played.
#[derive(Default)]
pub(super) struct Pending {
    /// Those that are not yet in an input, encoded, and when each was given.
    bytes: Vec<u8>,
    given: Vec<Time>,
    /// Those that are: the tick, and when each was given.
    sealed: VecDeque<(u32, Time)>,
    /// How many of `sealed` have been stepped.
    stepped: usize,
}

impl Pending {
    pub fn push(&mut self, command: &impl Serialize, now: Time) -> Result<(), Failure> {
        compact::append_command(&mut self.bytes, command)?;
        self.given.push(now);
        if self.given.len() > usize::from(u16::MAX) || self.bytes.len() > MAX_INPUT_BYTES {
            return Err(Failure::new("one tick's input holds at most 65,535 commands and 16 MiB"));
        }
        Ok(())
    }

    /// Takes the waiting commands as the input for `tick`.
    #[inline]
    pub fn seal(&mut self, tick: u32) -> Input {
        let mut input = Input::new();
        if !self.given.is_empty() {
            wire::put(&mut input, &(self.given.len() as u16));
            input.extend_from_slice(&self.bytes);
            self.bytes.clear();
            self.sealed.extend(self.given.drain(..).map(|given| (tick, given)));
        }
        input
    }

    /// Takes an input for `tick` that was made elsewhere.
    pub fn take_sealed(&mut self, tick: u32, (input, given): Sealed) -> Input {
        self.sealed.extend(given.map(|given| (tick, given)));
        input
    }

    pub fn has_unsealed(&self) -> bool {
        !self.given.is_empty()
    }

    /// When the next command that has been stepped with `tick` was given.
    #[inline]
    pub fn next_stepped(&mut self, tick: u32) -> Option<Time> {
        let &(_, given) = self.sealed.get(self.stepped).filter(|(sealed, _)| *sealed <= tick)?;
        self.stepped += 1;
        Some(given)
    }

    /// When the next command that has been played with `tick` was given, and if it was stepped.
    #[inline]
    pub fn next_played(&mut self, tick: u32) -> Option<(Time, bool)> {
        let (_, given) = self.sealed.pop_front_if(|(sealed, _)| *sealed <= tick)?;
        let was_stepped = self.stepped > 0;
        self.stepped -= usize::from(was_stepped);
        Some((given, was_stepped))
    }

    /// Whether every command is in a tick before `tick`.
    pub fn is_settled_by(&self, tick: u32) -> bool {
        self.given.is_empty() && self.sealed.back().is_none_or(|&(sealed, _)| sealed < tick)
    }
}
