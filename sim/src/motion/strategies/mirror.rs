//! `mirror`: the snapshot interpolation of Mirror, under its own setting names.

use serde::{Deserialize, Serialize};

use super::{Plan, Recipe};
use crate::motion::receive::{Buffered, Rejoin, Straight};
use crate::motion::{Detail, Playback, Smoother, bounds};

/// Straight lines from a buffer that is played a little fast or slow, and held when dry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Mirror {
    /// `sendRate`: updates a second. Default 60.
    #[serde(deserialize_with = "bounds::rate")]
    pub send_rate: u32,
    /// `bufferTimeMultiplier`: the buffer in send intervals, unless it is dynamic. Default 2.
    #[serde(deserialize_with = "bounds::factor")]
    pub buffer_time_multiplier: f64,
    /// `dynamicAdjustment`: whether the buffer follows the deviation of arrival gaps. Default true.
    pub dynamic_adjustment: bool,
    /// `dynamicAdjustmentTolerance`: send intervals added to a dynamic buffer. Default 1.
    #[serde(deserialize_with = "bounds::factor")]
    pub dynamic_adjustment_tolerance: f64,
    /// `catchupSpeed`: how much faster it plays when behind. Default 0.02.
    #[serde(deserialize_with = "bounds::share")]
    pub catchup_speed: f64,
    /// `slowdownSpeed`: how much slower it plays when ahead. Default 0.04.
    #[serde(deserialize_with = "bounds::share")]
    pub slowdown_speed: f64,
}

impl Default for Mirror {
    fn default() -> Mirror {
        Mirror {
            send_rate: 60,
            buffer_time_multiplier: 2.0,
            dynamic_adjustment: true,
            dynamic_adjustment_tolerance: 1.0,
            catchup_speed: 0.02,
            slowdown_speed: 0.04,
        }
    }
}

impl Recipe for Mirror {
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother> {
        Box::new(Buffered::new(Straight, self.reckoning(plan), Rejoin::Jump))
    }

    fn delay(&self, plan: Plan<'_>) -> f64 {
        self.buffer_time_multiplier * plan.interval()
    }

    fn playback(&self, plan: Plan<'_>) -> Box<dyn Playback> {
        Box::new(Timeline::new(self.clone(), plan.interval()))
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        self.send_rate.into()
    }
}

/// An exponential moving average and variance.
struct Average {
    weight: f64,
    mean: Option<f64>,
    variance: f64,
}

impl Average {
    fn over(samples: f64) -> Average {
        Average { weight: (2.0 / (samples + 1.0)).min(1.0), mean: None, variance: 0.0 }
    }

    fn add(&mut self, value: f64) -> f64 {
        let mean = self.mean.get_or_insert(value);
        let surprise = value - *mean;
        *mean += self.weight * surprise;
        self.variance = (1.0 - self.weight) * (self.variance + self.weight * surprise * surprise);
        *mean
    }
}

struct Timeline {
    settings: Mirror,
    interval: f64,
    gaps: Average,
    drift: Average,
    /// The stamp and the arrival of the newest packet.
    newest: Option<(f64, f64)>,
    time: f64,
    stepped: f64,
    scale: f64,
}

impl Timeline {
    fn new(settings: Mirror, interval: f64) -> Timeline {
        let (gaps, drift) = (Average::over(2.0 / interval), Average::over(1.0 / interval));
        Timeline {
            settings,
            interval,
            gaps,
            drift,
            newest: None,
            time: 0.0,
            stepped: 0.0,
            scale: 1.0,
        }
    }

    fn buffer(&self) -> f64 {
        if self.settings.dynamic_adjustment {
            let intervals = 1.0 + self.settings.dynamic_adjustment_tolerance;
            intervals * self.interval + self.gaps.variance.sqrt()
        } else {
            self.settings.buffer_time_multiplier * self.interval
        }
    }
}

impl Playback for Timeline {
    fn arrived(&mut self, sent: f64, now: f64) {
        let buffer = self.buffer();
        self.time(now);
        match self.newest {
            // A packet that was overtaken or doubled does not move the timeline.
            Some((newest, arrival)) if sent <= newest && now >= arrival => return,
            Some((_, arrival)) => drop(self.gaps.add((now - arrival).max(0.0))),
            None => self.time = sent - buffer,
        }
        self.newest = Some((sent, now));
        self.time = self.time.min(sent).max(sent - 2.0 * buffer);
        self.scale = match self.drift.add(sent - self.time) - buffer {
            drift if drift > self.interval => 1.0 + self.settings.catchup_speed,
            drift if drift < -self.interval => 1.0 - self.settings.slowdown_speed,
            _ => 1.0,
        };
    }

    fn restart(&mut self) {
        *self = Timeline::new(self.settings.clone(), self.interval);
    }

    fn time(&mut self, now: f64) -> f64 {
        self.time += (now - std::mem::replace(&mut self.stepped, now)) * self.scale;
        self.time
    }
}
