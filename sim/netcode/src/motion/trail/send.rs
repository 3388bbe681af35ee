//! The owner's side of `trail`: when a segment is needed, and the choices in writing it.

use std::collections::VecDeque;
use std::sync::Arc;

use super::bend::Interval;
use super::code::{Coder, Extent, SegmentFormat, Target};
use super::rate_control::RateControl;
use super::resolution::{Coded, Resolution};
use super::segment::{Point, Segment, point_of, position_of};
use super::{Forecast, Forecaster};
use crate::motion::receive::Reckoning;
use crate::motion::send::Heartbeat;
use crate::motion::wire::{EPOCH_BITS, nearest};
use crate::motion::{BitWriter, Layout, Policy, Sample, Sending, turn};

/// How far ahead the error of an outage is judged, in seconds.
const OUTAGE: f64 = 0.1;

/// Losses come in bursts: after one, this is taken as the chance of another.
const BURST: f64 = 0.5;

/// With `repeats: 1`, ticks are repeated only if that makes a key at least this many times as long.
const LEAST_REPEAT: f64 = 1.6;

/// A receiver that is off by this many thresholds has been kept waiting by the budget.
const OVERDUE: f64 = 10.0;

/// The settings that decide when a segment is sent.
pub(in crate::motion) struct SendRules {
    /// The error that is worth a packet.
    pub distance: f64,
    /// How the path is carried on, if another strategy shows it and so ignores the forecast.
    pub reckoning: Option<Reckoning>,
    pub heartbeat: Heartbeat,
    /// How many ticks back the receiver will be playing when the packet after this one would come.
    pub slack: f64,
    pub hedge: f64,
    pub loss: f64,
    pub repeats: usize,
}

/// Sends a segment when the receiver is about to play a tick that it has wrong.
pub(in crate::motion) struct JustInTime {
    format: SegmentFormat,
    forecaster: Box<dyn Forecaster>,
    rules: SendRules,
    /// One over the threshold of each channel; 0 for one that is not sent.
    weights: Point,
    /// The urgency that rounding alone can cause.
    noise: f64,
    /// The most that this can be: what the layout's or the settings' own precision causes.
    most_noise: f64,
    /// `None` if `precision` is set.
    control: Option<RateControl>,
    tick: i64,
    /// The truth on the last few ticks, newest first, and its epoch.
    history: VecDeque<(Point, u8)>,
    /// The last few segments, newest first.
    sent: VecDeque<Arc<Segment>>,
    /// Until this tick, segments may be chained.
    chained_until: i64,
    /// The ticks of the segment being written, and how much an error matters on each.
    truth: Vec<Point>,
    importance: Vec<f64>,
    /// Room for the writer to work in.
    misses: Vec<f64>,
}

impl JustInTime {
    pub fn new(
        format: SegmentFormat,
        rules: SendRules,
        forecaster: Box<dyn Forecaster>,
        send: &Sending,
        layout: &Layout,
    ) -> JustInTime {
        let (distance, step, angle_step) = (rules.distance, format.steps[0], send.angle_precision);
        // An angle's step counts for no more than a position's, and an automatic one is often finer.
        let degree =
            layout.degree().min(step / angle_step / if format.has_resolution { 2.0 } else { 1.0 });
        let weight = |channel: usize| match format.steps[channel] {
            0.0 => 0.0,
            _ if channel < 3 => 1.0 / distance,
            _ => degree / distance,
        };
        let noise = step * step / (distance * distance);
        let bytes_per_tick = send.budget.map(|budget| budget / layout.rate());
        let control = RateControl::new(distance, rules.slack, bytes_per_tick);
        JustInTime {
            forecaster,
            rules,
            weights: std::array::from_fn(weight),
            noise,
            most_noise: noise,
            control: format.has_resolution.then_some(control),
            tick: 0,
            history: VecDeque::new(),
            sent: VecDeque::new(),
            chained_until: 0,
            truth: Vec::new(),
            importance: Vec::new(),
            misses: Vec::new(),
            format,
        }
    }

    /// The chances that none, one, two and so on of the last packets have been lost, or more.
    fn chances(&self) -> impl Iterator<Item = f64> + use<> {
        let losses = std::iter::successors(Some(self.rules.loss), |chance| Some(chance * BURST));
        [1.0].into_iter().chain(losses)
    }

    /// How far `segment` is from the truth `back` ticks ago, in thresholds.
    #[inline]
    fn miss(&self, segment: &Segment, back: usize) -> Point {
        let tick = self.tick - back as i64;
        match self.history.get(back) {
            Some((truth, epoch)) if *epoch == segment.epoch && tick > segment.last => {
                let shown = match &self.rules.reckoning {
                    None => segment.point(tick),
                    Some(reckoning) => {
                        let time = tick as f64 / self.format.shape.rate;
                        point_of(&reckoning.pose(&segment.update(segment.last), time))
                    }
                };
                let off =
                    |c: usize| if c < 3 { truth[c] - shown[c] } else { turn(shown[c], truth[c]) };
                std::array::from_fn(|channel| off(channel) * self.weights[channel])
            }
            _ => [0.0; 5],
        }
    }

    /// The squared error of `segment` `back` ticks ago, or the one to come if that is negative.
    #[inline]
    fn error(&self, segment: &Segment, back: f64) -> f64 {
        let whole = back.max(0.0) as usize;
        if self.tick - whole as i64 <= segment.last {
            return 0.0;
        }
        let (newer, older) = (self.miss(segment, whole), self.miss(segment, whole + 1));
        let share = back - whole as f64;
        let miss = newer.iter().zip(older).map(|(newer, older)| newer + (older - newer) * share);
        let squared = miss.map(|miss| miss * miss).sum();
        if squared > self.noise { squared } else { 0.0 }
    }

    /// Codes the ticks of `extent` from the history.
    fn code(&mut self, extent: Extent<'_>, out: &mut BitWriter) -> Option<Arc<Segment>> {
        let newest = (self.tick - extent.last) as usize;
        self.truth.clear();
        self.truth.extend(
            self.history.range(newest..=newest + extent.span).rev().map(|(point, _)| point),
        );
        let guess = extent.base.map_or([0.0; 5], |base| base.point(extent.last));
        for channel in 3..5 {
            let angle = self.truth[extent.span][channel];
            let whole_turns = guess[channel] + turn(guess[channel], angle) - angle;
            self.truth.iter_mut().for_each(|point| point[channel] += whole_turns);
        }
        // A tick that has been sent matters only as much as the chance that it never arrived.
        let first = extent.last - extent.span as i64;
        self.importance.clear();
        self.importance.resize(extent.span + 1, 1.0);
        for (segment, chance) in self.sent.iter().zip(self.chances().skip(1)) {
            let covered = (segment.last + 1 - first).clamp(0, self.importance.len() as i64);
            self.importance[..covered as usize].fill(chance);
        }
        let is_forecast = extent.has_forecast && self.format.shape.knots > 0;
        let mut forecast = is_forecast.then(|| self.forecaster.forecast());
        let (mut resolution, mut angle_importance) = (Resolution::default(), 1.0);
        if let Some(control) = &self.control {
            forecast = forecast.map(|forecast| control.shrunk(forecast));
            resolution = control.resolution(&self.format, forecast.as_ref());
            let step = self.format.at(resolution).steps[0] * self.weights[0];
            self.noise = self.most_noise.min(step * step);
            angle_importance = self.noise / (step * step);
        }
        let (truth, importance, axes) = (&self.truth[..], &self.importance[..], self.format.axes);
        let (forecast, misses) = (forecast.unwrap_or_default(), &mut self.misses);
        let mut writer =
            Writer { out, truth, importance, misses, angle_importance, forecast, resolution, axes };
        self.format.code(extent, &mut writer).ok()
    }

    /// How far `segment` is from the true position `back` ticks ago, in thresholds.
    fn distance(&self, segment: &Segment, back: usize) -> f64 {
        position_of(&self.miss(segment, back)).length()
    }

    /// How many ticks back a key goes.
    fn key_span(&self) -> usize {
        let covered =
            self.sent.get(self.rules.repeats).map_or(i64::MIN / 2, |segment| segment.last);
        let span = ((self.tick - covered - 1) as usize).min(self.format.reach);
        let span = span.min(self.history.len() - 1);
        let Some(newest) = self.sent.front() else { return span };
        // A few ticks next to the new ones are not worth repeating: after a single loss, the
        // receiver interpolates those well enough.
        let new = (self.tick - newest.last - 1) as usize;
        let is_slight = self.rules.repeats == 1 && (span as f64) < LEAST_REPEAT * new as f64;
        let span = if is_slight { span.min(new) } else { span };
        // On a budget so tight that the receiver has long been wrong, the path would mend little.
        // The receiver's own bend towards the new point does as well, for nothing.
        let is_overdue = self.format.has_resolution
            && new >= 2 * self.format.reach
            && self.distance(newest, span) > OVERDUE.max(self.distance(newest, 0) / 3.0);
        if is_overdue { 0 } else { span }
    }

    /// Writes segments that stand alone, back to `oldest` ticks ago: one, and another for each
    /// teleport on the way. Returns the newest.
    fn write_keys(&mut self, oldest: usize, out: &mut BitWriter) -> Option<Arc<Segment>> {
        let (mut back, mut newest) = (0, None);
        while back <= oldest {
            let epoch = self.history[back].1;
            let run = self.history.range(back..=oldest).take_while(|(_, other)| *other == epoch);
            let span = run.count() - 1;
            out.bits(epoch.into(), EPOCH_BITS);
            if self.format.reach > 0 {
                out.unsigned(span as u64, 2);
            }
            let last = self.tick - back as i64;
            let segment =
                self.code(Extent { last, span, epoch, base: None, has_forecast: back == 0 }, out);
            newest = newest.or(segment);
            back += span + 1;
            if back <= self.format.reach {
                out.flag(back <= oldest);
            }
        }
        newest
    }
}

impl Policy for JustInTime {
    fn observe(&mut self, tick: i64, sample: &Sample) {
        self.forecaster.observe(sample);
        let (mut point, mut epoch) = (point_of(&sample.pose), 0);
        if let Some((previous, its_epoch)) = self.history.front() {
            for channel in 3..5 {
                point[channel] = previous[channel] + turn(previous[channel], point[channel]);
            }
            epoch = (its_epoch + u8::from(sample.teleported)) % (1 << EPOCH_BITS);
        }
        if sample.teleported {
            self.rules.heartbeat.teleport(tick);
            self.chained_until = tick;
        }
        self.history.truncate(if tick == self.tick + 1 { self.format.reach + 1 } else { 0 });
        self.history.push_front((point, epoch));
        self.tick = tick;
    }

    fn urgency(&self, wait: u32) -> f64 {
        let Some(newest) = self.sent.front().filter(|_| !self.rules.heartbeat.is_due(self.tick))
        else {
            return f64::INFINITY;
        };
        // The receiver has an older segment only if all the newer ones were lost.
        let segments = self.sent.iter().zip(self.chances());
        let error = |(segment, chance): (&Arc<Segment>, f64)| {
            chance * self.error(segment, self.rules.slack - f64::from(wait))
        };
        let mut urgency: f64 = segments.map(error).sum();
        if self.rules.hedge > 0.0 {
            urgency += self.rules.hedge * self.error(newest, -OUTAGE * self.format.shape.rate);
        }
        urgency
    }

    fn write(&mut self, out: &mut BitWriter) {
        let Some(&(now, epoch)) = self.history.front() else { return };
        let newest = self.sent.front().filter(|newest| newest.epoch == epoch);
        let outcome = newest.filter(|_| self.control.is_some()).map(|newest| {
            let horizon = (self.tick - newest.last) as f64 - self.rules.slack;
            let moved = position_of(&now) - position_of(&newest.point(newest.last));
            (horizon, self.distance(newest, 0) / self.weights[0], moved.length())
        });
        if let (Some(control), Some((horizon, miss, moved))) = (&mut self.control, outcome) {
            control.note(horizon, miss, moved);
        }
        let is_chained = self.tick < self.chained_until;
        if self.format.chain > 0 {
            out.flag(is_chained);
        }
        let segment = match self.sent.pop_front_if(|_| is_chained) {
            Some(base) => {
                out.unsigned((self.tick - base.last - 1) as u64, 3);
                self.code(self.format.chained(self.tick, &base), out)
            }
            None => {
                // The packet after a teleport's stands alone too, in case that one is lost.
                self.chained_until = self.tick
                    + if self.rules.heartbeat.follows_teleport() { 0 } else { self.format.chain };
                self.write_keys(self.key_span(), out)
            }
        };
        self.rules.heartbeat.sent(self.tick);
        self.sent.truncate(self.rules.repeats);
        segment.into_iter().for_each(|segment| self.sent.push_front(segment));
    }

    fn note_bar(&mut self, bar: f64) {
        self.control.iter_mut().for_each(|control| control.bar = bar);
    }

    fn start_afresh(&mut self) {
        self.sent.clear();
        self.chained_until = self.tick;
    }
}

/// The owner's coder, which knows the truth.
struct Writer<'a> {
    out: &'a mut BitWriter,
    truth: &'a [Point],
    importance: &'a [f64],
    misses: &'a mut Vec<f64>,
    /// How much a squared step of an angle counts, beside one of a position.
    angle_importance: f64,
    forecast: Forecast,
    resolution: Resolution,
    axes: usize,
}

impl Coder for Writer<'_> {
    fn resolution(&mut self, has_knots: bool) -> Coded<Resolution> {
        self.resolution.write(has_knots, self.out);
        Ok(self.resolution)
    }

    fn anchor(&mut self, counts: &mut [i64], step: f64) -> Coded<()> {
        for (count, truth) in counts.iter_mut().zip(self.truth[self.truth.len() - 1]) {
            *count = nearest(truth / step);
        }
        self.out.vector(counts, 4);
        Ok(())
    }

    fn order(&mut self, index: usize, guess: &Point, step: f64) -> Coded<u32> {
        let counts: [i64; 3] =
            std::array::from_fn(|axis| nearest((self.truth[index][axis] - guess[axis]) / step));
        let bits = |half: u32| {
            let each =
                counts[..self.axes].iter().map(|&count| BitWriter::signed_bits(count, 2 * half));
            each.sum::<u32>() + 2 * (half + 2).ilog2()
        };
        let half = (0..8).min_by_key(|&half| bits(half)).unwrap_or(0);
        self.out.unsigned(half.into(), 1);
        Ok(2 * half)
    }

    #[inline]
    fn correction(&mut self, target: Target, guess: f64, step: f64, order: u32) -> Coded<i64> {
        let truth = match target {
            Target::Point { channel, index } => self.truth[index][channel],
            Target::Knot { axis, offset } => self.forecast.after(offset).to_array()[axis],
        };
        let count = nearest((truth - guess) / step);
        self.out.signed(count, order);
        Ok(count)
    }

    fn bend(
        &mut self,
        channel: usize,
        from: usize,
        path: &[Point],
        step: f64,
        order: u32,
    ) -> Coded<Option<i64>> {
        let weight = if channel < 3 { 1.0 } else { self.angle_importance };
        let misses = path.iter().zip(&self.truth[from..]).map(|(a, b)| b[channel] - a[channel]);
        self.misses.clear();
        self.misses.extend(misses.map(|miss| miss / step));
        let importance = &self.importance[from..from + path.len()];
        let (_, count) = Interval::new(self.misses, importance, weight).best_bend(order);
        if path.len() > 3 {
            self.out.flag(count.is_some());
        }
        count.into_iter().for_each(|count| self.out.signed(count, order));
        Ok(count)
    }
}
