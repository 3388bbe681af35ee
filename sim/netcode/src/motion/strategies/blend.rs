//! `blend`: projective velocity blending.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use crate::motion::receive::Reckoning;
use crate::motion::{Detail, Pose, Smoother, Update, bounds};

/// Dead-reckons both from what is shown and from the newest update, and fades from one to the
/// other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Blend {
    /// How long the fade takes. Default: the time between updates.
    #[serde(deserialize_with = "bounds::brief", skip_serializing_if = "Option::is_none")]
    pub over: Option<Time>,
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

impl Default for Blend {
    fn default() -> Blend {
        Blend { over: None, lead: Time::ZERO, extrapolate: Time::from_secs(1), drag: 0.0 }
    }
}

impl Parts for Blend {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        let over = self.over.map_or(setup.interval, Time::as_secs_f64);
        Box::new(Blending { over, reckoning: self.reckoning(setup), fade: None })
    }

    fn delay(&self, _setup: Setup<'_>) -> f64 {
        -self.lead.as_secs_f64()
    }

    fn reckoning(&self, setup: Setup<'_>) -> Reckoning {
        setup.reckon(self.extrapolate, self.drag)
    }

    fn detail(&self) -> Detail {
        Detail::Acceleration
    }
}

struct Blending {
    over: f64,
    reckoning: Reckoning,
    /// What was shown when the newest update came, and that update.
    fade: Option<(Update, Update)>,
}

impl Blending {
    fn shown(&self, time: f64) -> Option<Update> {
        let (start, newest) = self.fade.as_ref()?;
        let goal = self.reckoning.update(newest, time);
        let age = (time - start.time).max(0.0);
        if age >= self.over {
            return Some(goal);
        }
        let share = age / self.over;
        let velocity = start.velocity.lerp(newest.velocity, share);
        let projected = Update { velocity, acceleration: newest.acceleration, ..*start };
        let projected = self.reckoning.update(&projected, time);
        let velocity = projected.velocity.lerp(goal.velocity, share);
        Some(Update { pose: projected.pose.lerp(&goal.pose, share), velocity, ..goal })
    }
}

impl Smoother for Blending {
    fn receive(&mut self, update: &Update, time: f64) {
        if self.fade.is_none_or(|(_, newest)| newest.time < update.time) {
            let shown = self.shown(time).filter(|shown| shown.epoch == update.epoch);
            self.fade = Some((shown.unwrap_or(*update), *update));
        }
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        self.shown(time).map(|shown| shown.pose)
    }
}
