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

/// A link that delivers nothing in good time for this long has an outage.
const OUTAGE: Time = Time::from_millis(250);

/// How long a receiver is given to recover from one.
const RECOVERY: Time = Time::from_secs(1);

/// Some entities of one owner, sampled up to some time, ready to be sent in many ways.
pub struct Trial {
    layout: Layout,
    name: String,
    entities: Vec<Entity>,
    ticks: Range<u32>,
}

struct Entity {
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
    /// Whether frames are left out during an outage of the link, and for a second after it.
    pub skips_outages: bool,
}

impl Trial {
    /// Samples each motion over its stretch of time. `name` is the owner's, and sets the link's luck.
    pub fn new(
        name: &str,
        layout: &Layout,
        entities: impl IntoIterator<Item = (Motion, Range<Time>)>,
    ) -> Trial {
        let rate = layout.rate() as u32;
        let entity = |(motion, lives): (Motion, Range<Time>)| {
            let ticks = Tick::at(lives.start, rate).0..Tick::at(lives.end, rate).0;
            let seconds = |tick: u32| Tick(tick).time(rate).as_secs_f64();
            let samples = ticks
                .clone()
                .map(|tick| motion.sample(seconds(tick.saturating_sub(1)), seconds(tick)));
            Entity { samples: samples.collect(), motion, ticks, forecasts: OnceLock::new() }
        };
        let entities: Vec<Entity> = entities.into_iter().map(entity).collect();
        let first = entities.iter().map(|entity| entity.ticks.start).min().unwrap_or(0);
        let end = entities.iter().map(|entity| entity.ticks.end).max().unwrap_or(0);
        Trial { layout: layout.clone(), name: name.to_owned(), entities, ticks: first..end }
    }

    /// How many entities it has.
    pub fn entities(&self) -> usize {
        self.entities.len()
    }

    /// The time that its owner runs for after `from`.
    pub fn seconds(&self, from: Time) -> f64 {
        self.seconds_of(&self.ticks, from)
    }

    /// The time that each entity exists for after `from`, added up.
    pub fn entity_seconds(&self, from: Time) -> f64 {
        self.entities.iter().map(|entity| self.seconds_of(&entity.ticks, from)).sum()
    }

    /// The same, of the time for which an observer is measured.
    pub fn measured_seconds(&self, from: Time) -> f64 {
        let rate = self.layout.rate() as u32;
        let ticks = self.entities.iter().map(|entity| self.measured(entity, from, rate).len());
        ticks.sum::<usize>() as f64 / self.layout.rate()
    }

    fn seconds_of(&self, ticks: &Range<u32>, from: Time) -> f64 {
        let from = Tick::at(from, self.layout.rate() as u32).0;
        f64::from(ticks.end.saturating_sub(ticks.start.max(from))) / self.layout.rate()
    }

    /// The frames on which `entity` is measured. One that appears late gets a second to reach
    /// the observer.
    fn measured(&self, entity: &Entity, from: Time, frame_rate: u32) -> Range<u32> {
        let Range { start, end } = entity.ticks;
        let ready = self.frame_of(start, frame_rate) + frame_rate * u32::from(start > 0);
        ready.max(Tick::at(from, frame_rate).0)..self.frame_of(end, frame_rate)
    }

    fn frame_of(&self, tick: u32, frame_rate: u32) -> u32 {
        Tick::at(Tick(tick).time(self.layout.rate() as u32), frame_rate).0
    }

    /// Works out `trail`'s forecast for every tick of entity `index`. Of its settings only `memory`
    /// changes that, so this saves time when `trail` is to be sent more than a few times.
    pub fn remember_forecasts(&self, index: usize) {
        let entity = &self.entities[index];
        entity.forecasts.get_or_init(|| {
            let mut learner = Learner::new(&self.layout, Trail::default().moments(&self.layout));
            let forecast = |(tick, sample): (usize, &Sample)| {
                learner.observe(&Sample { teleported: sample.teleported || tick == 0, ..*sample });
                learner.forecast()
            };
            entity.samples.iter().enumerate().map(forecast).collect()
        });
    }

    /// Runs the owner.
    pub fn send(&self, strategy: &Strategy) -> Sent {
        let mut sender = Sender::new(strategy, &self.layout);
        let remembered: Option<Vec<_>> =
            self.entities.iter().map(|entity| entity.forecasts.get().cloned()).collect();
        if let (Smoothing::Trail(trail), Some(forecasts)) = (&strategy.smoothing, remembered)
            && trail.memory == Trail::default().memory
        {
            let (strategy, layout) = (strategy.clone(), self.layout.clone());
            sender = sender.with_policy(move |id| {
                let forecasts = forecasts[id as usize].clone();
                strategy.policy_with(&layout, Box::new(CachedForecasts { forecasts, seen: 0 }))
            });
        }
        self.send_with(sender, strategy)
    }

    /// Runs the owner with a sender of your own, whose packets are in the format of `strategy`.
    pub fn send_with(&self, mut sender: Sender, strategy: &Strategy) -> Sent {
        let (mut bytes, mut packets) = (Vec::new(), Vec::new());
        let rate = self.layout.rate() as u32;
        for tick in self.ticks.clone() {
            let now = Tick(tick).time(rate);
            let samples = (0..).zip(&self.entities).filter_map(|(id, entity)| {
                Some((id, *entity.samples.get(tick.checked_sub(entity.ticks.start)? as usize)?))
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
            .entities
            .iter()
            .map(|entity| {
                let frames = self.measured(entity, from, frame_rate);
                let meter = Meter::new(entity.motion.clone(), viewing.within)
                    .suited_to(&sent.strategy, &self.layout)
                    .with_stretch(frames.len());
                (frames, meter.with_room())
            })
            .collect();
        let mut arrivals = sent.arrivals(viewing, &self.name).into_iter().peekable();
        let [first, end] =
            [self.ticks.start, self.ticks.end].map(|tick| self.frame_of(tick, frame_rate));
        let mut pongs = self.round_trips(sent, viewing).into_iter().peekable();
        let mut outages = self.outages(viewing).into_iter().peekable();
        for frame in first.max(Tick::at(from - LEAD_IN, frame_rate).0)..end {
            let now = Tick(frame).time(frame_rate.max(1));
            while outages.next_if(|outage| outage.end <= now).is_some() {}
            let is_skipped = outages.peek().is_some_and(|outage| outage.start <= now);
            while let Some((_, time)) = pongs.next_if(|(arrival, _)| *arrival <= now) {
                receiver.round_trip(time);
            }
            while let Some((arrival, packet)) = arrivals.next_if(|(arrival, _)| *arrival <= now) {
                // A packet that a receiver of the user's own cannot read is as good as lost.
                receiver.receive(arrival + CLOCK_OFFSET, packet).ok();
            }
            for (id, (measured, meter)) in views.iter_mut().enumerate() {
                let shown = receiver.show(now + CLOCK_OFFSET, id as u32);
                if is_skipped {
                    meter.interrupt();
                } else if measured.contains(&frame) {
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
        let link = |from, to| Link::new(&viewing.link, viewing.seed, from, to);
        let size = |_: &Time| sent.header;
        let pings = carry(self.pings(interval), size, link("pinger", &self.name), viewing.shift);
        let pongs = carry(pings, size, link(&self.name, "pinger"), viewing.shift);
        pongs.into_iter().map(|(arrival, left)| (arrival, arrival - left)).collect()
    }

    /// The outages to leave out, in order. They are found with steady pings, so that they are the
    /// same for every strategy. A link that is out for most of the time has none: that is its nature.
    fn outages(&self, viewing: &Viewing) -> Vec<Range<Time>> {
        if !viewing.skips_outages {
            return Vec::new();
        }
        let link = Link::new(&viewing.link, viewing.seed, &self.name, "observer");
        let mut pings = carry(self.pings(OUTAGE / 5), |_| self.layout.header, link, viewing.shift);
        let least = pings.iter().map(|&(arrival, left)| arrival - left).min().unwrap_or_default();
        pings.retain(|&(arrival, left)| arrival - left < least + OUTAGE);
        let Range { start, end } = self.times();
        let arrivals = pings.iter().map(|ping| ping.0);
        let gaps = [start + least].into_iter().chain(arrivals.clone()).zip(arrivals.chain([end]));
        let outages =
            gaps.filter(|&(from, to)| to - from > OUTAGE).map(|(from, to)| from..to + RECOVERY);
        let outages: Vec<Range<Time>> = outages.collect();
        let total = outages.iter().fold(Time::ZERO, |total, it| total + (it.end - it.start));
        if total * 4 < (end - start) * 3 { outages } else { Vec::new() }
    }

    /// When the owner runs.
    fn times(&self) -> Range<Time> {
        let time = |tick| Tick(tick).time(self.layout.rate() as u32);
        time(self.ticks.start)..time(self.ticks.end)
    }

    /// A ping every `interval` while the owner runs. Each carries the time at which it left.
    fn pings(&self, interval: Time) -> impl Iterator<Item = (Time, Time)> {
        let Range { start, end } = self.times();
        let times = (0..).map(move |count| start + interval * count);
        times.take_while(move |&time| time < end).map(|time| (time, time))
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
        Viewing {
            link,
            onward: None,
            seed: 0,
            shift,
            frame_rate: 60,
            from,
            within,
            skips_outages: false,
        }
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
        let size = |packet: &&[u8]| packet.len() + self.header;
        let link = Link::new(&viewing.link, viewing.seed, owner, "observer");
        let arrivals = carry(self.packets(), size, link, viewing.shift);
        let Some(onward) = &viewing.onward else { return arrivals };
        carry(arrivals, size, Link::new(onward, viewing.seed, owner, "beyond"), viewing.shift)
    }
}

/// When `packets` come out of `link`, in order. The link is `shift` ahead of their times.
fn carry<T: Copy>(
    packets: impl IntoIterator<Item = (Time, T)>,
    size: impl Fn(&T) -> usize,
    mut link: Link,
    shift: Time,
) -> Vec<(Time, T)> {
    let packets = packets.into_iter();
    let mut arrivals = Vec::with_capacity(packets.size_hint().0);
    for (time, packet) in packets {
        match link.send(time + shift, size(&packet) as u32) {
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

/// Gives the forecasts that a [`Learner`] gave for the same ticks.
struct CachedForecasts {
    forecasts: Arc<[Forecast]>,
    seen: usize,
}

impl Forecaster for CachedForecasts {
    fn observe(&mut self, _sample: &Sample) {
        self.seen += 1;
    }

    fn forecast(&mut self) -> Forecast {
        self.forecasts[self.seen - 1]
    }
}
