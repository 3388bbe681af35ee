//! A link's random numbers: its streams, and the one draw that each packet takes.

use waylay_core::kernel::{Stream, Time};

use super::spec::Basics;

/// What a link's streams are derived from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub seed: u64,
    pub ends: [u64; 2],
}

impl Origin {
    pub fn stream(self, purpose: &str) -> Stream {
        Stream::keyed(self.seed, purpose, self.ends)
    }
}

/// One packet's 32 random bits, for both its loss and its delay.
#[derive(Clone, Copy)]
pub(super) struct Draw(pub u32);

impl Draw {
    /// A draw is below this with the given probability.
    pub fn threshold(probability: f64) -> u64 {
        (probability * 4_294_967_296.0).ceil() as u64
    }

    #[inline]
    pub fn is_below(self, threshold: u64) -> bool {
        u64::from(self.0) < threshold
    }

    /// The delay with uniform jitter, worked out with no floats.
    #[inline]
    pub fn uniform_delay(self, basics: &Basics) -> Time {
        // Multiplying by the golden ratio spreads any range of draws evenly over all of them, so
        // the packets that are not lost have the same delays as all packets would.
        let bits = self.0.wrapping_mul(0x9e37_79b9);
        let width = 2 * basics.jitter.as_micros() as u64 + 1;
        let above_least = Time::from_micros(((u64::from(bits) * width) >> 32) as i64);
        (basics.latency - basics.jitter + above_least).max(Time::ZERO)
    }
}
