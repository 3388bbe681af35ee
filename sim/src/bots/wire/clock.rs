//! When another peer's frames fall on this peer's clock.
//!
//! A message's transit is its arrival on this clock less its stamp on the other. The least transit
//! is the part that jitter does not touch. Messages about goals are few, and a goal is placed in
//! time only once, so unlike a stream of positions they need no estimate that moves smoothly.

use crate::kernel::Time;

/// The least transit is kept for two stretches of about this length, so that it follows drift.
const STRETCH: Time = Time::from_secs(4);

/// How far the estimate may be below those before it is raised. A few samples miss it by chance.
const PLAY: Time = Time::from_millis(8);

/// The step of a [`postmark`].
const STEP: Time = Time::from_millis(4);

/// One byte that tells when a packet was sent, to someone who knows that to within a second.
pub(super) fn postmark(time: Time) -> u8 {
    (time.as_micros() / STEP.as_micros()) as u8
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    transit: Time,
    opened: Time,
    least: [Time; 2],
}

impl Clock {
    pub const UNSET: Clock =
        Clock { transit: Time::NEVER, opened: Time::ZERO, least: [Time::NEVER; 2] };

    /// Learns from a batch, and says when it would have arrived had nothing held it up. The `mark`
    /// of its packet keeps a repeat from passing for a slow link.
    pub fn arrival(&mut self, stamped: Time, mark: Option<u8>, now: Time) -> Time {
        let steps = mark.map_or(0, |mark| mark.wrapping_sub(postmark(stamped)).saturating_sub(1));
        let transit = now - stamped - STEP * steps.into();
        if now - self.opened >= STRETCH {
            (self.opened, self.least) = (now, [transit, self.least[0]]);
        }
        self.least[0] = self.least[0].min(transit);
        self.transit = self.transit.min(transit).max(self.least[0].min(self.least[1]) - PLAY);
        stamped + self.transit
    }
}
