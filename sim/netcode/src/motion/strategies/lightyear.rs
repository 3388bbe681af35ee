//! `lightyear`: the interpolation timeline of lightyear 0.29, under its own setting names.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::on_change::{FollowUp, OnChange, Sensitivity};
use super::parts::{Engine, Parts, Setup};
use crate::motion::receive::{Buffered, Rejoin, Straight};
use crate::motion::{Detail, Playback, Policy, Pose, Smoother, Update, bounds};

/// Straight lines, behind the owner's present by a multiple of the send interval and a margin for
/// jitter. The link's delay comes out of that, so its receiver needs
/// [round trips](crate::motion::Receiver::round_trip).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lightyear {
    /// The time between updates, which a game gives to `ReplicationMetadata::new`. 0 is every tick.
    /// Default 100 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub send_interval: Time,
    /// The delay in send intervals. Default 1.7.
    #[serde(deserialize_with = "bounds::factor")]
    pub send_interval_ratio: f64,
    /// The least that this delay can be. Default 5 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub min_delay: Time,
    /// How many times the jitter of round trips is added. Default 4.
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

impl Parts for Lightyear {
    fn engine(&self) -> Option<Engine> {
        Some(Engine { version: "lightyear 0.29", rate_setting: "send_interval" })
    }

    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        let lines = Buffered::new(Straight, self.reckoning(setup), Rejoin::Jump);
        Box::new(History { lines, interval: setup.interval, newest: None, is_resting: true })
    }

    fn delay(&self, setup: Setup<'_>) -> f64 {
        let delay = self.send_interval_ratio * self.send_interval.as_secs_f64();
        delay.max(self.min_delay.as_secs_f64()) + self.jitter_margin / setup.layout.rate()
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        Box::new(Timeline {
            delay: self.delay(setup),
            jitter_multiple: self.jitter_multiple.into(),
            tick: 1.0 / setup.layout.rate(),
            round_trip: None,
            deviation: 0.0,
            lateness: 0.0,
            behind: 0.0,
            clock: None,
        })
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        1.0 / self.send_interval.as_secs_f64()
    }

    fn policy(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        let any = Sensitivity { distance: 0.0, degrees: 0.0 };
        Box::new(OnChange::new(self, setup, any, FollowUp::Reliably))
    }
}

/// One entity's updates. lightyear learns on each send that a resting entity has not changed, so
/// when one sets off again, its line starts only one interval earlier.
struct History {
    lines: Buffered<Straight>,
    interval: f64,
    newest: Option<Update>,
    is_resting: bool,
}

impl Smoother for History {
    fn receive(&mut self, update: &Update, time: f64) {
        match self.newest {
            Some(newest) if update.time <= newest.time => {}
            Some(newest) => {
                let last_send = update.time - self.interval;
                if self.is_resting && last_send > newest.time + self.interval / 2.0 {
                    self.lines.receive(&Update { time: last_send, ..newest }, time);
                }
                (self.newest, self.is_resting) = (Some(*update), update.pose == newest.pose);
            }
            None => self.newest = Some(*update),
        }
        self.lines.receive(update, time);
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        self.lines.show(time)
    }
}

/// A game's client has been connected for a while when an entity appears. So for this many seconds,
/// while the averages fill, the timeline is simply where it should be.
const SETTLING: f64 = 1.5;

/// Errors up to this many ticks are left alone, and those beyond the second are mended in a jump.
const MARGINS: (f64, f64) = (1.0, 10.0);

/// How much faster or slower it plays just short of that jump. Smaller errors get less, in proportion.
const FASTEST: f64 = 0.1;

/// All in seconds.
struct Timeline {
    delay: f64,
    jitter_multiple: f64,
    tick: f64,
    /// The moving averages of round trips, of their deviation, and of how late packets are.
    round_trip: Option<f64>,
    deviation: f64,
    lateness: f64,
    /// How far it plays behind a packet that is not held up.
    behind: f64,
    /// When it was first and last asked for the time.
    clock: Option<(f64, f64)>,
}

impl Timeline {
    fn jitter(&self) -> f64 {
        self.deviation / 2.0
    }
}

impl Playback for Timeline {
    fn arrived(&mut self, sent: f64, now: f64) {
        // The weight of a packet falls from 0.1 to 0.02 as the jitter rises from 1 to 10 ms.
        let weight = 0.1 - 0.08 * ((self.jitter() - 0.001) / 0.009).clamp(0.0, 1.0);
        self.lateness += weight * (now - sent - self.lateness);
    }

    fn round_trip(&mut self, seconds: f64) {
        let mean = self.round_trip.get_or_insert(seconds);
        // An outlier counts for no more than this.
        let most =
            (*mean + 3.0 * self.deviation).min(3.0 * *mean).min(*mean + 0.5).max(1.2 * *mean);
        let surprise = seconds.min(most) - *mean;
        *mean += surprise / 12.0;
        self.deviation += (surprise.abs() - self.deviation) / 6.0;
    }

    fn restart(&mut self) {
        (self.lateness, self.clock) = (0.0, None);
    }

    fn time(&mut self, now: f64) -> f64 {
        let (first, last) = self.clock.unwrap_or((now, now));
        self.clock = Some((first, now));
        let one_way = self.round_trip.unwrap_or(0.0) / 2.0;
        let wanted = self.lateness - one_way + self.delay + self.jitter_multiple * self.jitter();
        let (error, [ignored, jump]) =
            (wanted - self.behind, [MARGINS.0, MARGINS.1].map(|ticks| ticks * self.tick));
        let correction = match error.abs() {
            size if size > jump || now - first < SETTLING => size,
            size => (size - ignored).min(FASTEST * size / jump * (now - last)).max(0.0),
        };
        self.behind += correction.copysign(error);
        now - self.behind
    }
}
