//! `mirror`: the `NetworkTransformUnreliable` of Mirror 96.11, under its own setting names.

use serde::{Deserialize, Serialize};

use super::on_change::{FollowUp, OnChange, Sensitivity};
use super::parts::{Engine, Parts, Setup};
use crate::motion::receive::{Buffered, Reckoning, Rejoin, Straight};
use crate::motion::{Detail, Playback, Policy, Pose, Smoother, Update, bounds};

/// Straight lines from a buffer that is played a little fast or slow, and held when dry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Mirror {
    /// `sendRate`: the network ticks of the whole game in a second. Default 60.
    #[serde(deserialize_with = "bounds::rate")]
    pub send_rate: u32,
    /// `syncInterval`: the seconds between updates, rounded to send intervals. Default 0.05.
    #[serde(deserialize_with = "bounds::seconds")]
    pub sync_interval: f64,
    /// `timelineOffset`: whether it plays one more update behind. Default true.
    pub timeline_offset: bool,
    /// `onlySyncOnChange`: whether updates stop while it rests. Default true.
    pub only_sync_on_change: bool,
    /// `positionSensitivity`: the movement along an axis that is a change. Default 0.01.
    #[serde(deserialize_with = "bounds::amount")]
    pub position_sensitivity: f64,
    /// `rotationSensitivity`: the same for angles, in degrees. Default 0.01.
    #[serde(deserialize_with = "bounds::amount")]
    pub rotation_sensitivity: f64,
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
            sync_interval: 0.05,
            timeline_offset: true,
            only_sync_on_change: true,
            position_sensitivity: 0.01,
            rotation_sensitivity: 0.01,
            buffer_time_multiplier: 2.0,
            dynamic_adjustment: true,
            dynamic_adjustment_tolerance: 1.0,
            catchup_speed: 0.02,
            slowdown_speed: 0.04,
        }
    }
}

impl Mirror {
    fn send_interval(&self) -> f64 {
        1.0 / f64::from(self.send_rate)
    }

    /// The send intervals from one update to the next, rounded in single precision as Mirror does.
    fn multiplier(&self) -> f64 {
        let multiples = self.sync_interval as f32 / (1.0 / self.send_rate as f32);
        multiples.round_ties_even().max(1.0).into()
    }

    /// The seconds that the timeline keeps behind, when gaps between arrivals deviate by `jitter`.
    fn buffer(&self, jitter: f64) -> f64 {
        match self.dynamic_adjustment {
            true => (1.0 + self.dynamic_adjustment_tolerance) * self.send_interval() + jitter,
            false => self.buffer_time_multiplier * self.send_interval(),
        }
    }

    /// The seconds that are added to each update's stamp, so that it is played that much later.
    fn offset(&self) -> f64 {
        let extra = if self.timeline_offset { self.multiplier() } else { 0.0 };
        (self.multiplier() - 1.0 + extra) * self.send_interval()
    }
}

impl Parts for Mirror {
    fn engine(&self) -> Option<Engine> {
        let version = "Mirror 96.11, NetworkTransformUnreliable";
        Some(Engine { version, rate_setting: "syncInterval" })
    }

    fn notes(&self) -> Vec<String> {
        let usual = Mirror::default();
        let (is_dynamic, is_steady) = (self.dynamic_adjustment, !self.only_sync_on_change);
        let overruled = [
            (
                is_dynamic && self.buffer_time_multiplier != usual.buffer_time_multiplier,
                "`bufferTimeMultiplier` has no effect while `dynamicAdjustment` is true",
            ),
            (
                !is_dynamic
                    && self.dynamic_adjustment_tolerance != usual.dynamic_adjustment_tolerance,
                "`dynamicAdjustmentTolerance` has no effect while `dynamicAdjustment` is false",
            ),
            (
                is_steady && self.position_sensitivity != usual.position_sensitivity,
                "`positionSensitivity` has no effect while `onlySyncOnChange` is false",
            ),
            (
                is_steady && self.rotation_sensitivity != usual.rotation_sensitivity,
                "`rotationSensitivity` has no effect while `onlySyncOnChange` is false",
            ),
        ];
        overruled.into_iter().filter(|(is_so, _)| *is_so).map(|(_, note)| note.into()).collect()
    }

    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        let longest_gap = match self.only_sync_on_change {
            true => BUFFER_RESET * setup.interval + self.offset(),
            false => f64::INFINITY,
        };
        Box::new(Snapshots { lines: Snapshots::lines(), longest_gap, newest: None })
    }

    fn delay(&self, _setup: Setup<'_>) -> f64 {
        self.buffer(0.0) + self.offset()
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        Box::new(Timeline::new(self.clone(), setup.interval))
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        f64::from(self.send_rate) / self.multiplier()
    }

    fn policy(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        let sensitivity =
            Sensitivity { distance: self.position_sensitivity, degrees: self.rotation_sensitivity };
        match self.only_sync_on_change {
            true => Box::new(OnChange::new(self, setup, sensitivity, FollowUp::Once)),
            false => self.periodic(setup),
        }
    }
}

/// `bufferResetMultiplier`: after this many updates' silence, old updates are dropped.
const BUFFER_RESET: f64 = 3.0;

/// One entity's updates. After a teleport or a rest, the first is shown as soon as it arrives.
struct Snapshots {
    lines: Buffered<Straight>,
    longest_gap: f64,
    /// The time and the epoch of the newest update.
    newest: Option<(f64, u8)>,
}

impl Snapshots {
    fn lines() -> Buffered<Straight> {
        Buffered::new(Straight, Reckoning::default(), Rejoin::Jump)
    }
}

impl Smoother for Snapshots {
    fn receive(&mut self, update: &Update, time: f64) {
        let (newest, epoch) = self.newest.unwrap_or((f64::MIN, update.epoch));
        if update.time > newest {
            if update.epoch != epoch || update.time - newest > self.longest_gap {
                self.lines = Snapshots::lines();
            }
            self.newest = Some((update.time, update.epoch));
        }
        self.lines.receive(update, time);
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        self.lines.show(time)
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

/// The client's timeline. Mirror steers it by time stamps of its own, which come at `sendRate`
/// whether or not anything moves. Here the updates' stamps stand in for those.
struct Timeline {
    settings: Mirror,
    /// The seconds between updates.
    interval: f64,
    /// How much longer each gap between arrivals was than that between the stamps.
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
}

impl Playback for Timeline {
    fn arrived(&mut self, sent: f64, now: f64) {
        let buffer = self.settings.buffer(self.gaps.variance.sqrt());
        self.time(now);
        match self.newest {
            // A packet that was overtaken or doubled does not move the timeline.
            Some((newest, arrival)) if sent <= newest && now >= arrival => return,
            Some((newest, arrival)) => {
                // A hold-up of over an interval is one long gap among all of Mirror's own stamps
                // too, so its share of the variance is that much less.
                let excess = (now - arrival) - (sent - newest);
                let stamps = if excess > self.interval { self.settings.multiplier() } else { 1.0 };
                self.gaps.add(excess / stamps.sqrt());
            }
            None => self.time = sent - buffer,
        }
        self.newest = Some((sent, now));
        self.time = self.time.min(sent).max(sent - 2.0 * buffer);
        let tolerance = self.settings.send_interval();
        self.scale = match self.drift.add(sent - self.time) - buffer {
            drift if drift > tolerance => 1.0 + self.settings.catchup_speed,
            drift if drift < -tolerance => 1.0 - self.settings.slowdown_speed,
            _ => 1.0,
        };
    }

    fn restart(&mut self) {
        *self = Timeline::new(self.settings.clone(), self.interval);
    }

    fn time(&mut self, now: f64) -> f64 {
        let before = std::mem::replace(&mut self.stepped, now);
        // While the entity rests, the stamps that would end a correction are missing, so it lapses.
        let lapse = self.newest.map_or(now, |(_, arrival)| arrival + BUFFER_RESET * self.interval);
        let corrected = (now.min(lapse) - before).max(0.0);
        self.time += (now - before) + corrected * (self.scale - 1.0);
        self.time - self.settings.offset()
    }
}
