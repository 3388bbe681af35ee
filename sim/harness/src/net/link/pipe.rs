//! Bandwidth with a bounded queue.

use waylay_core::kernel::Time;

use crate::net::Bandwidth;

/// Sends one packet after another at a fixed rate.
#[derive(Clone, Default)]
pub(crate) struct Pipe {
    /// When the last packet will have left, and the nanoseconds after that, so that rounding
    /// costs a fast link nothing.
    free_at: Time,
    nanos: i64,
}

impl Pipe {
    /// The longest wait, unless a scenario gives another.
    pub const QUEUE: Time = Time::from_millis(250);

    /// When the packet will have left, or `None` if it would have to wait longer than `queue`.
    pub fn send(&mut self, now: Time, bytes: u32, rate: Bandwidth, queue: Time) -> Option<Time> {
        if self.free_at < now {
            *self = Pipe { free_at: now, nanos: 0 };
        } else if self.backlog(now) > queue {
            return None;
        }
        let nanos = self.nanos + rate.nanos_for(bytes);
        self.free_at += Time::from_micros(nanos / 1000);
        self.nanos = nanos % 1000;
        Some(self.free_at)
    }

    /// How long a packet sent at `now` would wait.
    pub fn backlog(&self, now: Time) -> Time {
        (self.free_at - now).max(Time::ZERO)
    }
}
