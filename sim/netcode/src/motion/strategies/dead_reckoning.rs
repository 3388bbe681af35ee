//! `dead-reckoning`: the newest update, carried on.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use crate::motion::receive::Reckoning;
use crate::motion::{Pose, Smoother, Update, bounds};

/// Carries the last position on at its velocity, and is corrected at once by the next update.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeadReckoning {
    /// How much further ahead to show, to make up for the link's delay. Default 0.
    #[serde(deserialize_with = "bounds::brief")]
    pub lead: Time,
    /// The longest that an update is carried on. Default 1 s.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
}

impl Default for DeadReckoning {
    fn default() -> DeadReckoning {
        DeadReckoning { lead: Time::ZERO, extrapolate: Time::from_secs(1), drag: 0.0 }
    }
}

impl Parts for DeadReckoning {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        Box::new(Newest::new(self.reckoning(setup)))
    }

    fn delay(&self, _setup: Setup<'_>) -> f64 {
        -self.lead.as_secs_f64()
    }

    fn reckoning(&self, setup: Setup<'_>) -> Reckoning {
        setup.reckon(self.extrapolate, self.drag)
    }
}

/// A smoother that knows only the newest update.
pub(super) struct Newest {
    reckoning: Reckoning,
    update: Option<Update>,
}

impl Newest {
    pub fn new(reckoning: Reckoning) -> Newest {
        Newest { reckoning, update: None }
    }
}

impl Smoother for Newest {
    fn receive(&mut self, update: &Update, _time: f64) {
        if self.update.is_none_or(|newest| newest.time < update.time) {
            self.update = Some(*update);
        }
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        self.update.as_ref().map(|update| self.reckoning.pose(update, time))
    }
}
