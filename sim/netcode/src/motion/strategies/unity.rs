//! `unity`: the `NetworkTransform` of Netcode for GameObjects 1.11, under its own setting names.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::on_change::{FollowUp, OnChange, Sensitivity};
use super::parts::{Engine, Parts, Setup};
use crate::motion::{Detail, Playback, Policy, Pose, Smoother, Update, bounds};

/// The time constant of the easing, in seconds. The transform keeps its interpolators private, so a
/// game cannot change it.
const EASING: f64 = 0.1;

/// Straight lines a buffer and one or two ticks behind, then eased.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
pub struct Unity {
    /// `TickRate`: the game's ticks, and so the most updates, in a second. Default 30.
    #[serde(deserialize_with = "bounds::rate")]
    pub tick_rate: u32,
    /// `ServerBufferSec`: the buffer on top of the ticks, in seconds. Default 0.05.
    #[serde(deserialize_with = "bounds::seconds")]
    pub server_buffer_sec: f64,
    /// `OnIsServerAuthoritative`: true draws one tick back, and false two. Default false, since an
    /// avatar is moved by its owner.
    pub on_is_server_authoritative: bool,
    /// `PositionThreshold`: the movement along an axis that is worth an update. Default 0.001.
    #[serde(deserialize_with = "bounds::amount")]
    pub position_threshold: f64,
    /// `RotAngleThreshold`: the same for angles, in degrees. Default 0.01.
    #[serde(deserialize_with = "bounds::amount")]
    pub rot_angle_threshold: f64,
    /// Retired: the engine always eases over 0.1 s. Any other value gets a note, and is not used.
    #[serde(deserialize_with = "bounds::seconds", skip_serializing_if = "is_usual_easing")]
    pub maximum_interpolation_time: f64,
}

fn is_usual_easing(seconds: &f64) -> bool {
    *seconds == EASING
}

impl Default for Unity {
    fn default() -> Unity {
        Unity {
            tick_rate: 30,
            server_buffer_sec: 0.05,
            on_is_server_authoritative: false,
            position_threshold: 0.001,
            rot_angle_threshold: 0.01,
            maximum_interpolation_time: EASING,
        }
    }
}

impl Unity {
    fn ticks_back(&self) -> f64 {
        if self.on_is_server_authoritative { 1.0 } else { 2.0 }
    }
}

impl Parts for Unity {
    fn engine(&self) -> Option<Engine> {
        Some(Engine {
            version: "Netcode for GameObjects 1.11, NetworkTransform with UseUnreliableDeltas",
            rate_setting: "TickRate",
        })
    }

    fn notes(&self) -> Vec<String> {
        let note = "`MaximumInterpolationTime` is retired and has no effect: Netcode for \
                    GameObjects 1.11 gives no way to set it, and always eases over 0.1 s";
        Vec::from_iter((!is_usual_easing(&self.maximum_interpolation_time)).then(|| note.into()))
    }

    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        Box::new(Interpolator {
            interval: setup.interval,
            ticks_back: self.ticks_back(),
            waiting: VecDeque::new(),
            line: None,
        })
    }

    fn delay(&self, setup: Setup<'_>) -> f64 {
        self.server_buffer_sec + self.ticks_back() * setup.interval
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        Box::new(ServerTime::new(self.delay(setup), setup.interval))
    }

    fn detail(&self) -> Detail {
        Detail::Position
    }

    fn rate(&self) -> f64 {
        self.tick_rate.into()
    }

    fn policy(&self, setup: Setup<'_>) -> Box<dyn Policy> {
        let sensitivity =
            Sensitivity { distance: self.position_threshold, degrees: self.rot_angle_threshold };
        Box::new(OnChange::new(self, setup, sensitivity, FollowUp::EachSecond))
    }
}

/// The client's idea of the server's time. It goes by one packet a second, however late that was.
struct ServerTime {
    delay: f64,
    interval: f64,
    /// The second in which the last of those packets was sent.
    second: f64,
    /// How late that packet was, and how much of that has been taken up.
    wanted: f64,
    lateness: f64,
    last: Option<f64>,
}

impl ServerTime {
    /// The share of real time by which it is run fast or slow, and the error at which it jumps.
    const ADJUSTMENT: f64 = 0.01;
    const HARD_RESET: f64 = 0.2;

    fn new(delay: f64, interval: f64) -> ServerTime {
        ServerTime { delay, interval, second: f64::MIN, wanted: 0.0, lateness: 0.0, last: None }
    }
}

impl Playback for ServerTime {
    fn arrived(&mut self, sent: f64, now: f64) {
        if sent.floor() > self.second {
            // The engine reads packets before it adds a frame's time, so a long frame makes none late.
            let read = self.last.map_or(now, |last| now.min(last + self.interval));
            (self.second, self.wanted) = (sent.floor(), (read - sent).max(0.0));
        }
    }

    fn restart(&mut self) {
        *self = ServerTime::new(self.delay, self.interval);
    }

    fn time(&mut self, now: f64) -> f64 {
        let most = Self::ADJUSTMENT * (now - self.last.replace(now).unwrap_or(now)).max(0.0);
        let error = self.wanted - self.lateness;
        self.lateness +=
            if error.abs() > Self::HARD_RESET { error } else { error.min(most).max(-most) };
        now - self.lateness - self.delay
    }
}

struct Interpolator {
    interval: f64,
    ticks_back: f64,
    /// In order of time, and all later than the end of the line.
    waiting: VecDeque<Update>,
    line: Option<Line>,
}

/// The two updates being played between, and the pose that is eased towards that.
struct Line {
    from: Update,
    to: Update,
    shown: Pose,
    drawn: f64,
}

/// Times this close are the same, since frames fall on whole microseconds.
const INSTANT: f64 = 1e-5;

/// The most updates that wait: over ten seconds at the highest tick rate.
const LONGEST: usize = 11_000;

impl Smoother for Interpolator {
    fn receive(&mut self, update: &Update, time: f64) {
        match self.waiting.back().or(self.line.as_ref().map(|line| &line.to)) {
            Some(newest) if update.time <= newest.time => {}
            Some(newest) if update.epoch == newest.epoch => {
                if self.waiting.len() >= LONGEST {
                    self.waiting.pop_front();
                }
                self.waiting.push_back(*update);
            }
            // A spawn or a teleport is shown as soon as it arrives.
            _ => {
                self.waiting.clear();
                self.line =
                    Some(Line { from: *update, to: *update, shown: update.pose, drawn: time });
            }
        }
    }

    fn show(&mut self, time: f64) -> Option<Pose> {
        let line = self.line.as_mut()?;
        if time + INSTANT >= line.to.time {
            // The next line runs to the newest update that is not ahead of the server's time. From
            // two ticks back, that passes over every other one.
            let tick = |time: f64| ((time + INSTANT) / self.interval).floor();
            let server_tick = tick(time) + self.ticks_back;
            let ready = self.waiting.partition_point(|update| tick(update.time) <= server_tick);
            if let Some(newest) = self.waiting.drain(..ready).next_back() {
                line.from = std::mem::replace(&mut line.to, newest);
            }
        }
        let (from, to) = (&line.from, &line.to);
        let share = (time - from.time) / (to.time - from.time).max(INSTANT);
        let goal = from.pose.lerp(&to.pose, share.clamp(0.0, 1.0));
        let passed = time - std::mem::replace(&mut line.drawn, time);
        line.shown = line.shown.lerp(&goal, (passed / EASING).clamp(0.0, 1.0));
        Some(line.shown)
    }
}
