//! Percentiles in memory that does not grow with the number of samples.

/// The figures that a distribution gives, each as the metric `name.figure`.
pub const FIGURES: [&str; 5] = ["mean", "p50", "p95", "p99", "max"];

/// How each of the [`FIGURES`] is worked out.
pub(super) const OF_SAMPLES: [fn(&Histogram) -> Option<f64>; FIGURES.len()] = [
    Histogram::mean,
    |samples| samples.percentile(0.5),
    |samples| samples.percentile(0.95),
    |samples| samples.percentile(0.99),
    Histogram::max,
];

/// A bucket is the values that share their sign, their exponent and this many leading bits.
const BITS: u32 = 7;

/// The buckets of one exponent.
type Octave = Box<[Bucket; 1 << BITS]>;

/// Samples of any size and sign. The mean and the extremes are exact, and a percentile is within
/// 0.8% of one of the samples at that rank.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    /// Each sign and exponent that has occurred, in order.
    octaves: Vec<(i32, Octave)>,
    all: Bucket,
    greatest: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Bucket {
    count: u64,
    sum: f64,
}

impl Bucket {
    #[inline]
    fn add(&mut self, other: Bucket) {
        self.count += other.count;
        self.sum += other.sum;
    }

    fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Histogram {
    /// Adds a sample.
    #[inline]
    pub fn add(&mut self, value: f64) {
        let size = (value.abs().to_bits() >> (52 - BITS)) as i32;
        let (index, sample) =
            (if value < 0.0 { -size } else { size }, Bucket { count: 1, sum: value });
        self.octave(index >> BITS)[index.rem_euclid(1 << BITS) as usize].add(sample);
        self.all.add(sample);
        self.greatest = Some(self.greatest.map_or(value, |greatest| greatest.max(value)));
    }

    /// Adds all the samples of `other`.
    pub fn merge(&mut self, other: &Histogram) {
        for (key, buckets) in &other.octaves {
            self.octave(*key).iter_mut().zip(**buckets).for_each(|(all, more)| all.add(more));
        }
        self.all.add(other.all);
        self.greatest = self.greatest.into_iter().chain(other.greatest).reduce(f64::max);
    }

    /// How many samples there are.
    pub fn count(&self) -> u64 {
        self.all.count
    }

    /// Their mean, if there are any.
    pub fn mean(&self) -> Option<f64> {
        self.all.mean()
    }

    /// Each of the [`FIGURES`].
    pub fn figures(&self) -> [Option<f64>; FIGURES.len()] {
        OF_SAMPLES.map(|figure| figure(self))
    }

    /// The greatest, if there are any.
    pub fn max(&self) -> Option<f64> {
        self.greatest
    }

    /// The least sample that `share` of them do not exceed, if there are any.
    pub fn percentile(&self, share: f64) -> Option<f64> {
        let rank = (share * self.all.count as f64).ceil().max(1.0) as u64;
        let mut seen = 0;
        let bucket = self.octaves.iter().flat_map(|(_, buckets)| buckets.iter()).find(|bucket| {
            seen += bucket.count;
            seen >= rank
        });
        Some(bucket?.mean()?.min(self.greatest?))
    }

    #[inline]
    fn octave(&mut self, key: i32) -> &mut Octave {
        // As a rule the larger octaves follow each other with no gap.
        let below_last = self.octaves.last().map_or(0, |(last, _)| last - key);
        let guess = self.octaves.len().wrapping_sub(below_last as usize).wrapping_sub(1);
        let place = match self.octaves.get(guess) {
            Some((known, _)) if *known == key => Ok(guess),
            _ => self.octaves.binary_search_by_key(&key, |(known, _)| *known),
        };
        let place = place.unwrap_or_else(|place| {
            self.octaves.insert(place, (key, Box::new([Bucket::default(); 1 << BITS])));
            place
        });
        &mut self.octaves[place].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_of_the_first_thousand_numbers_are_where_they_belong() {
        let [mut histogram, mut rest] = [(); 2].map(|()| Histogram::default());
        (-99..500).for_each(|number| histogram.add(number.into()));
        (500..=900).for_each(|number| rest.add(number.into()));
        histogram.merge(&rest);

        for (share, expected) in [(0.05, -50.0), (0.1, 0.0), (0.5, 400.0), (0.99, 890.0)] {
            let found = histogram.percentile(share).unwrap();
            assert!((found - expected).abs() <= f64::abs(expected) * 0.008, "{share}: {found}");
        }
        assert_eq!((histogram.mean(), histogram.max()), (Some(400.5), Some(900.0)));
        assert_eq!(Histogram::default().percentile(0.5), None);
    }
}
