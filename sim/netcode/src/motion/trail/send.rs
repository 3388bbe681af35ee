//! The owner's side of `trail`: when a piece is needed, and the choices in writing it.

use std::collections::VecDeque;
use std::sync::Arc;

use super::code::{Outline, PieceFormat, Place, Side};
use super::grain::{Grader, Grain};
use super::piece::{Piece, Point, point_of, position_of};
use super::{Forecast, Forecaster, Trail};
use crate::motion::receive::Reckoning;
use crate::motion::strategies::{Heartbeat, Plan};
use crate::motion::wire::{EPOCH_BITS, nearest};
use crate::motion::{BitWriter, Malformed, Policy, Sample, turn};

/// How far ahead the error of an outage is judged, in seconds.
const OUTAGE: f64 = 0.1;

/// Losses come in bursts: after one, this is taken as the chance of another.
const BURST: f64 = 0.5;

/// A receiver that is off by this many thresholds has been kept waiting by the budget.
const OVERDUE: f64 = 10.0;

/// Sends a piece when the receiver is about to play a tick that it has wrong.
pub(super) struct JustInTime {
    format: PieceFormat,
    forecaster: Box<dyn Forecaster>,
    /// How the path is carried on, if another strategy shows it and so ignores the forecast.
    reckoning: Option<Reckoning>,
    heartbeat: Heartbeat,
    /// How many ticks back the receiver will be playing when the packet after this one would come.
    slack: f64,
    hedge: f64,
    loss: f64,
    repeats: usize,
    /// One over the threshold of each channel; 0 for one that is not sent.
    weights: Point,
    /// The urgency that rounding alone can cause.
    noise: f64,
    /// The most that this can be: what the layout's or the settings' own precision causes.
    most_noise: f64,
    /// If pieces have a grain, and the bar that the last packet passed.
    grader: Option<Grader>,
    bar: f64,
    tick: i64,
    /// The truth on the last few ticks, newest first, and its epoch.
    history: VecDeque<(Point, u8)>,
    /// The last few pieces, newest first.
    sent: VecDeque<Arc<Piece>>,
    /// Until this tick, pieces may be chained.
    chained_until: i64,
    /// The ticks of the piece being written, and how much an error matters on each.
    truth: Vec<Point>,
    worth: Vec<f64>,
}

impl JustInTime {
    pub fn new(trail: &Trail, plan: Plan<'_>, forecaster: Box<dyn Forecaster>) -> JustInTime {
        let (format, layout) = (PieceFormat::new(trail, plan), plan.layout);
        let distance = trail.distance.unwrap_or(layout.distance(0.001));
        let (step, angle_step) = (format.steps[0], plan.strategy.send.angle_precision);
        // An angle's step counts for no more than a position's, and a grain's is often finer.
        let degree =
            layout.degree().min(step / angle_step / if format.is_grained { 2.0 } else { 1.0 });
        let weight = |channel: usize| match format.steps[channel] {
            0.0 => 0.0,
            _ if channel < 3 => 1.0 / distance,
            _ => degree / distance,
        };
        let slack = (trail.behind() - trail.margin.as_secs_f64()) * layout.rate();
        let noise = step * step / (distance * distance);
        let bytes_per_tick = plan.strategy.send.budget.map(|budget| budget / layout.rate());
        JustInTime {
            forecaster,
            reckoning: trail.receiver.as_ref().map(|receiver| receiver.recipe().reckoning(plan)),
            heartbeat: Heartbeat::new(trail.heartbeat, layout.rate()),
            slack: slack.min(format.reach as f64),
            hedge: trail.hedge,
            loss: trail.loss,
            repeats: trail.repeats as usize,
            weights: std::array::from_fn(weight),
            noise,
            most_noise: noise,
            grader: format.is_grained.then(|| Grader::new(distance, bytes_per_tick)),
            bar: 1.0,
            tick: 0,
            history: VecDeque::new(),
            sent: VecDeque::new(),
            chained_until: 0,
            truth: Vec::new(),
            worth: Vec::new(),
            format,
        }
    }

    /// The chances that none, one, two and so on of the last packets have been lost, or more.
    fn chances(&self) -> impl Iterator<Item = f64> + use<> {
        [1.0]
            .into_iter()
            .chain(std::iter::successors(Some(self.loss), |chance| Some(chance * BURST)))
    }

    /// How far `piece` is from the truth `back` ticks ago, in thresholds.
    #[inline]
    fn miss(&self, piece: &Piece, back: usize) -> Point {
        let tick = self.tick - back as i64;
        match self.history.get(back) {
            Some((truth, epoch)) if *epoch == piece.epoch && tick > piece.last => {
                let shown = match &self.reckoning {
                    None => piece.point(tick),
                    Some(reckoning) => {
                        let time = tick as f64 / self.format.shape.rate;
                        point_of(&reckoning.pose(&piece.update(piece.last), time))
                    }
                };
                let off =
                    |c: usize| if c < 3 { truth[c] - shown[c] } else { turn(shown[c], truth[c]) };
                std::array::from_fn(|channel| off(channel) * self.weights[channel])
            }
            _ => [0.0; 5],
        }
    }

    /// The squared error of `piece` `back` ticks ago, or the one to come if that is negative.
    #[inline]
    fn error(&self, piece: &Piece, back: f64) -> f64 {
        let whole = back.max(0.0) as usize;
        if self.tick - whole as i64 <= piece.last {
            return 0.0;
        }
        let (newer, older) = (self.miss(piece, whole), self.miss(piece, whole + 1));
        let share = back - whole as f64;
        let miss = newer.iter().zip(older).map(|(newer, older)| newer + (older - newer) * share);
        let squared = miss.map(|miss| miss * miss).sum();
        if squared > self.noise { squared } else { 0.0 }
    }

    /// Codes the ticks of `outline` from the history.
    fn code(&mut self, outline: Outline<'_>, out: &mut BitWriter) -> Option<Arc<Piece>> {
        let newest = (self.tick - outline.last) as usize;
        self.truth.clear();
        self.truth.extend(
            self.history.range(newest..=newest + outline.span).rev().map(|(point, _)| point),
        );
        let guess = outline.base.map_or([0.0; 5], |base| base.point(outline.last));
        for channel in 3..5 {
            let angle = self.truth[outline.span][channel];
            let whole_turns = guess[channel] + turn(guess[channel], angle) - angle;
            self.truth.iter_mut().for_each(|point| point[channel] += whole_turns);
        }
        // A tick that has been sent matters only as much as the chance that it never arrived.
        let first = outline.last - outline.span as i64;
        self.worth.clear();
        self.worth.resize(outline.span + 1, 1.0);
        for (piece, chance) in self.sent.iter().zip(self.chances().skip(1)) {
            let covered = (piece.last + 1 - first).clamp(0, self.worth.len() as i64);
            self.worth[..covered as usize].fill(chance);
        }
        let is_forecast = outline.has_forecast && self.format.shape.knots > 0;
        let mut forecast = is_forecast.then(|| self.forecaster.forecast());
        let (mut grain, mut angle_worth) = (Grain::default(), 1.0);
        if let Some(grader) = &self.grader {
            forecast = forecast.map(|forecast| grader.doubted(forecast));
            grain = grader.grain(&self.format, self.bar, forecast.as_ref());
            let step = grain.applied_to(&self.format).steps[0] * self.weights[0];
            self.noise = self.most_noise.min(step * step);
            angle_worth = self.noise / (step * step);
        }
        let (truth, worth, axes) = (&self.truth[..], &self.worth[..], self.format.axes);
        let forecast = forecast.unwrap_or_default();
        let mut writer = Writer { out, truth, worth, angle_worth, forecast, grain, axes };
        self.format.code(outline, &mut writer).ok()
    }

    /// How far `piece` is from the true position `back` ticks ago, in thresholds.
    fn distance(&self, piece: &Piece, back: usize) -> f64 {
        position_of(&self.miss(piece, back)).length()
    }

    /// How many ticks back a key goes.
    fn key_span(&self) -> usize {
        let covered = self.sent.get(self.repeats).map_or(i64::MIN / 2, |piece| piece.last);
        let span = ((self.tick - covered - 1) as usize).min(self.format.reach);
        let span = span.min(self.history.len() - 1);
        // On a budget so tight that the receiver has long been wrong, the path would mend little.
        // The receiver's own bend towards the new point does as well, for nothing.
        let is_overdue = |newest: &Arc<Piece>| {
            let then = self.distance(newest, span);
            self.tick - newest.last > 2 * self.format.reach as i64
                && then > OVERDUE.max(self.distance(newest, 0) / 3.0)
        };
        if self.format.is_grained && self.sent.front().is_some_and(is_overdue) { 0 } else { span }
    }

    /// Writes pieces that stand alone, back to `oldest` ticks ago: one, and another for each
    /// teleport on the way. Returns the newest.
    fn write_keys(&mut self, oldest: usize, out: &mut BitWriter) -> Option<Arc<Piece>> {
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
            let piece =
                self.code(Outline { last, span, epoch, base: None, has_forecast: back == 0 }, out);
            newest = newest.or(piece);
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
            self.heartbeat.teleport(tick);
            self.chained_until = tick;
        }
        self.history.truncate(if tick == self.tick + 1 { self.format.reach + 1 } else { 0 });
        self.history.push_front((point, epoch));
        self.tick = tick;
    }

    fn urgency(&self, wait: u32) -> f64 {
        let Some(newest) = self.sent.front().filter(|_| !self.heartbeat.is_due(self.tick)) else {
            return f64::INFINITY;
        };
        // The receiver has an older piece only if all the newer ones were lost.
        let pieces = self.sent.iter().zip(self.chances());
        let error = |(piece, chance): (&Arc<Piece>, f64)| {
            chance * self.error(piece, self.slack - f64::from(wait))
        };
        let mut urgency: f64 = pieces.map(error).sum();
        if self.hedge > 0.0 {
            urgency += self.hedge * self.error(newest, -OUTAGE * self.format.shape.rate);
        }
        urgency
    }

    fn write(&mut self, out: &mut BitWriter) {
        let Some(&(now, epoch)) = self.history.front() else { return };
        let newest = self.sent.front().filter(|newest| newest.epoch == epoch);
        let fared = newest.filter(|_| self.grader.is_some()).map(|newest| {
            let horizon = (self.tick - newest.last) as f64 - self.slack;
            let moved = position_of(&now) - position_of(&newest.point(newest.last));
            (horizon, self.distance(newest, 0) / self.weights[0], moved.length())
        });
        if let (Some(grader), Some((horizon, miss, moved))) = (&mut self.grader, fared) {
            grader.note(horizon, miss, moved);
        }
        let is_chained = self.tick < self.chained_until;
        if self.format.chain > 0 {
            out.flag(is_chained);
        }
        let piece = match self.sent.pop_front_if(|_| is_chained) {
            Some(base) => {
                out.unsigned((self.tick - base.last - 1) as u64, 3);
                self.code(self.format.chained(self.tick, &base), out)
            }
            None => {
                // The packet after a teleport's stands alone too, in case that one is lost.
                self.chained_until = self.tick
                    + if self.heartbeat.follows_teleport() { 0 } else { self.format.chain };
                self.write_keys(self.key_span(), out)
            }
        };
        self.heartbeat.sent(self.tick);
        self.sent.truncate(self.repeats);
        piece.into_iter().for_each(|piece| self.sent.push_front(piece));
    }

    fn note_bar(&mut self, bar: f64) {
        self.bar = bar;
    }

    fn start_afresh(&mut self) {
        self.sent.clear();
        self.chained_until = self.tick;
    }
}

/// The side that knows the truth.
struct Writer<'a> {
    out: &'a mut BitWriter,
    truth: &'a [Point],
    worth: &'a [f64],
    /// What a squared step of an angle is worth, beside one of a position.
    angle_worth: f64,
    forecast: Forecast,
    grain: Grain,
    axes: usize,
}

impl Side for Writer<'_> {
    fn grain(&mut self, has_knots: bool) -> Result<Grain, Malformed> {
        self.grain.write(has_knots, self.out);
        Ok(self.grain)
    }

    fn anchor(&mut self, counts: &mut [i64], step: f64) -> Result<(), Malformed> {
        for (count, truth) in counts.iter_mut().zip(self.truth[self.truth.len() - 1]) {
            *count = nearest(truth / step);
        }
        self.out.vector(counts, 4);
        Ok(())
    }

    fn order(&mut self, index: usize, guess: &Point, step: f64) -> Result<u32, Malformed> {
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
    fn correction(
        &mut self,
        place: Place,
        guess: f64,
        step: f64,
        order: u32,
    ) -> Result<i64, Malformed> {
        let truth = match place {
            Place::Point { channel, index } => self.truth[index][channel],
            Place::Knot { axis, offset } => self.forecast.after(offset).to_array()[axis],
        };
        let count = nearest((truth - guess) / step);
        self.out.signed(count, order);
        Ok(count)
    }

    fn splits(
        &mut self,
        channel: usize,
        from: usize,
        guesses: &[Point],
        step: f64,
    ) -> Result<bool, Malformed> {
        let misses = guesses
            .iter()
            .zip(&self.truth[from..])
            .map(|(guess, truth)| guess[channel] - truth[channel]);
        let worth = &self.worth[from..from + guesses.len()];
        let squared: f64 = misses.zip(worth).map(|(miss, worth)| miss * miss * worth).sum();
        let squared = if channel < 3 { squared } else { squared * self.angle_worth };
        // Rounding leaves a twelfth of a squared step at each point whatever is sent.
        let splits = squared > (0.8 + worth.iter().sum::<f64>() / 12.0) * step * step;
        self.out.flag(splits);
        Ok(splits)
    }
}
