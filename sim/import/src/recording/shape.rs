//! The shapes in which delays are spread about their mean. A recording is fitted to one.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

/// How a link's delays are spread. The mean is always the latency, except that a delay which
/// would be negative is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum JitterShape {
    /// Evenly, from latency - jitter to latency + jitter.
    #[default]
    Uniform,
    /// A bell, with the jitter as its deviation.
    Normal,
    /// Log-normal, with the jitter as its deviation: never negative, with a tail.
    LogNormal,
    /// Pareto of shape 3, shifted and scaled to have the jitter as its deviation: a hard floor at
    /// latency - 0.577 × jitter, and rare, long delays.
    Pareto,
}

impl JitterShape {
    /// The delay whose rank is that of `z` among normal deviates.
    ///
    /// Going by rank lets a correlated series of deviates drive any shape, and leaves the shape
    /// exactly as it is.
    pub fn delay(self, latency: Time, jitter: Time, z: f64) -> Time {
        let (mean, spread) = (latency.as_secs_f64(), jitter.as_secs_f64());
        let share_above = || libm::erfc(z / std::f64::consts::SQRT_2) / 2.0;
        let delay = match self {
            JitterShape::Uniform => mean + spread * (1.0 - 2.0 * share_above()),
            JitterShape::Normal => mean + spread * z,
            JitterShape::LogNormal if mean == 0.0 => 0.0,
            JitterShape::LogNormal => {
                let variance = libm::log1p(spread * spread / (mean * mean));
                mean * libm::exp(variance.sqrt() * z - variance / 2.0)
            }
            // With a least value of 1, it has mean 3/2 and variance 3/4.
            JitterShape::Pareto => {
                mean + spread * (1.0 / libm::cbrt(share_above()) - 1.5) / 0.75f64.sqrt()
            }
        };
        Time::from_secs_f64(delay).clamp(Time::ZERO, Time::LONGEST)
    }
}
