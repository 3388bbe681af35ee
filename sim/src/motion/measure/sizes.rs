//! Running summaries of errors, which can be merged.

use std::collections::BTreeMap;

/// A root mean square.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rms {
    squares: f64,
    pub count: u64,
}

impl Rms {
    /// Adds `count` errors whose squares sum to `squares`.
    #[inline]
    pub fn add(&mut self, squares: f64, count: u64) {
        self.squares += squares;
        self.count += count;
    }

    pub fn merge(&mut self, other: &Rms) {
        self.add(other.squares, other.count);
    }

    pub fn value(&self) -> Option<f64> {
        (self.count > 0).then(|| (self.squares / self.count as f64).sqrt())
    }
}

/// A squared error is filed under its exponent and six bits of its mantissa, which gives the error
/// itself to within 0.4%, on any scale.
const DROPPED_BITS: u32 = 46;

/// The root mean square, the 99th percentile and the largest of some errors.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sizes {
    pub rms: Rms,
    largest: f64,
    counts: BTreeMap<u64, u64>,
}

impl Sizes {
    #[inline]
    pub fn add(&mut self, squared: f64) {
        self.rms.add(squared, 1);
        self.largest = self.largest.max(squared);
        *self.counts.entry(squared.to_bits() >> DROPPED_BITS).or_default() += 1;
    }

    pub fn merge(&mut self, other: &Sizes) {
        self.rms.merge(&other.rms);
        self.largest = self.largest.max(other.largest);
        for (&size, &count) in &other.counts {
            *self.counts.entry(size).or_default() += count;
        }
    }

    pub fn max(&self) -> Option<f64> {
        (self.rms.count > 0).then(|| self.largest.sqrt())
    }

    pub fn p99(&self) -> Option<f64> {
        let mut passed = 0;
        let (size, _) = self.counts.iter().rfind(|&(_, count)| {
            passed += count;
            passed > self.rms.count / 100
        })?;
        let middle = if *size == 0 { 0 } else { size << DROPPED_BITS | 1 << (DROPPED_BITS - 1) };
        Some(f64::from_bits(middle).min(self.largest).sqrt())
    }
}
