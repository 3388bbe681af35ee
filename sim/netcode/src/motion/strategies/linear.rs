//! `linear`: buffered updates joined by straight lines.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use crate::motion::receive::{Buffered, Reckoning, Rejoin, Straight};
use crate::motion::{Smoother, bounds};

/// Keeps updates in a delay buffer, and joins them by straight lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Linear {
    /// How long updates wait, on top of the link's least delay. Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub delay: Time,
    /// Whether each line runs from what is shown to the newest update, and not from one update to
    /// the next. Default false.
    pub chase: bool,
    /// The longest that it dead-reckons when the buffer is dry. Default 250 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
    /// Whether it then goes on from what it shows, and does not jump back. Default true.
    pub glide: bool,
}

impl Default for Linear {
    fn default() -> Linear {
        Linear {
            delay: Time::from_millis(100),
            chase: false,
            extrapolate: Time::from_millis(250),
            drag: 0.0,
            glide: true,
        }
    }
}

impl Parts for Linear {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        let rejoin = if self.chase { Rejoin::Chase } else { Rejoin::gliding(self.glide) };
        Box::new(Buffered::new(Straight, self.reckoning(setup), rejoin))
    }

    fn delay(&self, _setup: Setup<'_>) -> f64 {
        self.delay.as_secs_f64()
    }

    fn reckoning(&self, setup: Setup<'_>) -> Reckoning {
        setup.reckon(self.extrapolate, self.drag)
    }
}
