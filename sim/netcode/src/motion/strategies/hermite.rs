//! `hermite`: buffered updates joined by a cubic spline.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use crate::motion::receive::{Buffered, Reckoning, Rejoin, Spline};
use crate::motion::{Smoother, bounds};

/// Keeps updates in a delay buffer, and draws a spline through their positions and velocities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hermite {
    /// How long updates wait, on top of the link's least delay. Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub delay: Time,
    /// The longest that it dead-reckons when the buffer is dry. Default 250 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
    /// Whether it then goes on from what it shows, and does not jump back. Default true.
    pub glide: bool,
}

impl Default for Hermite {
    fn default() -> Hermite {
        Hermite {
            delay: Time::from_millis(100),
            extrapolate: Time::from_millis(250),
            drag: 0.0,
            glide: true,
        }
    }
}

impl Parts for Hermite {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        Box::new(Buffered::new(Spline, self.reckoning(setup), Rejoin::gliding(self.glide)))
    }

    fn delay(&self, _setup: Setup<'_>) -> f64 {
        self.delay.as_secs_f64()
    }

    fn reckoning(&self, setup: Setup<'_>) -> Reckoning {
        setup.reckon(self.extrapolate, self.drag)
    }
}
