//! Named streams of seeded random numbers.
//!
//! The samplers are written here, on `libm`, because a library's may change with its version or
//! with the features that some other crate turns on.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use xxhash_rust::xxh3::xxh3_64;

/// Random numbers that depend only on a seed and a name.
///
/// Drawing from one stream never shifts another, so two settings can be compared on the same luck.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// The stream for `purpose`.
    pub fn new(seed: u64, purpose: &str) -> Stream {
        Stream::keyed(seed, purpose, [0, 0])
    }

    /// The stream for `purpose` that belongs to the thing called `name`.
    pub fn named(seed: u64, purpose: &str, name: &str) -> Stream {
        Stream::keyed(seed, purpose, [Stream::key(name), 0])
    }

    /// The stream for `purpose` that two numbers pick out, such as a tick, or [keys](Stream::key).
    pub fn keyed(seed: u64, purpose: &str, keys: [u64; 2]) -> Stream {
        let words = [seed, Stream::key(purpose), keys[0], keys[1]];
        let mut key = [0; 32];
        key.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        Stream(ChaCha8Rng::from_seed(key))
    }

    /// A name as a number, the same on every machine.
    pub fn key(name: &str) -> u64 {
        xxh3_64(name.as_bytes())
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// 32 random bits.
    #[inline]
    #[doc(hidden)]
    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// A whole number from 0 up to, and not including, `count`. It is 0 if `count` is.
    #[inline]
    pub fn below(&mut self, count: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(count)) >> 64) as u32
    }

    /// A number from 0 up to, and not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A number spread evenly from `low` to `high`.
    #[inline]
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// One of `items`, or `None` if there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u32) as usize)
    }

    /// A normal deviate with mean 0 and deviation 1, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.unit())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Logs depend on these. The bits were worked out with a separate ChaCha8 and xxh3.
    #[test]
    fn the_samplers_are_pinned() {
        let mut stream = Stream::named(7, "test", "ana");
        assert_eq!(stream.bits(), 0x133fb494e2707385);
        assert_eq!(stream.below(1000), 545);
        assert_eq!(stream.unit(), 0.6549534798794276);
        assert_eq!(stream.normal(), 0.988953265164036);
    }
}
