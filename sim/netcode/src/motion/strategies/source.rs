//! `source`: the entity interpolation of Valve's Source SDK 2013, under its own setting names.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Engine, Parts, Setup};
use crate::motion::receive::{Buffered, Reckoning, Rejoin, Spline};
use crate::motion::{Detail, Pose, Smoother, Update, bounds};

/// The most that `cl_interp` can be.
const LONGEST_INTERP: f64 = 0.5;

/// A spline through positions alone, whose slope at each is that of the line from the one before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// Updates a second, within the server's bounds. Default 20.
    #[serde(deserialize_with = "bounds::rate")]
    pub cl_updaterate: u32,
    /// The delay in seconds, up to 0.5. It is rounded to ticks, and one is added. Default 0.1.
    #[serde(deserialize_with = "bounds::seconds")]
    pub cl_interp: f64,
    /// The least delay in updates, within the server's bounds. Default 2.
    #[serde(deserialize_with = "bounds::factor")]
    pub cl_interp_ratio: f64,
    /// The longest that it extrapolates, in seconds. Changing it takes cheats. Default 0.25.
    #[serde(deserialize_with = "bounds::seconds")]
    pub cl_extrapolate_amount: f64,
    /// The server's floor on `cl_updaterate`. Default 10.
    #[serde(deserialize_with = "bounds::rate")]
    pub sv_minupdaterate: u32,
    /// Its ceiling. Default 66.
    #[serde(deserialize_with = "bounds::rate")]
    pub sv_maxupdaterate: u32,
    /// The server's floor on `cl_interp_ratio`, or -1 for neither floor nor ceiling. Default 1.
    #[serde(deserialize_with = "bounds::factor_or_off")]
    pub sv_client_min_interp_ratio: f64,
    /// Its ceiling. Default 5.
    #[serde(deserialize_with = "bounds::factor")]
    pub sv_client_max_interp_ratio: f64,
}

impl Default for Source {
    fn default() -> Source {
        Source {
            cl_updaterate: 20,
            cl_interp: 0.1,
            cl_interp_ratio: 2.0,
            cl_extrapolate_amount: 0.25,
            sv_minupdaterate: 10,
            sv_maxupdaterate: 66,
            sv_client_min_interp_ratio: 1.0,
            sv_client_max_interp_ratio: 5.0,
        }
    }
}

impl Source {
    fn interp(&self) -> f64 {
        self.cl_interp.min(LONGEST_INTERP)
    }

    fn interp_ratio(&self) -> f64 {
        match self.sv_client_min_interp_ratio {
            ..0.0 => self.cl_interp_ratio,
            least => self.cl_interp_ratio.min(self.sv_client_max_interp_ratio).max(least),
        }
    }
}

impl Parts for Source {
    fn engine(&self) -> Option<Engine> {
        Some(Engine { version: "Source SDK 2013, a player", rate_setting: "cl_updaterate" })
    }

    fn notes(&self) -> Vec<String> {
        let (rates, ratios) = (
            "`sv_minupdaterate` and `sv_maxupdaterate`",
            "`sv_client_min_interp_ratio` and `sv_client_max_interp_ratio`",
        );
        let bounded = [
            ("cl_updaterate", self.cl_updaterate.into(), self.rate(), rates),
            ("cl_interp", self.cl_interp, self.interp(), "the engine"),
            ("cl_interp_ratio", self.cl_interp_ratio, self.interp_ratio(), ratios),
        ];
        let held = bounded.into_iter().filter(|(_, asked, used, _)| asked != used);
        held.map(|(name, asked, used, by)| format!("`{name}: {asked}` is held to {used} by {by}"))
            .collect()
    }

    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        let curve = Buffered::new(Spline, self.reckoning(setup), Rejoin::Jump);
        Box::new(InOrder { curve, newest: f64::MIN })
    }

    fn delay(&self, setup: Setup<'_>) -> f64 {
        let asked = self.interp().max(self.interp_ratio() / self.rate());
        ((asked * setup.layout.rate() + 0.5).floor() + 1.0) / setup.layout.rate()
    }

    fn reckoning(&self, _setup: Setup<'_>) -> Reckoning {
        Reckoning::new(Time::from_secs_f64(self.cl_extrapolate_amount), 0.0, None)
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        self.cl_updaterate.min(self.sv_maxupdaterate).max(self.sv_minupdaterate).into()
    }
}

/// Drops an update that was overtaken, since the history only grows at its newest end.
struct InOrder {
    curve: Buffered<Spline>,
    newest: f64,
}

impl Smoother for InOrder {
    fn receive(&mut self, update: &Update, time: f64) {
        if update.time > self.newest {
            self.newest = update.time;
            self.curve.receive(update, time);
        }
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        self.curve.show(time)
    }
}
