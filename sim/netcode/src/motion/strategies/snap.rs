//! `snap`: no smoothing at all.

use serde::{Deserialize, Serialize};

use super::dead_reckoning::Newest;
use super::{Plan, Recipe};
use crate::motion::{Detail, Smoother};

/// Shows the last position received.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snap {}

impl Recipe for Snap {
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother> {
        Box::new(Newest::new(self.reckoning(plan)))
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }
}
