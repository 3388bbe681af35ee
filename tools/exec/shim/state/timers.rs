//! Timers: those of `alarm`, `timer_create` and `timerfd_create`.

use super::clock::{Clock, ClockId, Deadline};
use super::signals::Signal;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimerId {
    /// One of the three of `setitimer`.
    Interval(usize),
    Posix(usize),
    Descriptor(usize),
}

pub struct Timer {
    pub clock: ClockId,
    pub due: Deadline,
    pub interval: i64,
    /// How often it has expired since it was set or read.
    pub expirations: u64,
    /// The expiries that its last signal to be taken stood for, but for one.
    pub overruns: u32,
    /// How often it has ever expired.
    pub edges: u64,
    /// What it sends, and to which thread if not to the process.
    pub signal: Option<(Signal, Option<i32>)>,
}

impl Timer {
    pub fn new(clock: ClockId, signal: Option<(Signal, Option<i32>)>) -> Timer {
        Timer {
            clock,
            due: Deadline::NEVER,
            interval: 0,
            expirations: 0,
            overruns: 0,
            edges: 0,
            signal,
        }
    }

    /// Its interval, and the time until it expires, which is 0 if it is not set.
    pub fn setting(&self, clock: &Clock) -> [i64; 2] {
        [self.interval, if self.due == Deadline::NEVER { 0 } else { clock.time_left(self.due) }]
    }

    /// Returns whether it has expired since the last call.
    pub fn advance(&mut self, clock: &Clock) -> bool {
        if !clock.has_passed(self.due) {
            return false;
        }
        let late = clock.now - clock.uptime_of(self.due);
        let count = 1 + late.checked_div(self.interval).unwrap_or(0);
        self.due = match self.interval {
            0 => Deadline::NEVER,
            interval => self.due.later(interval.saturating_mul(count)),
        };
        self.expirations = self.expirations.saturating_add(count as u64);
        if let Some((Signal { code: Signal::FROM_TIMER, details: [id, _], .. }, _)) =
            &mut self.signal
        {
            *id = u64::from(*id as u32) | (count as u64 - 1) << 32;
        }
        self.edges += 1;
        true
    }
}
