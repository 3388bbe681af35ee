//! Running summaries of errors, which can be merged.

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
const BINS: usize = 64;

/// The root mean square, the 99th percentile and the largest of some errors.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sizes {
    pub rms: Rms,
    largest: f64,
    /// Each exponent that has occurred, in order, and the count of each mantissa.
    octaves: Vec<(u64, Box<[u64; BINS]>)>,
}

impl Sizes {
    #[inline]
    pub fn add(&mut self, squared: f64) {
        self.rms.add(squared, 1);
        self.largest = self.largest.max(squared);
        let bin = squared.to_bits() >> DROPPED_BITS;
        self.octave(bin / BINS as u64)[bin as usize % BINS] += 1;
    }

    pub fn merge(&mut self, other: &Sizes) {
        self.rms.merge(&other.rms);
        self.largest = self.largest.max(other.largest);
        for (exponent, counts) in &other.octaves {
            self.octave(*exponent).iter_mut().zip(&**counts).for_each(|(all, more)| *all += more);
        }
    }

    pub fn max(&self) -> Option<f64> {
        (self.rms.count > 0).then(|| self.largest.sqrt())
    }

    pub fn p99(&self) -> Option<f64> {
        let mut passed = 0;
        let bin = self.octaves.iter().rev().find_map(|(exponent, counts)| {
            let mantissa = counts.iter().rposition(|count| {
                passed += count;
                passed > self.rms.count / 100
            })?;
            Some(exponent * BINS as u64 + mantissa as u64)
        })?;
        let middle = if bin == 0 { 0 } else { bin << DROPPED_BITS | 1 << (DROPPED_BITS - 1) };
        Some(f64::from_bits(middle).min(self.largest).sqrt())
    }

    #[inline]
    fn octave(&mut self, exponent: u64) -> &mut [u64; BINS] {
        let place = self.octaves.binary_search_by_key(&exponent, |(known, _)| *known);
        let place = place.unwrap_or_else(|place| {
            self.octaves.insert(place, (exponent, Box::new([0; BINS])));
            place
        });
        &mut self.octaves[place].1
    }
}
