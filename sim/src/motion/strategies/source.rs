//! `source`: the entity interpolation of Valve's Source engine, under its own setting names.

use serde::{Deserialize, Serialize};

use super::{Plan, Recipe};
use crate::kernel::Time;
use crate::motion::receive::{Buffered, Reckoning, Rejoin, Spline};
use crate::motion::{Detail, Smoother, bounds};

/// A spline through positions alone, whose slope at each is that of the line from the one before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// Updates a second. Default 20.
    #[serde(deserialize_with = "bounds::rate")]
    pub cl_updaterate: u32,
    /// The delay in seconds. Default 0.1.
    #[serde(deserialize_with = "bounds::seconds")]
    pub cl_interp: f64,
    /// The least delay, in updates. Default 2.
    #[serde(deserialize_with = "bounds::factor")]
    pub cl_interp_ratio: f64,
    /// The longest that it extrapolates, in seconds. Default 0.25.
    #[serde(deserialize_with = "bounds::seconds")]
    pub cl_extrapolate_amount: f64,
}

impl Default for Source {
    fn default() -> Source {
        Source {
            cl_updaterate: 20,
            cl_interp: 0.1,
            cl_interp_ratio: 2.0,
            cl_extrapolate_amount: 0.25,
        }
    }
}

impl Recipe for Source {
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother> {
        Box::new(Buffered::new(Spline, self.reckoning(plan), Rejoin::Jump))
    }

    fn delay(&self, plan: Plan<'_>) -> f64 {
        self.cl_interp.max(self.cl_interp_ratio * plan.interval())
    }

    fn reckoning(&self, _plan: Plan<'_>) -> Reckoning {
        Reckoning::new(Time::from_secs_f64(self.cl_extrapolate_amount), 0.0, None)
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        self.cl_updaterate.into()
    }
}
