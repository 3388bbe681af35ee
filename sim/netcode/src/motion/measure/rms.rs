//! A running root mean square, which can be merged.

/// A root mean square.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rms {
    pub squares: f64,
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
