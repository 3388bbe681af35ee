//! When another peer's frames fall on this peer's clock.
//!
//! A message's transit is its arrival on this clock less its stamp on the other. The least transit
//! is the part that jitter does not touch. Messages about goals are few, so the least of them
//! wanders, and each move of the estimate shows as bots that speed up or slow down. It therefore stays
//! put for as long as the buffer can spare the difference.

use waylay_core::kernel::Time;

/// The least transit is kept for two stretches of about this length, so that it follows drift.
const STRETCH: Time = Time::from_secs(4);

/// The estimate may stray from those by a quarter of the buffer, and by at least this much.
const PLAY: Time = Time::from_millis(8);

/// It follows each new least until it has had this many samples.
const SETTLING: u8 = 8;

/// The step of a [`send_stamp`].
const STEP: Time = Time::from_millis(4);

/// One byte that tells when a packet was sent, to someone who knows that to within a second.
pub(super) fn send_stamp(time: Time) -> u8 {
    (time.as_micros() / STEP.as_micros()) as u8
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    transit: Time,
    opened: Time,
    least: [Time; 2],
    samples: u8,
}

impl Clock {
    pub const UNSET: Clock =
        Clock { transit: Time::NEVER, opened: Time::ZERO, least: [Time::NEVER; 2], samples: 0 };

    /// Learns from a batch, and says when to show it: `buffer` after it would have arrived had
    /// nothing held it up. The `mark` of its packet keeps a repeat from passing for a slow link.
    pub fn arrival(&mut self, stamped: Time, mark: Option<u8>, now: Time, buffer: Time) -> Time {
        let steps = mark.map_or(0, |mark| mark.wrapping_sub(send_stamp(stamped)).saturating_sub(1));
        let transit = now - stamped - STEP * steps.into();
        if now - self.opened >= STRETCH {
            (self.opened, self.least) = (now, [transit, self.least[0]]);
        }
        self.least[0] = self.least[0].min(transit);
        self.samples = self.samples.saturating_add(1);

        let (least, play) = (self.least[0].min(self.least[1]), PLAY.max(buffer / 4));
        let most = if self.samples > SETTLING { least + play } else { least };
        self.transit = self.transit.clamp(least - play, most);
        stamped + self.transit + buffer
    }
}
