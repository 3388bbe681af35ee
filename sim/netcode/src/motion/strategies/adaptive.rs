//! `adaptive`: a buffer whose length follows the jitter.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::parts::{Parts, Setup};
use crate::motion::receive::{Buffered, Reckoning, Rejoin, Spline};
use crate::motion::{Playback, Smoother, bounds};

/// Draws a spline from a buffer that it lengthens and shortens by playing a little slow or fast.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adaptive {
    /// The buffer on a link with no jitter. Default: the time between updates.
    #[serde(deserialize_with = "bounds::brief", skip_serializing_if = "Option::is_none")]
    pub delay: Option<Time>,
    /// How many times the measured jitter is added: the mean lateness of packets plus their mean
    /// deviation. Default 2.
    #[serde(deserialize_with = "bounds::factor")]
    pub jitters: f64,
    /// The most that it plays fast or slow, as a share of real time. Default 0.05.
    #[serde(deserialize_with = "bounds::share")]
    pub speed: f64,
    /// The longest that it dead-reckons when the buffer is dry. Default 250 ms.
    #[serde(deserialize_with = "bounds::brief")]
    pub extrapolate: Time,
    /// How fast it slows down meanwhile, per second. Default 0.
    #[serde(deserialize_with = "bounds::factor")]
    pub drag: f64,
    /// Whether it then goes on from what it shows, and does not jump back. Default true.
    pub glide: bool,
}

impl Default for Adaptive {
    fn default() -> Adaptive {
        Adaptive {
            delay: None,
            jitters: 2.0,
            speed: 0.05,
            extrapolate: Time::from_millis(250),
            drag: 0.0,
            glide: true,
        }
    }
}

impl Parts for Adaptive {
    fn smoother(&self, setup: Setup<'_>) -> Box<dyn Smoother> {
        Box::new(Buffered::new(Spline, self.reckoning(setup), Rejoin::gliding(self.glide)))
    }

    fn delay(&self, setup: Setup<'_>) -> f64 {
        self.delay.map_or(setup.interval, Time::as_secs_f64)
    }

    fn playback(&self, setup: Setup<'_>) -> Box<dyn Playback> {
        let (least, jitters, speed) = (self.delay(setup), self.jitters, self.speed);
        Box::new(JitterBuffer {
            least,
            jitters,
            speed,
            wanted: least,
            buffer: least,
            ..JitterBuffer::default()
        })
    }

    fn reckoning(&self, setup: Setup<'_>) -> Reckoning {
        setup.reckon(self.extrapolate, self.drag)
    }
}

/// The averages reach back this many seconds, or 16 packets if that is longer. Going by time makes
/// the packets that an outage lets go together count as one.
const MEMORY: f64 = 1.5;

/// An error of more seconds than this is mended in a jump.
const JUMP: f64 = 0.25;

/// A playback that moves its buffer towards a length worked out from the jitter.
#[derive(Default)]
struct JitterBuffer {
    least: f64,
    jitters: f64,
    speed: f64,
    /// Moving averages of how late packets are, and of the deviation from that, in seconds.
    mean: f64,
    deviation: f64,
    wanted: f64,
    buffer: f64,
    /// When the last packet came, and when the last frame was drawn.
    arrival: Option<f64>,
    last: Option<f64>,
}

impl Playback for JitterBuffer {
    fn arrived(&mut self, sent: f64, now: f64) {
        let gap = now - self.arrival.replace(now).unwrap_or(now);
        let weight = (gap / MEMORY).clamp(0.0, 1.0 / 16.0);
        // One freak packet, or one long frame, says little about the link.
        let surprise = (now - sent - self.mean).min(4.0 * self.deviation + 0.02);
        self.mean += surprise * weight;
        self.deviation += (surprise.abs() - self.deviation) * weight;
        self.wanted = self.least + self.jitters * (self.mean + self.deviation);
    }

    fn restart(&mut self) {
        (self.mean, self.deviation, self.buffer) = (0.0, 0.0, self.least);
    }

    fn time(&mut self, now: f64) -> f64 {
        let passed = (now - self.last.replace(now).unwrap_or(now)).max(0.0);
        let error = self.wanted - self.buffer;
        // A correction never goes past its goal, however long the frame was.
        let correction = match error.abs() {
            size if size > JUMP => size,
            size => size.min(self.speed * passed),
        };
        self.buffer += correction.copysign(error);
        now - self.buffer
    }
}
