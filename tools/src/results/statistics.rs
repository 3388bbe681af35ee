//! Means, intervals and percentiles, in memory that does not grow with the number of runs.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The most buckets in a [`Spread`].
const MAX_BUCKETS: usize = 512;

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: u64,
    mean: f64,
    squares: f64,
}

/// A mean, and how far off it may be.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimated {
    /// How many samples it is of.
    pub count: u64,
    pub mean: f64,
    /// Half the width of its 95% confidence interval. One sample gives none.
    pub ci95: Option<f64>,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// The square of the mean's standard error.
    pub fn error_squared(&self) -> Option<f64> {
        (self.count > 1).then(|| self.squares / (self.count - 1) as f64 / self.count as f64)
    }

    pub fn estimated(&self) -> Option<Estimated> {
        let ci95 =
            self.error_squared().map(|squared| margin(squared, (self.count - 1) as f64, 0.025));
        Some(Estimated { count: self.count, mean: self.mean()?, ci95 })
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Moments {
        let mut moments = Moments::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}

/// How far above the truth a mean lies with chance `risk`, by Student's t.
pub fn margin(error_squared: f64, freedom: f64, risk: f64) -> f64 {
    if error_squared == 0.0 {
        return 0.0;
    }
    // Past this it is the normal distribution to four digits, and slower to invert.
    let student = StudentsT::new(0.0, 1.0, freedom.min(20_000.0));
    student.map_or(f64::INFINITY, |student| student.inverse_cdf(1.0 - risk) * error_squared.sqrt())
}

/// Samples, for their percentiles. It is exact until it has more different values than buckets.
/// Then neighbours are pooled, no more widely than it takes, so a narrow spread keeps its detail.
#[derive(Clone, Debug, Default)]
pub struct Spread {
    buckets: Vec<Bucket>,
    /// How many of a value's last bits are left out in choosing its bucket.
    coarseness: u32,
}

#[derive(Clone, Copy, Debug)]
struct Bucket {
    least: f64,
    most: f64,
    count: u64,
}

impl Bucket {
    fn take_in(&mut self, other: Bucket) {
        self.least = self.least.min(other.least);
        self.most = self.most.max(other.most);
        self.count += other.count;
    }
}

fn key(value: f64, coarseness: u32) -> i64 {
    let size = value.abs().to_bits() as i64 >> coarseness;
    if value < 0.0 { -size } else { size }
}

impl Spread {
    pub fn add(&mut self, value: f64) {
        let (bucket, coarseness) =
            (Bucket { least: value, most: value, count: 1 }, self.coarseness);
        match self
            .buckets
            .binary_search_by_key(&key(value, coarseness), |other| key(other.least, coarseness))
        {
            Ok(at) => self.buckets[at].take_in(bucket),
            Err(at) => self.buckets.insert(at, bucket),
        }
        while self.buckets.len() >= MAX_BUCKETS {
            self.coarseness += 1;
            self.buckets.dedup_by(|later, earlier| {
                let is_same =
                    key(later.least, self.coarseness) == key(earlier.least, self.coarseness);
                if is_same {
                    earlier.take_in(*later);
                }
                is_same
            });
        }
    }

    /// How many samples are over `limit` or, with a `sign` of -1, under it.
    pub fn beyond(&self, limit: f64, sign: f64) -> u64 {
        let part = |&Bucket { least, most, count }: &Bucket| {
            let (near, far) = if sign > 0.0 { (least, most) } else { (most, least) };
            match [near, far].map(|end| (end - limit) * sign > 0.0) {
                [true, _] => count,
                [_, true] => 1 + ((count - 1) as f64 * (far - limit) / (far - near)) as u64,
                _ => 0,
            }
        };
        self.buckets.iter().map(part).sum()
    }

    /// A [`percentile`](Spread::percentile) or, with a `sign` of -1, that counted from the top.
    pub fn edge(&self, percent: u64, sign: f64) -> Option<f64> {
        self.percentile(if sign > 0.0 { percent } else { 100 - percent })
    }

    /// The least sample that `percent` of them do not exceed.
    pub fn percentile(&self, percent: u64) -> Option<f64> {
        let count: u64 = self.buckets.iter().map(|bucket| bucket.count).sum();
        let mut before = (count * percent).div_ceil(100).saturating_sub(1);
        for &Bucket { least, most, count } in &self.buckets {
            match before.checked_sub(count) {
                Some(rest) => before = rest,
                None if before == count - 1 => return Some(most),
                None => return Some(least + (most - least) * before as f64 / (count - 1) as f64),
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_five_samples_is_the_one_in_the_tables() {
        let estimated = Moments::from_iter([1.0, 2.0, 3.0, 4.0, 5.0]).estimated().unwrap();

        // The variance is 2.5, and t is 2.7764 with four degrees of freedom.
        assert_eq!(estimated.mean, 3.0);
        assert!((estimated.ci95.unwrap() - 2.7764 * 0.5f64.sqrt()).abs() < 1e-4);
        assert!((margin(1.0, 1e9, 0.025) - 1.96).abs() < 1e-3);
    }

    #[test]
    fn percentiles_are_exact_for_few_values_and_close_for_a_narrow_spread_of_many() {
        let spread = |count: u32| {
            let mut spread = Spread::default();
            (0..count).for_each(|at| spread.add(1e9 + f64::from(at * 7919 % count + 1)));
            [0, 5, 50, 99, 100].map(|percent| spread.percentile(percent).unwrap() - 1e9)
        };

        assert_eq!(spread(100), [1.0, 5.0, 50.0, 99.0, 100.0]);
        assert_eq!(spread(100_000).map(f64::round), [1.0, 5000.0, 50_000.0, 99_000.0, 100_000.0]);
    }
}
