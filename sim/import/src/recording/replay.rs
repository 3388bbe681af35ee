//! Replaying a recording on a link.

use std::sync::Arc;

use waylay_core::kernel::Time;

use super::cellular::Cellular;
use super::fit::Fit;
use super::probes::{Outage, Probes, outage_at};

/// How a link follows a recording. It goes round when it reaches the end.
#[derive(Clone, Debug, PartialEq)]
pub enum Replay {
    /// Sample by sample.
    Delays(Arc<Delays>),
    /// As a link with these settings, and with the recording's outages.
    Fitted(Arc<Fit>, Arc<Delays>),
    /// Sample by sample, on top of the link's own delay.
    Jitter(Arc<Delays>),
    /// As a queue that sends at the recorded moments.
    Cellular(Arc<Cellular>),
}

impl Replay {
    /// Whether it stands in for the link's own latency.
    pub fn has_delays(&self) -> bool {
        matches!(self, Replay::Delays(_) | Replay::Fitted(..))
    }

    /// Whether a packet sent at `now` meets an outage.
    pub fn is_out(&self, now: Time) -> bool {
        match self {
            Replay::Delays(trace) | Replay::Fitted(_, trace) | Replay::Jitter(trace) => {
                trace.is_out(now)
            }
            Replay::Cellular(_) => false,
        }
    }
}

/// A recording as one direction of a link sees it.
#[derive(Debug, PartialEq)]
pub struct Delays {
    /// When each sample begins. It lasts until the next.
    times: Vec<Time>,
    samples: Vec<Sample>,
    outages: Vec<Outage>,
    length: Time,
    start: Time,
    least: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Sample {
    /// The delay, which is half an hour at most.
    micros: u32,
    /// The direction that loses its packets. A probe is lost once, going or coming, so the two
    /// directions take the losses in turn.
    loses: Option<bool>,
}

impl Delays {
    pub(super) fn of(probes: &Probes, start: Time) -> Delays {
        let usual = probes.median() / 2;
        let (mut direction, mut was_lost) = (false, false);
        let samples = probes.all.iter().map(|probe| {
            let is_lost = probe.round_trip.is_none();
            direction ^= is_lost && !was_lost;
            was_lost = is_lost;
            // An outage's own delays and losses are played by the outage, at full length.
            let (delay, loses) = match outage_at(&probes.outages, probe.sent) {
                Some(_) => (usual, None),
                None => {
                    (probe.round_trip.map_or(usual, |time| time / 2), is_lost.then_some(direction))
                }
            };
            Sample { micros: delay.as_micros() as u32, loses }
        });
        let last_outage = probes.outages.last().map_or(Time::ZERO, |outage| outage.during.end);
        let samples = Vec::from_iter(samples);
        let least = samples.iter().map(|sample| sample.micros).min().unwrap_or(0);
        Delays {
            least: Time::from_micros(least.into()),
            samples,
            times: probes.all.iter().map(|probe| probe.sent).collect(),
            outages: probes.outages.clone(),
            length: (probes.span() + probes.spacing).max(last_outage),
            start,
        }
    }

    /// When a packet sent at `now` arrives, unless it is lost. With a `fitted` delay, only the
    /// outages are taken from the recording.
    pub fn arrival(&self, now: Time, direction: bool, fitted: Option<Time>) -> Option<Time> {
        let place = self.place(now);
        let wait = match outage_at(&self.outages, place) {
            Some(outage) => outage.holds.then_some(outage.during.end - place)?,
            None => Time::ZERO,
        };
        let recorded = || {
            let sample = self.samples[self.times.partition_point(|&time| time <= place) - 1];
            (sample.loses != Some(direction)).then_some(Time::from_micros(sample.micros.into()))
        };
        Some(now + wait + fitted.or_else(recorded)?)
    }

    /// The least delay of any sample.
    pub fn least(&self) -> Time {
        self.least
    }

    pub fn is_out(&self, now: Time) -> bool {
        outage_at(&self.outages, self.place(now)).is_some()
    }

    fn place(&self, now: Time) -> Time {
        Time::from_micros((now + self.start).as_micros() % self.length.as_micros())
    }
}
