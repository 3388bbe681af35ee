//! Percentiles in memory that does not grow with the number of samples.

use std::collections::BTreeMap;

/// A bucket is the values that share their sign, their exponent and this many leading bits.
const BITS: u32 = 7;

/// Samples of any size and sign. The mean and the extremes are exact, and a percentile is within
/// 0.8% of one of the samples at that rank.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    buckets: BTreeMap<i32, Bucket>,
    all: Bucket,
    greatest: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    count: u64,
    sum: f64,
}

impl Bucket {
    fn add(&mut self, value: f64) {
        self.count += 1;
        self.sum += value;
    }

    fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Histogram {
    /// Adds a sample.
    pub fn add(&mut self, value: f64) {
        let size = (value.abs().to_bits() >> (52 - BITS)) as i32;
        self.buckets.entry(if value < 0.0 { -size } else { size }).or_default().add(value);
        self.greatest = if self.all.count == 0 { value } else { self.greatest.max(value) };
        self.all.add(value);
    }

    /// How many samples there are.
    pub fn count(&self) -> u64 {
        self.all.count
    }

    /// Their mean, if there are any.
    pub fn mean(&self) -> Option<f64> {
        self.all.mean()
    }

    /// The greatest, if there are any.
    pub fn max(&self) -> Option<f64> {
        (self.all.count > 0).then_some(self.greatest)
    }

    /// The least sample that `share` of them do not exceed, if there are any.
    pub fn percentile(&self, share: f64) -> Option<f64> {
        let rank = (share * self.all.count as f64).ceil() as u64;
        let mut seen = 0;
        let bucket = self.buckets.values().find(|bucket| {
            seen += bucket.count;
            seen >= rank
        });
        bucket?.mean().map(|mean| mean.min(self.greatest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_of_the_first_thousand_numbers_are_where_they_belong() {
        let mut histogram = Histogram::default();
        (-99..=900).for_each(|number| histogram.add(number.into()));

        for (share, expected) in [(0.05, -50.0), (0.1, 0.0), (0.5, 400.0), (0.99, 890.0)] {
            let found = histogram.percentile(share).unwrap();
            assert!((found - expected).abs() <= f64::abs(expected) * 0.008, "{share}: {found}");
        }
        assert_eq!((histogram.mean(), histogram.max()), (Some(400.5), Some(900.0)));
        assert_eq!(Histogram::default().percentile(0.5), None);
    }
}
