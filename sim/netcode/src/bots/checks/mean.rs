//! Running means.

/// The mean of some samples, and the greatest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mean {
    sum: f64,
    greatest: f64,
    count: u64,
}

impl Mean {
    #[inline]
    pub fn add(&mut self, sample: impl Into<f64>) {
        let sample = sample.into();
        (self.sum, self.greatest) = (self.sum + sample, self.greatest.max(sample));
        self.count += 1;
    }

    pub fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    /// The root mean square, if the samples are squares.
    pub fn root(self) -> Option<f64> {
        self.get().map(f64::sqrt)
    }

    pub fn greatest(self) -> Option<f64> {
        (self.count > 0).then_some(self.greatest)
    }
}
