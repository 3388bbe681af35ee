//! A trial: motion through a sender, a link and a receiver, with no simulation around them.
//!
//! These are the parts that a scenario runs. Nothing comes back to a sender, so its packets can be
//! written once and then watched over the link with any luck.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use waylay_core::kernel::{Fate, Tick, Time};
use waylay_netcode::motion::{
    Forecast, Forecaster, Layout, Learner, Measures, Meter, Motion, Pose, Receiver, Sample, Sender,
    Smoothing, Strategy, Traffic, Trail,
};

use crate::net::{Link, LinkSpec};

/// The observer's clock is this far from the owner's, which the receiver has to find out.
const CLOCK_OFFSET: Time = Time::from_micros(86_400_123_456);

/// An observer starts drawing this long before it is measured. Until then it only takes packets.
const LEAD_IN: Time = Time::from_secs(5);

/// Some entities of one owner, sampled up to some time, ready to be sent in many ways.
pub struct Trial {
    layout: Layout,
    name: String,
    subjects: Vec<Subject>,
    ticks: Range<u32>,
}

struct Subject {
    motion: Motion,
    /// The ticks on which it exists, and a sample for each.
    ticks: Range<u32>,
    samples: Vec<Sample>,
    forecasts: OnceLock<Arc<[Forecast]>>,
}

/// The packets of one trial.
pub struct Sent {
    strategy: Strategy,
    bytes: Vec<u8>,
    /// When each was sent, and where it is in `bytes`.
    packets: Vec<(Time, Range<usize>)>,
    header: usize,
}

/// How a trial is watched.
#[derive(Clone, Debug)]
pub struct Viewing {
    /// The link from the owner to the observer.
    pub link: LinkSpec,
    /// A second link that the packets go on over, to make the first one worse.
    pub onward: Option<LinkSpec>,
    /// The seed of the link's random draws.
    pub seed: u64,
    /// How far into a recorded link the motion starts.
    pub shift: Time,
    /// The observer's frames a second.
    pub frame_rate: u32,
    /// Frames before this are not measured.
    pub from: Time,
    /// The delay allowed.
    pub within: Time,
}

impl Trial {
    /// Samples each motion over its stretch of time. `name` is the owner's, and sets the link's luck.
    pub fn new(
        name: &str,
        layout: &Layout,
        entities: impl IntoIterator<Item = (Motion, Range<Time>)>,
    ) -> Trial {
        let rate = layout.rate() as u32;
        let subject = |(motion, lives): (Motion, Range<Time>)| {
            let ticks = Tick::at(lives.start, rate).0..Tick::at(lives.end, rate).0;
            let seconds = |tick: u32| Tick(tick).time(rate).as_secs_f64();
            let samples = ticks
                .clone()
                .map(|tick| motion.sample(seconds(tick.saturating_sub(1)), seconds(tick)));
            Subject { samples: samples.collect(), motion, ticks, forecasts: OnceLock::new() }
        };
        let subjects: Vec<Subject> = entities.into_iter().map(subject).collect();
        let first = subjects.iter().map(|subject| subject.ticks.start).min().unwrap_or(0);
        let end = subjects.iter().map(|subject| subject.ticks.end).max().unwrap_or(0);
        Trial { layout: layout.clone(), name: name.to_owned(), subjects, ticks: first..end }
    }

    /// How many entities it has.
    pub fn entities(&self) -> usize {
        self.subjects.len()
    }

    /// The time that its owner runs for after `from`.
    pub fn seconds(&self, from: Time) -> f64 {
        self.seconds_of(&self.ticks, from)
    }

    /// The time that each entity exists for after `from`, added up.
    pub fn entity_seconds(&self, from: Time) -> f64 {
        self.subjects.iter().map(|subject| self.seconds_of(&subject.ticks, from)).sum()
    }

    /// The same, of the time for which an observer is measured.
    pub fn measured_seconds(&self, from: Time) -> f64 {
        let rate = self.layout.rate() as u32;
        let ticks = self.subjects.iter().map(|subject| self.measured(subject, from, rate).len());
        ticks.sum::<usize>() as f64 / self.layout.rate()
    }

    fn seconds_of(&self, ticks: &Range<u32>, from: Time) -> f64 {
        let from = Tick::at(from, self.layout.rate() as u32).0;
        f64::from(ticks.end.saturating_sub(ticks.start.max(from))) / self.layout.rate()
    }

    /// The frames on which `subject` is measured. One that appears late gets a second to reach
    /// the observer.
    fn measured(&self, subject: &Subject, from: Time, frame_rate: u32) -> Range<u32> {
        let Range { start, end } = subject.ticks;
        let ready = self.frame_of(start, frame_rate) + frame_rate * u32::from(start > 0);
        ready.max(Tick::at(from, frame_rate).0)..self.frame_of(end, frame_rate)
    }

    fn frame_of(&self, tick: u32, frame_rate: u32) -> u32 {
        Tick::at(Tick(tick).time(self.layout.rate() as u32), frame_rate).0
    }

    /// Works out `trail`'s forecast for every tick of entity `index`. Of its settings only `memory`
    /// changes that, so this saves time when `trail` is to be sent more than a few times.
    pub fn remember_forecasts(&self, index: usize) {
        let subject = &self.subjects[index];
        subject.forecasts.get_or_init(|| {
            let mut learner = Learner::new(&self.layout, Trail::default().moments(&self.layout));
            let forecast = |(tick, sample): (usize, &Sample)| {
                learner.observe(&Sample { teleported: sample.teleported || tick == 0, ..*sample });
                learner.forecast()
            };
            subject.samples.iter().enumerate().map(forecast).collect()
        });
    }

    /// Runs the owner.
    pub fn send(&self, strategy: &Strategy) -> Sent {
        let mut sender = Sender::new(strategy, &self.layout);
        let remembered: Option<Vec<_>> =
            self.subjects.iter().map(|subject| subject.forecasts.get().cloned()).collect();
        if let (Smoothing::Trail(trail), Some(forecasts)) = (&strategy.smoothing, remembered)
            && trail.memory == Trail::default().memory
        {
            let (strategy, layout) = (strategy.clone(), self.layout.clone());
            sender = sender.with_policy(move |id| {
                let forecasts = forecasts[id as usize].clone();
                strategy.policy_with(&layout, Box::new(Remembered { forecasts, seen: 0 }))
            });
        }
        self.send_with(sender, strategy)
    }

    /// Runs the owner with a sender of your own, whose packets are in the format of `strategy`.
    pub fn send_with(&self, mut sender: Sender, strategy: &Strategy) -> Sent {
        let (mut bytes, mut packets) = (Vec::new(), Vec::new());
        let mut clock = Metronome::new(self.layout.rate() as u32, self.ticks.start);
        for tick in self.ticks.clone() {
            let now = clock.next();
            let samples = (0..).zip(&self.subjects).filter_map(|(id, subject)| {
                Some((id, *subject.samples.get(tick.checked_sub(subject.ticks.start)? as usize)?))
            });
            sender.tick(now, samples, |packet| {
                packets.push((now, bytes.len()..bytes.len() + packet.len()));
                bytes.extend_from_slice(packet);
            });
        }
        Sent { strategy: strategy.clone(), bytes, packets, header: self.layout.header }
    }

    /// Runs an observer, and returns a meter for each entity.
    pub fn watch(&self, sent: &Sent, viewing: &Viewing) -> Vec<Meter> {
        self.watch_with(Receiver::new(&sent.strategy, &self.layout), sent, viewing, |_, _, _| {})
    }

    /// Runs an observer with a given receiver. `draw` gets the time, the entity and the pose of
    /// each frame that is measured.
    pub fn watch_with(
        &self,
        mut receiver: Receiver,
        sent: &Sent,
        viewing: &Viewing,
        mut draw: impl FnMut(Time, usize, Pose),
    ) -> Vec<Meter> {
        let Viewing { from, frame_rate, .. } = *viewing;
        let mut views: Vec<(Range<u32>, Meter)> = self
            .subjects
            .iter()
            .map(|subject| {
                let frames = self.measured(subject, from, frame_rate);
                let meter = Meter::new(subject.motion.clone(), viewing.within)
                    .suited_to(&sent.strategy, &self.layout)
                    .with_stretch(frames.len());
                (frames, meter.with_room())
            })
            .collect();
        let mut arrivals = sent.arrivals(viewing, &self.name).into_iter().peekable();
        let [first, end] =
            [self.ticks.start, self.ticks.end].map(|tick| self.frame_of(tick, frame_rate));
        let mut pongs = self.round_trips(sent, viewing).into_iter().peekable();
        let frames = first.max(Tick::at(from - LEAD_IN, frame_rate).0)..end;
        let mut clock = Metronome::new(frame_rate, frames.start);
        for frame in frames {
            let now = clock.next();
            while let Some((_, time)) = pongs.next_if(|(arrival, _)| *arrival <= now) {
                receiver.round_trip(time);
            }
            while let Some((arrival, packet)) = arrivals.next_if(|(arrival, _)| *arrival <= now) {
                // A packet that a receiver of the user's own cannot read is as good as lost.
                receiver.receive(arrival + CLOCK_OFFSET, packet).ok();
            }
            for (id, (measured, meter)) in views.iter_mut().enumerate() {
                let shown = receiver.show(now + CLOCK_OFFSET, id as u32);
                if measured.contains(&frame) {
                    meter.frame(now.as_secs_f64(), shown);
                    shown.into_iter().for_each(|pose| draw(now, id, pose));
                }
            }
        }
        views.into_iter().map(|(_, meter)| meter).collect()
    }

    /// When each of the observer's pings came back, and how long it took, if the strategy pings.
    fn round_trips(&self, sent: &Sent, viewing: &Viewing) -> Vec<(Time, Time)> {
        let Some(interval) = sent.strategy.smoothing.ping_interval() else { return Vec::new() };
        let carry = |from: &str, to: &str, pings: Vec<(Time, Time)>| {
            let mut link = Link::new(&viewing.link, viewing.seed, from, to);
            let cross = |(now, left)| match link.send(now + viewing.shift, sent.header as u32) {
                Fate::Arrives(at) | Fate::Duplicated(at, _) => Some((at - viewing.shift, left)),
                _ => None,
            };
            let mut arrived: Vec<(Time, Time)> = pings.into_iter().filter_map(cross).collect();
            arrived.sort();
            arrived
        };
        let [start, end] = [self.ticks.start, self.ticks.end]
            .map(|tick| Tick(tick).time(self.layout.rate() as u32));
        let times = (0..).map(|count| start + interval * count).take_while(|time| *time < end);
        let pings = carry("pinger", &self.name, times.map(|time| (time, time)).collect());
        let pongs = carry(&self.name, "pinger", pings);
        pongs.into_iter().map(|(arrival, left)| (arrival, arrival - left)).collect()
    }

    /// Sends, watches, and measures all the entities together.
    pub fn measure(&self, strategy: &Strategy, viewing: &Viewing) -> Measures {
        self.watch(&self.send(strategy), viewing).iter().map(Meter::measures).sum()
    }
}

impl Viewing {
    /// Over `link` at 60 frames a second, after a warm-up of 2 s, allowing a delay of 150 ms.
    pub fn over(link: impl Into<LinkSpec>) -> Viewing {
        let (from, within) = (Time::from_secs(2), Time::from_millis(150));
        let (link, shift) = (link.into(), Time::ZERO);
        Viewing { link, onward: None, seed: 0, shift, frame_rate: 60, from, within }
    }
}

impl Sent {
    /// Each packet, and when it was sent.
    pub fn packets(&self) -> impl ExactSizeIterator<Item = (Time, &[u8])> {
        self.packets.iter().map(|(time, range)| (*time, &self.bytes[range.clone()]))
    }

    /// The packets sent from `from` on, with their headers.
    pub fn traffic(&self, from: Time) -> Traffic {
        let mut traffic = Traffic::default();
        for (time, packet) in self.packets().filter(|(time, _)| *time >= from) {
            traffic.add(time, packet.len() + self.header);
        }
        traffic
    }

    fn arrivals(&self, viewing: &Viewing, owner: &str) -> Vec<(Time, &[u8])> {
        let link = Link::new(&viewing.link, viewing.seed, owner, "observer");
        let arrivals = self.carry(self.packets(), link, viewing.shift);
        let Some(onward) = &viewing.onward else { return arrivals };
        self.carry(arrivals, Link::new(onward, viewing.seed, owner, "beyond"), viewing.shift)
    }

    /// When `packets` come out of `link`, in order.
    fn carry<'a>(
        &self,
        packets: impl IntoIterator<Item = (Time, &'a [u8])>,
        mut link: Link,
        shift: Time,
    ) -> Vec<(Time, &'a [u8])> {
        let mut arrivals = Vec::with_capacity(self.packets.len());
        for (time, packet) in packets {
            match link.send(time + shift, (packet.len() + self.header) as u32) {
                Fate::Arrives(at) => arrivals.push((at - shift, packet)),
                Fate::Duplicated(at, again) => {
                    arrivals.extend([at, again].map(|at| (at - shift, packet)))
                }
                _ => {}
            }
        }
        arrivals.sort_by_key(|(arrival, _)| *arrival);
        arrivals
    }
}

/// The times of successive ticks, as [`Tick::time`] gives them, without a division for each.
struct Metronome {
    rate: i64,
    /// The whole microseconds of a tick, and the parts in `rate` left over; then the same of now.
    step: (i64, i64),
    now: (i64, i64),
}

impl Metronome {
    fn new(rate: u32, first: u32) -> Metronome {
        let rate = i64::from(rate.max(1));
        let split = |micros: i64| (micros / rate, micros % rate);
        Metronome { rate, step: split(1_000_000), now: split(i64::from(first) * 1_000_000) }
    }

    #[inline]
    fn next(&mut self) -> Time {
        let (micros, parts) = self.now;
        let carry = i64::from(parts + self.step.1 >= self.rate);
        self.now = (micros + self.step.0 + carry, parts + self.step.1 - carry * self.rate);
        Time::from_micros(micros)
    }
}

/// Gives the forecasts that a [`Learner`] gave for the same ticks.
struct Remembered {
    forecasts: Arc<[Forecast]>,
    seen: usize,
}

impl Forecaster for Remembered {
    fn observe(&mut self, _sample: &Sample) {
        self.seen += 1;
    }

    fn forecast(&mut self) -> Forecast {
        self.forecasts[self.seen - 1]
    }
}
