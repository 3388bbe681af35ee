//! The built-in forecaster, which learns each entity's habits as it watches.

use super::{Forecast, Forecaster};
use crate::motion::{Layout, Sample, Vec3};

/// Forecasts by carrying the velocity on.
pub struct Learner {
    last: [Vec3; 2],
}

impl Learner {
    /// A learner that has seen nothing.
    pub fn new(_layout: &Layout) -> Learner {
        Learner { last: [Vec3::ZERO; 2] }
    }
}

impl Forecaster for Learner {
    fn observe(&mut self, sample: &Sample) {
        let position = sample.pose.position;
        self.last = [position, if sample.teleported { position } else { self.last[0] }];
    }

    fn forecast(&mut self) -> Forecast {
        Forecast(Forecast::TICKS.map(|ticks| (self.last[0] - self.last[1]) * ticks as f64))
    }
}
