//! Keeping a thread and the processes that it talks to on one processor.
//!
//! They take turns, so a second processor adds nothing. Left alone, Linux wakes each of them on an
//! idle one, which costs several times as much as the exchange itself. This is only ever a matter
//! of speed, so a call that fails is ignored.

use std::cell::Cell;

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// After this many exchanges the thread is let go for one, to move if its processor is crowded.
const STAY: u32 = 1000;

#[derive(Clone, Copy)]
struct Pinning {
    processor: usize,
    exchanges: u32,
}

thread_local! {
    static PINNING: Cell<Option<Pinning>> = const { Cell::new(None) };
    /// Where the thread could run before it was pinned.
    static ALLOWED: Cell<Option<CpuSet>> = const { Cell::new(None) };
}

/// The processor for this thread's next exchange.
pub fn pin() -> usize {
    let pinning = PINNING.get().unwrap_or_else(pin_here);
    PINNING.set(Some(Pinning { exchanges: pinning.exchanges + 1, ..pinning }));
    if pinning.exchanges == STAY {
        unpin();
    }
    pinning.processor
}

/// Lets this thread, and whatever it starts from now on, run anywhere again.
pub fn unpin() {
    PINNING.set(None);
    if let Some(allowed) = ALLOWED.take() {
        let _ = sched_setaffinity(None, &allowed);
    }
}

/// Moves the main thread of a process to `processor`.
pub fn move_process(process: u32, processor: usize) {
    if let Some(process) = Pid::from_raw(process.cast_signed()) {
        confine(Some(process), processor);
    }
}

fn pin_here() -> Pinning {
    let processor = sched_getcpu();
    if let Ok(allowed) = sched_getaffinity(None) {
        ALLOWED.set(Some(allowed));
        confine(None, processor);
    }
    Pinning { processor, exchanges: 0 }
}

fn confine(whom: Option<Pid>, processor: usize) {
    if processor < CpuSet::MAX_CPU {
        let mut only = CpuSet::new();
        only.set(processor);
        let _ = sched_setaffinity(whom, &only);
    }
}
