//! Uniform jitter, which is all that a plain link has.

use waylay_core::kernel::Time;

use super::settings::Basics;

/// A uniform delay from 32 random bits, with no floats.
#[inline]
pub(super) fn uniform(basics: &Basics, bits: u32) -> Time {
    let width = 2 * basics.jitter.as_micros() as u64 + 1;
    let above_least = Time::from_micros(((u64::from(bits) * width) >> 32) as i64);
    (basics.latency - basics.jitter + above_least).max(Time::ZERO)
}
