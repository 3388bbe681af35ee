//! How a piece is coded. The owner and the receiver walk the same steps, the one writing each
//! number and the other reading it, so they end with the same piece.
//!
//! A piece starts as a guess: the forecast of the piece that it is chained to, or zero. Each
//! number then corrects one point, and the points around it in proportion.

use std::sync::Arc;

use super::Trail;
use super::grain::Grain;
use super::piece::{MAX_KNOTS, Piece, Point, Shape, position_of};
use crate::motion::strategies::Plan;
use crate::motion::wire::nearest;
use crate::motion::{Layout, Malformed, Smoothing, Strategy, Vec3};

/// The most ticks that a piece goes back.
pub(super) const MAX_REACH: usize = 250;

/// The furthest that a knot lies ahead, in ticks.
const FURTHEST_KNOT: f64 = 64.0;

/// What both ends know about the coding of pieces.
#[derive(Clone, Debug)]
pub(in crate::motion) struct PieceFormat {
    pub shape: Shape,
    /// How many ticks back the receiver can still be playing when a packet arrives.
    pub reach: usize,
    /// For how many ticks after a key pieces may be chained; 0 if they never are.
    pub chain: i64,
    pub axes: usize,
    /// The step of each channel of a point; 0 for one that is not sent.
    pub steps: Point,
    /// Whether each piece has a [`Grain`] of its own.
    pub is_grained: bool,
    /// The step of the velocities between knots, per tick. With none, the first knot is placed as
    /// finely as a point is.
    knot_step: Option<f64>,
}

/// One end of the wire.
pub(super) trait Side {
    /// How finely the piece is coded.
    fn grain(&mut self, has_knots: bool) -> Result<Grain, Malformed>;

    /// The whole position of the newest point, in steps.
    fn anchor(&mut self, counts: &mut [i64], step: f64) -> Result<(), Malformed>;

    /// The Exp-Golomb order that suits the corrections to the position of point `index`.
    fn order(&mut self, index: usize, guess: &Point, step: f64) -> Result<u32, Malformed>;

    /// The steps from `guess` to the truth at `place`.
    fn correction(
        &mut self,
        place: Place,
        guess: f64,
        step: f64,
        order: u32,
    ) -> Result<i64, Malformed>;

    /// Whether the points between the ends of `guesses`, which start at `from`, need correcting.
    fn splits(
        &mut self,
        channel: usize,
        from: usize,
        guesses: &[Point],
        step: f64,
    ) -> Result<bool, Malformed>;
}

/// A number of the path.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Point { channel: usize, index: usize },
    Knot { axis: usize, offset: f64 },
}

/// Which ticks a piece covers, and what it is coded against.
#[derive(Clone, Copy)]
pub(super) struct Outline<'a> {
    pub last: i64,
    /// The ticks from its first point to its last.
    pub span: usize,
    pub epoch: u8,
    pub base: Option<&'a Piece>,
    /// False for a piece that a teleport ends.
    pub has_forecast: bool,
}

impl PieceFormat {
    /// The format of `strategy`, if it is `trail`.
    pub fn of(strategy: &Strategy, layout: &Layout) -> Option<PieceFormat> {
        let Smoothing::Trail(trail) = &strategy.smoothing else { return None };
        Some(PieceFormat::new(trail, Plan { strategy, layout }))
    }

    pub(super) fn new(trail: &Trail, Plan { strategy, layout }: Plan<'_>) -> PieceFormat {
        let (rate, step) = (layout.rate(), strategy.precision(layout));
        let mut shape = Shape {
            rate,
            knots: (trail.knots as usize).min(MAX_KNOTS),
            spacing: f64::from(trail.spacing.max(1)),
            extrapolate: trail.extrapolate.as_secs_f64() * rate,
            drag: trail.drag / rate,
        };
        while shape.offset(shape.knots) > FURTHEST_KNOT {
            shape.knots -= 1;
        }
        let sent = |is_sent: bool, step: f64| if is_sent { step } else { 0.0 };
        let is_grained = strategy.send.precision.is_none();
        let angle = strategy.send.angle_precision;
        PieceFormat {
            shape,
            reach: ((trail.behind() * rate - 1e-6).ceil().max(0.0) as usize).min(MAX_REACH),
            chain: if trail.repeats == 0 { (trail.chain.as_secs_f64() * rate) as i64 } else { 0 },
            axes: layout.axes(),
            steps: [
                step,
                step,
                sent(layout.three_d, step),
                sent(layout.facing, angle),
                sent(layout.head, angle),
            ],
            is_grained,
            knot_step: (!is_grained || strategy.send.velocity_precision.is_some())
                .then(|| strategy.velocity_precision(layout) / rate),
        }
    }

    /// The outline of a piece that ends on `last` and is chained to `base`.
    pub(super) fn chained<'a>(&self, last: i64, base: &'a Piece) -> Outline<'a> {
        let span = ((last - base.last) as usize).min(self.reach);
        Outline { last, span, epoch: base.epoch, base: Some(base), has_forecast: true }
    }

    /// Writes or reads a piece.
    pub(super) fn code(
        &self,
        outline: Outline<'_>,
        side: &mut impl Side,
    ) -> Result<Arc<Piece>, Malformed> {
        if self.is_grained {
            let grain = side.grain(outline.has_forecast && self.shape.knots > 0)?;
            grain.applied_to(self).code_numbers(outline, side)
        } else {
            self.code_numbers(outline, side)
        }
    }

    fn code_numbers(
        &self,
        outline: Outline<'_>,
        side: &mut impl Side,
    ) -> Result<Arc<Piece>, Malformed> {
        let Outline { last, span, base, .. } = outline;
        let guess = |tick| base.map_or([0.0; 5], |base| base.point(tick));
        let mut points: Vec<Point> = (last - span as i64..=last).map(guess).collect();
        let order = match base {
            Some(_) => side.order(span, &points[span], self.steps[0])?,
            None => self.code_anchor(&mut points, side)?,
        };
        for channel in (0..5).filter(|&channel| self.steps[channel] > 0.0) {
            let order = if channel < 3 { order } else { 1 };
            let mut path =
                Channel { channel, step: self.steps[channel], points: &mut points, side };
            path.code(outline, order)?;
        }

        let now = position_of(&points[span]);
        let trend = match span {
            0 if base.is_none() => Vec3::ZERO,
            0 => position_of(&guess(last)).lerp(now, 0.25) - position_of(&guess(last - 1)),
            _ => now - position_of(&points[span - 1]),
        };
        let mut knots = [Vec3::ZERO; MAX_KNOTS];
        let knots = &mut knots[..if outline.has_forecast { self.shape.knots } else { 0 }];
        self.code_knots(knots, (now, trend), span == 0 && base.is_none(), side)?;
        Ok(Piece::new((last, outline.epoch), points, self.shape, knots, trend))
    }

    /// Sets every point to the newest, and returns the order for the oldest.
    fn code_anchor(&self, points: &mut [Point], side: &mut impl Side) -> Result<u32, Malformed> {
        let mut counts = [0; 5];
        side.anchor(&mut counts[..self.axes], self.steps[0])?;
        for channel in (3..5).filter(|&channel| self.steps[channel] > 0.0) {
            let place = Place::Point { channel, index: points.len() - 1 };
            counts[channel] = side.correction(place, 0.0, self.steps[channel], 7)?;
        }
        points.fill(std::array::from_fn(|channel| counts[channel] as f64 * self.steps[channel]));
        if points.len() > 1 { side.order(0, &points[0], self.steps[0]) } else { Ok(0) }
    }

    /// Codes the velocity from each knot to the next, in whole steps, against the one before. An
    /// entity at rest is then exactly at rest.
    fn code_knots(
        &self,
        knots: &mut [Vec3],
        (now, trend): (Vec3, Vec3),
        is_blind: bool,
        side: &mut impl Side,
    ) -> Result<(), Malformed> {
        let knot_step = self.knot_step.unwrap_or(self.steps[0] / self.shape.spacing);
        let mut orders = [if is_blind { 3 } else { 1 }; 3];
        let mut velocity = trend.to_array().map(|speed| nearest(speed / knot_step) as f64);
        let mut moved = [0.0; 3];
        for (index, knot) in knots.iter_mut().enumerate() {
            let offset = self.shape.offset(index + 1);
            let step = knot_step * (offset - self.shape.offset(index));
            for axis in 0..self.axes {
                let (place, guess) =
                    (Place::Knot { axis, offset }, moved[axis] + velocity[axis] * step);
                let count = side.correction(place, guess, step, orders[axis])?;
                velocity[axis] += count as f64;
                moved[axis] += velocity[axis] * step;
                orders[axis] = order_after(count, if is_blind && index == 0 { 3 } else { 1 });
            }
            *knot = now + moved.into();
        }
        Ok(())
    }
}

/// The order for a number that tends to be `smaller` bits shorter than `count`.
fn order_after(count: i64, smaller: u32) -> u32 {
    (64 - count.unsigned_abs().leading_zeros()).saturating_sub(smaller)
}

/// One channel of a piece's points, while it is being coded.
struct Channel<'a, S> {
    channel: usize,
    step: f64,
    points: &'a mut [Point],
    side: &'a mut S,
}

impl<S: Side> Channel<'_, S> {
    /// Corrects whichever ends are not yet known, and then what lies between.
    fn code(
        &mut self,
        Outline { last, span, base, .. }: Outline<'_>,
        order: u32,
    ) -> Result<(), Malformed> {
        let (all, width) = ((0, span), span as f64);
        let falling = |index: usize| (span - index) as f64 / width;
        let count = match base {
            None if span == 0 => return Ok(()),
            None => self.correct(0, all, order, falling)?,
            Some(_) if span == 0 => return self.correct(0, all, order, |_| 1.0).map(drop),
            Some(base) => {
                let count = self.correct(span, all, order, |index| index as f64 / width)?;
                if last - span as i64 > base.last {
                    self.correct(0, all, order_after(count, 3), falling)?;
                }
                count
            }
        };
        self.refine(all, order_after(count, 2))
    }

    /// Bends the points between two known ones through their middle, and so on in each half.
    fn refine(&mut self, (from, to): (usize, usize), order: u32) -> Result<(), Malformed> {
        let is_split = match to - from {
            0 | 1 => false,
            2 => true,
            _ => self.side.splits(self.channel, from, &self.points[from..=to], self.step)?,
        };
        if !is_split {
            return Ok(());
        }
        let middle = (from + to) / 2;
        let height = ((middle - from) * (to - middle)) as f64;
        let parabola = |index: usize| ((index - from) * (to - index)) as f64 / height;
        let count = self.correct(middle, (from, to), order, parabola)?;
        self.refine((from, middle), order_after(count, 2))?;
        self.refine((middle, to), order_after(count, 2))
    }

    /// Codes the correction of point `index`, and adds each point's `share` of it.
    #[inline]
    fn correct(
        &mut self,
        index: usize,
        (from, to): (usize, usize),
        order: u32,
        share: impl Fn(usize) -> f64,
    ) -> Result<i64, Malformed> {
        let (channel, guess) = (self.channel, self.points[index][self.channel]);
        let count =
            self.side.correction(Place::Point { channel, index }, guess, self.step, order)?;
        if count != 0 {
            for (index, point) in (from..).zip(&mut self.points[from..=to]) {
                point[channel] += count as f64 * self.step * share(index);
            }
        }
        Ok(count)
    }
}
