//! `snap`: no smoothing at all.

use serde::{Deserialize, Serialize};

use super::dead_reckoning::Newest;
use super::parts::{Parts, Setup};
use crate::motion::{Detail, Smoother};

/// Shows the last position received.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snap {}

impl Parts for Snap {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        Box::new(Newest::new(self.reckoning(setup)))
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }
}
