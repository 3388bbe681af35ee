//! `unity`: the interpolator of Unity's Netcode for GameObjects 1.11, under its own setting names.

use serde::{Deserialize, Serialize};

use super::{Plan, Recipe};
use crate::motion::receive::{Buffered, Rejoin, Straight};
use crate::motion::{Detail, Pose, Smoother, Update, bounds};

/// Straight lines a buffer and one tick behind, then eased.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
pub struct Unity {
    /// `TickRate`: updates a second. Default 30.
    #[serde(deserialize_with = "bounds::rate")]
    pub tick_rate: u32,
    /// `ServerBufferSec`: the buffer on top of one tick, in seconds. Default 0.05.
    #[serde(deserialize_with = "bounds::seconds")]
    pub server_buffer_sec: f64,
    /// `MaximumInterpolationTime`: the time constant of the easing, in seconds. Default 0.1.
    #[serde(deserialize_with = "bounds::seconds")]
    pub maximum_interpolation_time: f64,
}

impl Default for Unity {
    fn default() -> Unity {
        Unity { tick_rate: 30, server_buffer_sec: 0.05, maximum_interpolation_time: 0.1 }
    }
}

impl Recipe for Unity {
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother> {
        Box::new(Eased {
            lines: Buffered::new(Straight, self.reckoning(plan), Rejoin::Jump),
            constant: self.maximum_interpolation_time,
            shown: None,
        })
    }

    fn delay(&self, plan: Plan<'_>) -> f64 {
        self.server_buffer_sec + plan.interval()
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        self.tick_rate.into()
    }
}

struct Eased {
    lines: Buffered<Straight>,
    constant: f64,
    /// The last frame's time, pose and epoch.
    shown: Option<(f64, Pose, Option<u8>)>,
}

impl Smoother for Eased {
    fn receive(&mut self, update: &Update, time: f64) {
        self.lines.receive(update, time);
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        let goal = self.lines.show(time)?;
        let pose = match self.shown {
            Some((then, pose, epoch)) if epoch == self.lines.epoch() => {
                let passed = (time - then).max(0.0);
                if passed < self.constant { pose.lerp(&goal, passed / self.constant) } else { goal }
            }
            _ => goal,
        };
        self.shown = Some((time, pose, self.lines.epoch()));
        Some(pose)
    }
}
