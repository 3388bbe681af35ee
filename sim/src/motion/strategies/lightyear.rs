//! `lightyear`: the interpolation timeline of lightyear, under its own setting names.

use serde::{Deserialize, Serialize};

use super::adaptive::{Jitter, Tracking};
use super::{Plan, Recipe};
use crate::kernel::Time;
use crate::motion::receive::{Buffered, Rejoin, Straight};
use crate::motion::{Detail, Playback, Smoother, bounds};

/// Straight lines, behind by a multiple of the send interval and a margin for jitter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lightyear {
    /// The time between updates, which lightyear leaves to the game. Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub send_interval: Time,
    /// The delay in send intervals. Default 1.7.
    #[serde(deserialize_with = "bounds::factor")]
    pub send_interval_ratio: f64,
    /// The least that this delay can be. Default 5 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub min_delay: Time,
    /// How many times the measured jitter is added. Default 4.
    #[serde(deserialize_with = "bounds::factor")]
    pub jitter_multiple: u32,
    /// How many ticks are added. Default 1.
    #[serde(deserialize_with = "bounds::factor")]
    pub jitter_margin: f64,
}

impl Default for Lightyear {
    fn default() -> Lightyear {
        Lightyear {
            send_interval: Time::from_millis(100),
            send_interval_ratio: 1.7,
            min_delay: Time::from_millis(5),
            jitter_multiple: 4,
            jitter_margin: 1.0,
        }
    }
}

impl Recipe for Lightyear {
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother> {
        Box::new(Buffered::new(Straight, self.reckoning(plan), Rejoin::Jump))
    }

    fn delay(&self, plan: Plan<'_>) -> f64 {
        let delay = (self.send_interval_ratio * plan.interval()).max(self.min_delay.as_secs_f64());
        delay + self.jitter_margin / plan.layout.rate()
    }

    fn playback(&self, plan: Plan<'_>) -> Box<dyn Playback> {
        let (least, multiple) = (self.delay(plan), f64::from(self.jitter_multiple));
        let goal = Box::new(move |jitter: &Jitter| least + multiple * jitter.deviation);
        // lightyear leaves an error of one tick alone, mends more by 5%, and jumps beyond ten.
        let tick = 1.0 / plan.layout.rate();
        Box::new(Tracking::new(goal, 0.05, tick, 10.0 * tick))
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        1.0 / self.send_interval.as_secs_f64()
    }
}
