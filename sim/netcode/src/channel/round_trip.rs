//! Measuring the round trip, from timestamps that the other end echoes.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

/// How long an acknowledgement waits for a packet to ride on.
pub(super) const ACK_DELAY: Time = Time::from_millis(20);

/// The wait before resending, until a round trip has been measured.
const FIRST_TIMEOUT: Time = Time::from_millis(300);

/// If the timeout exceeds a fresh sample by this much, an outage has inflated the estimate, which
/// then starts again.
const OUTAGE: Time = Time::from_secs(1);

/// The part of a packet's header that is about time, in milliseconds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Stamps {
    /// One more than the sender's uptime, so that 0 is no stamp.
    sent: u32,
    /// The latest stamp that the sender has received, and how long ago.
    echo: u32,
    held: u32,
}

#[derive(Default)]
pub(super) struct RoundTrip {
    /// The other end's latest stamp, and when it arrived.
    heard: (u32, Time),
    /// The latest of this end's stamps to be echoed.
    echoed: u32,
    last_contact: Option<Time>,
    smoothed: Time,
    deviation: Time,
    least: Time,
    latest: Time,
}

/// It wraps after 49 days, and stamps are compared with that in mind.
fn stamp(now: Time) -> u32 {
    (now.as_micros() / 1000 + 1) as u32
}

fn is_after(stamp: u32, other: u32) -> bool {
    stamp.wrapping_sub(other).cast_signed() > 0
}

impl RoundTrip {
    #[inline]
    pub fn stamp(&self, now: Time) -> Stamps {
        let (echo, heard_at) = self.heard;
        let held = if echo == 0 { 0 } else { stamp(now).wrapping_sub(stamp(heard_at)) };
        Stamps { sent: stamp(now), echo, held }
    }

    /// Takes in a packet's stamps, and returns whether no later packet has arrived before it.
    #[inline]
    pub fn hear(&mut self, now: Time, stamps: Stamps) -> bool {
        if stamps.echo != 0 && (self.echoed == 0 || is_after(stamps.echo, self.echoed)) {
            let millis = stamp(now).wrapping_sub(stamps.echo).saturating_sub(stamps.held);
            self.measure(Time::from_millis(millis.into()));
            self.echoed = stamps.echo;
            self.last_contact = Some(now);
        }
        if self.heard.0 == 0 || is_after(stamps.sent, self.heard.0) {
            self.heard = (stamps.sent, now);
        }
        stamps.sent == self.heard.0
    }

    /// Smooths as TCP does.
    #[inline]
    fn measure(&mut self, sample: Time) {
        if self.last_contact.is_none() {
            (self.smoothed, self.deviation, self.least) = (sample, sample / 4, sample);
        } else if self.timeout() > sample * 4 + OUTAGE {
            (self.smoothed, self.deviation) = (sample, sample / 4);
        }
        self.deviation += ((sample - self.smoothed).abs() - self.deviation) / 4;
        self.smoothed += (sample - self.smoothed) / 8;
        (self.least, self.latest) = (self.least.min(sample), sample);
    }

    #[inline]
    pub fn estimate(&self) -> Option<(Time, Time)> {
        self.last_contact.map(|_| (self.smoothed, self.deviation))
    }

    #[inline]
    pub fn last_contact(&self) -> Option<Time> {
        self.last_contact
    }

    /// How long to wait for an acknowledgement.
    #[inline]
    pub fn timeout(&self) -> Time {
        self.estimate()
            .map_or(FIRST_TIMEOUT, |(smoothed, deviation)| smoothed + deviation * 4 + ACK_DELAY * 2)
    }

    /// Whether packets seem to be waiting in a queue.
    #[inline]
    pub fn is_queueing(&self) -> bool {
        self.latest > self.least * 3 / 2 + Time::from_millis(50)
    }
}
