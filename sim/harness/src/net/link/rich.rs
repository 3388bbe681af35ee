//! The path of a packet on a link that has more than latency, uniform jitter and loss.
//!
//! In order: scripted faults, the queue, loss, delay, duplication.

use waylay_core::kernel::{Fate, Stream, Time};
use waylay_import::recording::{Cursor, JitterShape, Replay};

use super::Pipe;
use super::loss::Bursts;
use super::random::{Draw, Origin};
use super::spec::{Basics, Extras};

/// A cellular link queues through its outages.
const CELLULAR_QUEUE: Time = Time::from_secs(10);

/// What the script is doing to a link.
#[derive(Clone)]
pub(crate) struct Faults {
    pub cut: bool,
    pub held: bool,
    pub packets_to_drop: u32,
    /// How many packets `Drop` has dropped so far.
    pub dropped: u64,
    /// Each latency spike's end and extra delay.
    spikes: Vec<(Time, Time)>,
}

impl Faults {
    pub const NONE: Faults =
        Faults { cut: false, held: false, packets_to_drop: 0, dropped: 0, spikes: Vec::new() };

    pub fn spike(&mut self, now: Time, extra: Time, lasts: Time) {
        self.spikes.retain(|&(end, _)| end > now);
        self.spikes.push((now + lasts, extra));
    }
}

#[derive(Clone)]
pub(super) struct Rich {
    pub extras: Extras,
    pub faults: Faults,
    /// Which of a pair's two links this is, for sharing out recorded losses.
    direction: bool,
    pub pipe: Pipe,
    cursor: Cursor,
    bursts: Bursts,
    deviates: Stream,
    last_deviate: Option<f64>,
    duplicates: Stream,
    last_arrival: Time,
}

impl Rich {
    pub fn new(extras: Extras, origin: Origin) -> Rich {
        Rich {
            extras,
            faults: Faults::NONE,
            direction: origin.ends[0] < origin.ends[1],
            pipe: Pipe::default(),
            cursor: Cursor::default(),
            bursts: Bursts::new(origin.stream("link bursts")),
            deviates: origin.stream("link jitter"),
            last_deviate: None,
            duplicates: origin.stream("link duplicates"),
            last_arrival: Time::ZERO,
        }
    }

    pub fn set_extras(&mut self, extras: Extras) {
        if extras.replay != self.extras.replay {
            self.cursor = Cursor::default();
        }
        self.extras = extras;
    }

    pub fn send(&mut self, basics: &Basics, now: Time, bytes: u32, draw: Draw) -> Fate {
        // Every packet takes its draws first, so that a fault does not shift those of others.
        let loss = self
            .extras
            .burst
            .map_or(basics.loss, |length| self.bursts.next(basics.loss, length, &self.extras));
        let delay = self.next_delay(basics, draw);
        let copy_delay = self.next_copy_delay(basics);

        if self.faults.cut {
            return Fate::Cut;
        } else if self.faults.held {
            return Fate::Held;
        } else if self.faults.packets_to_drop > 0 {
            self.faults.packets_to_drop -= 1;
            self.faults.dropped += 1;
            return Fate::Cut;
        }
        let Some(departure) = self.queue(now, bytes) else { return Fate::Overflowed };
        match self.arrival(departure, delay).filter(|_| !draw.is_below(Draw::threshold(loss))) {
            Some(arrival) => {
                let arrival = self.in_order(arrival);
                let copy = copy_delay.and_then(|delay| self.arrival(departure, delay));
                copy.map_or(Fate::Arrives(arrival), |copy| {
                    Fate::Duplicated(arrival, self.in_order(copy))
                })
            }
            None => Fate::Lost,
        }
    }

    fn next_delay(&mut self, basics: &Basics, draw: Draw) -> Time {
        let Extras { jitter_shape, correlation, .. } = self.extras;
        if jitter_shape == JitterShape::Uniform && correlation == 0.0 {
            return draw.uniform_delay(basics);
        }
        let fresh = self.deviates.normal();
        let follow = |last| correlation * last + (1.0 - correlation * correlation).sqrt() * fresh;
        let deviate = self.last_deviate.map_or(fresh, follow);
        self.last_deviate = Some(deviate);
        jitter_shape.delay(basics.latency, basics.jitter, deviate)
    }

    fn next_copy_delay(&mut self, basics: &Basics) -> Option<Time> {
        let is_copied =
            self.extras.duplicate > 0.0 && self.duplicates.chance(self.extras.duplicate);
        is_copied.then(|| {
            self.extras.jitter_shape.delay(basics.latency, basics.jitter, self.duplicates.normal())
        })
    }

    /// When the packet leaves the queue, if there is room in it.
    fn queue(&mut self, now: Time, bytes: u32) -> Option<Time> {
        let Extras { bandwidth, queue, ref replay, .. } = self.extras;
        let now = bandwidth.map_or(Some(now), |rate| {
            self.pipe.send(now, bytes, rate, queue.unwrap_or(Pipe::QUEUE))
        })?;
        match replay {
            Some(Replay::Cellular(trace)) => {
                trace.send(&mut self.cursor, now, bytes, queue.unwrap_or(CELLULAR_QUEUE))
            }
            _ => Some(now),
        }
    }

    /// When a packet that leaves at `departure` arrives, unless a recording loses it.
    fn arrival(&mut self, departure: Time, delay: Time) -> Option<Time> {
        let arrival = match &self.extras.replay {
            Some(Replay::Delays(trace)) => trace.arrival(departure, self.direction, None)?,
            Some(Replay::Fitted(_, trace)) => {
                trace.arrival(departure, self.direction, Some(delay))?
            }
            Some(Replay::Jitter(trace)) => trace.arrival(departure, self.direction, None)? + delay,
            _ => departure + delay,
        };
        let spikes = self.faults.spikes.iter().filter(|&&(end, _)| end > departure);
        Some(spikes.fold(arrival, |arrival, &(_, extra)| (arrival + extra).min(Time::NEVER)))
    }

    fn in_order(&mut self, arrival: Time) -> Time {
        self.last_arrival = self.last_arrival.max(arrival);
        if self.extras.reorder { arrival } else { self.last_arrival }
    }

    pub fn is_troubled(&self, now: Time, slow: Time) -> bool {
        let Faults { cut, held, packets_to_drop, ref spikes, .. } = self.faults;
        let is_faulted =
            cut || held || packets_to_drop > 0 || spikes.iter().any(|&(end, _)| end > now);
        let is_full = self.pipe.backlog(now) * 2 > self.extras.queue.unwrap_or(Pipe::QUEUE);
        let is_out = self.extras.replay.as_ref().is_some_and(|replay| replay.is_out(now));
        is_faulted || is_full || is_out || self.bursts.is_inside() || self.last_arrival - now > slow
    }
}
