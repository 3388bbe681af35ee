//! How a segment is coded. The owner and the receiver walk the same steps, the one writing each
//! number and the other reading it, so they end with the same segment.
//!
//! A segment starts as a guess: the forecast of the segment that it is chained to, or zero. Each
//! number then corrects one point, and the points around it in proportion.

use std::sync::Arc;

use super::resolution::{Coded, Resolution};
use super::segment::{KnotLayout, MAX_KNOTS, Point, Segment, position_of};
use crate::motion::wire::nearest;
use crate::motion::{Layout, Sending, Vec3};

/// The most ticks that a segment goes back.
pub(super) const MAX_REACH: usize = 250;

/// The furthest that a knot lies ahead, in ticks.
const FURTHEST_KNOT: f64 = 64.0;

/// What both ends know about the coding of segments.
#[derive(Clone, Debug)]
pub(in crate::motion) struct SegmentFormat {
    pub shape: KnotLayout,
    /// How many ticks back the receiver can still be playing when a packet arrives.
    pub reach: usize,
    /// For how many ticks after a key segments may be chained; 0 if they never are.
    pub chain: i64,
    pub axes: usize,
    /// The step of each channel of a point; 0 for one that is not sent.
    pub steps: Point,
    /// Whether each segment has a [`Resolution`] of its own.
    pub has_resolution: bool,
    /// The step of the velocities between knots, per tick. With none, the first knot is placed as
    /// finely as a point is.
    knot_step: Option<f64>,
}

/// The writer or the reader of a segment's numbers.
pub(super) trait Coder {
    /// How finely the segment is coded.
    fn resolution(&mut self, has_knots: bool) -> Coded<Resolution>;

    /// The whole position of the newest point, in steps.
    fn anchor(&mut self, counts: &mut [i64], step: f64) -> Coded<()>;

    /// The Exp-Golomb order that suits the corrections to the position of point `index`.
    fn order(&mut self, index: usize, guess: &Point, step: f64) -> Coded<u32>;

    /// The steps from `guess` to the truth at `target`.
    fn correction(&mut self, target: Target, guess: f64, step: f64, order: u32) -> Coded<i64>;

    /// The steps by which the middle of `path`, which starts at `from`, is corrected. It is `None`
    /// if the points between its ends are left as they are, which only a path of four or more can say.
    fn bend(
        &mut self,
        channel: usize,
        from: usize,
        path: &[Point],
        step: f64,
        order: u32,
    ) -> Coded<Option<i64>>;
}

/// The point or the knot that a number corrects.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Point { channel: usize, index: usize },
    Knot { axis: usize, offset: f64 },
}

/// Which ticks a segment covers, and what it is coded against.
#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    pub last: i64,
    /// The ticks from its first point to its last.
    pub span: usize,
    pub epoch: u8,
    pub base: Option<&'a Segment>,
    /// False for a segment that a teleport ends.
    pub has_forecast: bool,
}

impl SegmentFormat {
    /// For a receiver that plays `behind` seconds behind, and chains of up to `chain` seconds.
    pub fn new(
        mut shape: KnotLayout,
        behind: f64,
        chain: f64,
        send: &Sending,
        layout: &Layout,
    ) -> SegmentFormat {
        let (rate, step) = (layout.rate(), send.step(layout));
        shape.knots = shape.knots.min(MAX_KNOTS);
        while shape.offset(shape.knots) > FURTHEST_KNOT {
            shape.knots -= 1;
        }
        let sent = |is_sent: bool, step: f64| if is_sent { step } else { 0.0 };
        let has_resolution = send.precision.is_none();
        let angle = send.angle_precision;
        SegmentFormat {
            shape,
            reach: ((behind * rate - 1e-6).ceil().max(0.0) as usize).min(MAX_REACH),
            chain: (chain * rate) as i64,
            axes: layout.axes(),
            steps: [
                step,
                step,
                sent(layout.three_d, step),
                sent(layout.facing, angle),
                sent(layout.head, angle),
            ],
            has_resolution,
            knot_step: (!has_resolution || send.velocity_precision.is_some())
                .then(|| send.velocity_step(layout) / rate),
        }
    }

    /// The format of one segment that has this `resolution`.
    pub(super) fn at(&self, resolution: Resolution) -> SegmentFormat {
        let mut format = self.clone();
        format.steps[..3].iter_mut().for_each(|step| *step *= resolution.step_factor());
        format.shape = resolution.knots(self.shape);
        format
    }

    /// The extent of a segment that ends on `last` and is chained to `base`.
    pub(super) fn chained<'a>(&self, last: i64, base: &'a Segment) -> Extent<'a> {
        let span = ((last - base.last) as usize).min(self.reach);
        Extent { last, span, epoch: base.epoch, base: Some(base), has_forecast: true }
    }

    /// Writes or reads a segment.
    pub(super) fn code(&self, extent: Extent<'_>, coder: &mut impl Coder) -> Coded<Arc<Segment>> {
        if self.has_resolution {
            let resolution = coder.resolution(extent.has_forecast && self.shape.knots > 0)?;
            self.at(resolution).code_numbers(extent, coder)
        } else {
            self.code_numbers(extent, coder)
        }
    }

    fn code_numbers(&self, extent: Extent<'_>, coder: &mut impl Coder) -> Coded<Arc<Segment>> {
        let Extent { last, span, base, .. } = extent;
        let guess = |tick| base.map_or([0.0; 5], |base| base.point(tick));
        let mut points: Vec<Point> = (last - span as i64..=last).map(guess).collect();
        let order = match base {
            Some(_) => coder.order(span, &points[span], self.steps[0])?,
            None => self.code_anchor(&mut points, coder)?,
        };
        for channel in (0..5).filter(|&channel| self.steps[channel] > 0.0) {
            let order = if channel < 3 { order } else { 1 };
            let mut path =
                Channel { channel, step: self.steps[channel], points: &mut points, coder };
            path.code(extent, order)?;
        }

        let now = position_of(&points[span]);
        let trend = match span {
            0 if base.is_none() => Vec3::ZERO,
            0 => position_of(&guess(last)).lerp(now, 0.25) - position_of(&guess(last - 1)),
            _ => now - position_of(&points[span - 1]),
        };
        let mut knots = [Vec3::ZERO; MAX_KNOTS];
        let knots = &mut knots[..if extent.has_forecast { self.shape.knots } else { 0 }];
        self.code_knots(knots, (now, trend), span == 0 && base.is_none(), coder)?;
        Ok(Segment::new((last, extent.epoch), points, self.shape, knots, trend))
    }

    /// Sets every point to the newest, and returns the order for the oldest.
    fn code_anchor(&self, points: &mut [Point], coder: &mut impl Coder) -> Coded<u32> {
        let mut counts = [0; 5];
        coder.anchor(&mut counts[..self.axes], self.steps[0])?;
        for channel in (3..5).filter(|&channel| self.steps[channel] > 0.0) {
            let target = Target::Point { channel, index: points.len() - 1 };
            counts[channel] = coder.correction(target, 0.0, self.steps[channel], 7)?;
        }
        points.fill(std::array::from_fn(|channel| counts[channel] as f64 * self.steps[channel]));
        if points.len() > 1 { coder.order(0, &points[0], self.steps[0]) } else { Ok(0) }
    }

    /// Codes the velocity from each knot to the next, in whole steps, against the one before. An
    /// entity at rest is then exactly at rest.
    fn code_knots(
        &self,
        knots: &mut [Vec3],
        (now, trend): (Vec3, Vec3),
        has_no_trend: bool,
        coder: &mut impl Coder,
    ) -> Coded<()> {
        let knot_step = self.knot_step.unwrap_or(self.steps[0] / self.shape.spacing);
        let mut orders = [if has_no_trend { 3 } else { 1 }; 3];
        let mut velocity = trend.to_array().map(|speed| nearest(speed / knot_step) as f64);
        let mut moved = [0.0; 3];
        for (index, knot) in knots.iter_mut().enumerate() {
            let offset = self.shape.offset(index + 1);
            let step = knot_step * (offset - self.shape.offset(index));
            for axis in 0..self.axes {
                let (target, guess) =
                    (Target::Knot { axis, offset }, moved[axis] + velocity[axis] * step);
                let count = coder.correction(target, guess, step, orders[axis])?;
                velocity[axis] += count as f64;
                moved[axis] += velocity[axis] * step;
                orders[axis] = order_after(count, if has_no_trend && index == 0 { 3 } else { 1 });
            }
            *knot = now + moved.into();
        }
        Ok(())
    }
}

/// The order for a number that tends to be `smaller` bits shorter than `count`.
pub(super) fn order_after(count: i64, smaller: u32) -> u32 {
    (64 - count.unsigned_abs().leading_zeros()).saturating_sub(smaller)
}

/// One channel of a segment's points, while it is being coded.
struct Channel<'a, S> {
    channel: usize,
    step: f64,
    points: &'a mut [Point],
    coder: &'a mut S,
}

impl<S: Coder> Channel<'_, S> {
    /// Corrects whichever ends are not yet known, and then what lies between.
    fn code(&mut self, Extent { last, span, base, .. }: Extent<'_>, order: u32) -> Coded<()> {
        let (all, width) = ((0, span), span as f64);
        let falling = |index: usize| (span - index) as f64 / width;
        let count = match base {
            None if span == 0 => return Ok(()),
            None => self.correct(0, order, falling)?,
            Some(_) if span == 0 => return self.correct(0, order, |_| 1.0).map(drop),
            Some(base) => {
                let count = self.correct(span, order, |index| index as f64 / width)?;
                if last - span as i64 > base.last {
                    self.correct(0, order_after(count, 3), falling)?;
                }
                count
            }
        };
        self.refine(all, order_after(count, 2))
    }

    /// Bends the points between two known ones through their middle, and so on in each half.
    fn refine(&mut self, (from, to): (usize, usize), order: u32) -> Coded<()> {
        if to - from < 2 {
            return Ok(());
        }
        let path = &self.points[from..=to];
        let Some(count) = self.coder.bend(self.channel, from, path, self.step, order)? else {
            return Ok(());
        };
        let middle = (from + to) / 2;
        let height = ((middle - from) * (to - middle)) as f64;
        let parabola = |index: usize| ((index - from) * (to - index)) as f64 / height;
        self.add(count, (from, to), parabola);
        self.refine((from, middle), order_after(count, 2))?;
        self.refine((middle, to), order_after(count, 2))
    }

    /// Codes the correction of point `index`, and adds each point's `share` of it.
    #[inline]
    fn correct(&mut self, index: usize, order: u32, share: impl Fn(usize) -> f64) -> Coded<i64> {
        let (channel, guess) = (self.channel, self.points[index][self.channel]);
        let count =
            self.coder.correction(Target::Point { channel, index }, guess, self.step, order)?;
        self.add(count, (0, self.points.len() - 1), share);
        Ok(count)
    }

    #[inline]
    fn add(&mut self, count: i64, (from, to): (usize, usize), share: impl Fn(usize) -> f64) {
        if count != 0 {
            for (index, point) in (from..).zip(&mut self.points[from..=to]) {
                point[self.channel] += count as f64 * self.step * share(index);
            }
        }
    }
}
