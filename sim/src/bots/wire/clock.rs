//! When another peer's frames fall on this peer's clock.

use crate::kernel::Time;

/// The least transit is kept for two stretches of about this length, so that it follows drift.
const STRETCH: Time = Time::from_secs(4);

/// The least recent transit: a message's arrival on this clock, less its stamp on the other.
///
/// Messages about goals are few and far between, and a goal is placed in time only once, so there
/// is nothing to smooth.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    opened: Time,
    least: Time,
    least_before: Time,
}

impl Clock {
    pub const UNSET: Clock =
        Clock { opened: Time::ZERO, least: Time::NEVER, least_before: Time::NEVER };

    /// Learns from a message, and says when it would have arrived had nothing held it up.
    pub fn arrival(&mut self, sent: Time, now: Time) -> Time {
        if now - self.opened >= STRETCH {
            *self = Clock { opened: now, least: Time::NEVER, least_before: self.least };
        }
        self.least = self.least.min(now - sent);
        sent + self.least.min(self.least_before)
    }
}
