//! Signals that wait to be delivered, and what the program wants done with each.

use alloc::vec::Vec;

use crate::abi::*;

/// The first of the signals that queue. Earlier ones merge while they wait.
const REAL_TIME: u32 = 32;

pub const UNBLOCKABLE: u64 = bit(SIGKILL) | bit(SIGSTOP);

pub const fn bit(signal: u32) -> u64 {
    1 << (signal - 1)
}

#[derive(Clone, Copy)]
pub struct Signal {
    pub number: u32,
    /// Its `si_code`, and the words of `siginfo_t` that follow.
    pub code: i32,
    pub details: [u64; 2],
}

impl Signal {
    pub const FROM_KERNEL: i32 = 0x80;

    /// Its details start with the timer's id, and with its overruns in the upper half.
    pub const FROM_TIMER: i32 = -2;

    pub fn new(number: u32, code: i32) -> Signal {
        Signal { number, code, details: [0; 2] }
    }

    /// As a `siginfo_t`.
    pub fn info(&self) -> [u64; 16] {
        let mut info = [0; 16];
        info[..2].copy_from_slice(&[self.number.into(), self.code.cast_unsigned().into()]);
        info[2..4].copy_from_slice(&self.details);
        info
    }
}

#[derive(Default)]
pub struct Pending(Vec<Signal>);

impl Pending {
    pub fn add(&mut self, signal: Signal) {
        let timer_of = |it: &Signal| (it.code, it.number, it.details[0] as u32);
        let earlier = self.0.iter_mut().find(|it| timer_of(it) == timer_of(&signal));
        if let Some(earlier) = earlier.filter(|_| signal.code == Signal::FROM_TIMER) {
            earlier.details[0] += ((signal.details[0] >> 32) + 1) << 32;
        } else if signal.number >= REAL_TIME || self.set() & bit(signal.number) == 0 {
            let place = self.0.partition_point(|other| other.number <= signal.number);
            self.0.insert(place, signal);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn set(&self) -> u64 {
        self.0.iter().fold(0, |set, signal| set | bit(signal.number))
    }

    pub fn discard(&mut self, number: u32) {
        self.0.retain(|signal| signal.number != number);
    }

    /// Takes the lowest that is in `set`.
    pub fn take(&mut self, set: u64) -> Option<Signal> {
        let place = self.0.iter().position(|signal| set & bit(signal.number) != 0)?;
        Some(self.0.remove(place))
    }
}

/// Linux's `struct sigaction`.
#[derive(Clone, Copy, Default)]
pub struct Action {
    pub handler: u64,
    pub flags: u64,
    pub restorer: u64,
    pub mask: u64,
}

impl Action {
    pub const DEFAULT: u64 = 0;
    pub const IGNORE: u64 = 1;

    /// Whether `signal` comes to nothing. So do those that would stop the process.
    pub fn ignores(&self, signal: u32) -> bool {
        let is_harmless = matches!(signal, SIGCHLD | SIGCONT | SIGSTOP..=SIGURG | SIGWINCH);
        self.handler == Action::IGNORE || self.handler == Action::DEFAULT && is_harmless
    }
}
