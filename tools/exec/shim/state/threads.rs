//! The program's threads, which take turns on one real thread.

use alloc::boxed::Box;

use super::clock::Deadline;
use super::signals::Pending;
use super::spin::Spin;
use crate::abi::{Event, Wait};
use crate::raw::cpu::{Extended, Registers};

#[derive(Clone, Copy)]
pub enum State {
    Ready,
    Blocked(Wait),
    Exited,
}

/// A call that has blocked, and is made again when its thread wakes.
#[derive(Clone, Copy)]
pub struct Retry {
    /// The deadline that it worked out the first time.
    pub until: Deadline,
    /// The uptime at which it first blocked.
    pub since: i64,
    /// Whether a futex has been woken for it.
    pub is_woken: bool,
}

/// The state of the processor for a thread that is not running.
pub struct Saved {
    pub extended: Extended,
    pub registers: Registers,
    pub thread_pointer: usize,
}

pub struct Thread {
    pub id: i32,
    pub name: [u8; 16],
    pub state: State,
    pub retry: Option<Retry>,
    /// How far a call that blocks between its parts has got, and when it is to give up.
    pub progress: (usize, Deadline),
    pub saved: Box<Saved>,
    /// The word that is cleared and woken when it exits.
    pub exit_word: usize,
    pub mask: u64,
    /// Its usual mask, while a call such as `ppoll` has put another in place.
    pub usual_mask: Option<u64>,
    pub pending: Pending,
    /// The start and the size of its stack for signals. The size is 0 if it has none.
    pub signal_stack: (usize, usize),
    pub spin: Spin,
}

impl Thread {
    pub fn new(id: i32, mask: u64) -> Thread {
        let (extended, registers) = (Extended::initial(), Registers::default());
        Thread {
            id,
            name: [0; 16],
            state: State::Ready,
            retry: None,
            progress: (0, Deadline::NEVER),
            saved: Box::new(Saved { extended, registers, thread_pointer: 0 }),
            exit_word: 0,
            mask,
            usual_mask: None,
            pending: Pending::default(),
            signal_stack: (0, 0),
            spin: Spin::default(),
        }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready)
    }

    pub fn is_alive(&self) -> bool {
        !matches!(self.state, State::Exited)
    }

    pub fn wait(&self) -> Option<&Wait> {
        if let State::Blocked(wait) = &self.state { Some(wait) } else { None }
    }

    pub fn waits_for(&self, event: Event) -> bool {
        self.wait().is_some_and(|wait| wait.event == event)
    }

    pub fn wake(&mut self) {
        if self.is_alive() {
            self.state = State::Ready;
        }
    }

    pub fn is_on_signal_stack(&self, stack_pointer: usize) -> bool {
        let (start, size) = self.signal_stack;
        stack_pointer > start && stack_pointer - start <= size
    }
}
