//! A segment of path: a point for each past tick, then a curve through the knots of a forecast.

use std::sync::Arc;

use crate::motion::pose::{cubic, wrap};
use crate::motion::{Pose, Update, Vec3};

/// The most knots in a forecast.
pub(super) const MAX_KNOTS: usize = 6;

/// `x`, `y`, `z`, facing and head angle. Angles are not wrapped, so that they run smoothly.
pub(super) type Point = [f64; 5];

pub(super) fn point_of(pose: &Pose) -> Point {
    [pose.position.x, pose.position.y, pose.position.z, pose.facing, pose.head]
}

#[inline]
pub(super) fn position_of(point: &Point) -> Vec3 {
    Vec3::new(point[0], point[1], point[2])
}

#[inline]
pub(super) fn pose_of(point: &Point) -> Pose {
    Pose { position: position_of(point), facing: wrap(point[3]), head: wrap(point[4]) }
}

/// Where a forecast's knots lie, and how it goes on after them. Times are in ticks.
#[derive(Clone, Copy, Debug)]
pub(in crate::motion) struct KnotLayout {
    pub rate: f64,
    pub knots: usize,
    pub spacing: f64,
    pub extrapolate: f64,
    pub drag: f64,
}

impl KnotLayout {
    /// How far ahead knot `index` lies. Knot 0 is the present.
    #[inline]
    pub fn offset(&self, index: usize) -> f64 {
        self.spacing * f64::from(1u32 << index >> 1)
    }
}

/// One entity's path around the tick on which a `trail` packet was sent.
#[derive(Clone, Debug)]
pub struct Segment {
    pub(super) last: i64,
    pub(super) epoch: u8,
    /// One for each tick up to `last`. There is at least one.
    pub(super) points: Vec<Point>,
    shape: KnotLayout,
    /// Each knot's position, and its velocity per tick.
    knots: [(Vec3, Vec3); MAX_KNOTS + 1],
}

impl Segment {
    /// A segment whose forecast goes through `ahead`, or on at `trend` per tick if that is empty.
    #[inline]
    pub(super) fn new(
        (last, epoch): (i64, u8),
        points: Vec<Point>,
        shape: KnotLayout,
        ahead: &[Vec3],
        trend: Vec3,
    ) -> Arc<Segment> {
        let shape = KnotLayout { knots: ahead.len(), ..shape };
        let mut knots = [(position_of(&points[points.len() - 1]), trend); MAX_KNOTS + 1];
        for (knot, &position) in knots[1..].iter_mut().zip(ahead) {
            knot.0 = position;
        }
        for index in 0..=ahead.len() {
            knots[index].1 = slope(&shape, &knots, index).unwrap_or(trend);
        }
        Arc::new(Segment { last, epoch, points, shape, knots })
    }

    /// The tick of its oldest point.
    #[inline]
    pub fn first(&self) -> i64 {
        self.last + 1 - self.points.len() as i64
    }

    /// The tick of its newest point, after which it is a forecast.
    pub fn last(&self) -> i64 {
        self.last
    }

    /// The pose on `tick`.
    pub fn pose(&self, tick: i64) -> Pose {
        pose_of(&self.point(tick))
    }

    /// An update for each of its points, oldest first.
    pub fn updates(&self) -> impl Iterator<Item = Update> {
        (self.first()..=self.last).map(|tick| self.update(tick))
    }

    pub(super) fn update(&self, tick: i64) -> Update {
        let before = (tick - 1).max(self.first());
        let moved = position_of(&self.point(tick + 1)) - position_of(&self.point(before));
        Update {
            time: tick as f64 / self.shape.rate,
            pose: self.pose(tick),
            velocity: moved * (self.shape.rate / (tick + 1 - before) as f64),
            acceleration: Vec3::ZERO,
            epoch: self.epoch,
        }
    }

    #[inline]
    pub(super) fn point(&self, tick: i64) -> Point {
        let newest = self.points.len() - 1;
        if tick <= self.last {
            return self.points[newest.saturating_sub((self.last - tick) as usize)];
        }
        let Vec3 { x, y, z } = self.forecast((tick - self.last) as f64);
        [x, y, z, self.points[newest][3], self.points[newest][4]]
    }

    /// Its forecast for `tick`, bent so as to run smoothly into `next`, which starts later.
    pub(super) fn bridge(&self, next: &Segment, tick: i64) -> Point {
        let (end, ticks) = (next.first(), (next.first() - self.last) as f64);
        let share = (tick - self.last) as f64 / ticks;
        let miss = |tick| position_of(&next.point(tick)) - position_of(&self.point(tick));
        let (off, widening) = (miss(end), (miss(end + 1) - miss(end)) * ticks);
        let bend = (off * (3.0 - 2.0 * share) + widening * (share - 1.0)) * (share * share);
        let pose = self.pose(tick);
        point_of(&Pose { position: pose.position + bend, ..pose.lerp(&next.pose(end), share) })
    }

    #[inline]
    fn forecast(&self, ahead: f64) -> Vec3 {
        let shape = &self.shape;
        let Some(next) = (1..=shape.knots).find(|&knot| ahead <= shape.offset(knot)) else {
            let (position, velocity) = self.knots[shape.knots];
            let beyond = (ahead - shape.offset(shape.knots)).min(shape.extrapolate);
            return position + velocity * (beyond / (1.0 + shape.drag * beyond));
        };
        let ((from, leaving), (to, arriving)) = (self.knots[next - 1], self.knots[next]);
        let ticks = shape.offset(next) - shape.offset(next - 1);
        let share = (ahead - shape.offset(next - 1)) / ticks;
        cubic((from, leaving * ticks), (to, arriving * ticks), share)
    }
}

/// The slope at knot `index` of the parabola through the three nearest, or of the line through two.
fn slope(shape: &KnotLayout, knots: &[(Vec3, Vec3)], index: usize) -> Option<Vec3> {
    let chord = |from: usize| {
        (knots[from + 1].0 - knots[from].0) * (1.0 / (shape.offset(from + 1) - shape.offset(from)))
    };
    if shape.knots < 2 {
        return (shape.knots == 1).then(|| chord(0));
    }
    let start = index.saturating_sub(1).min(shape.knots - 2);
    let [a, b, c] = [0, 1, 2].map(|i| shape.offset(start + i));
    Some(chord(start).lerp(chord(start + 1), (2.0 * shape.offset(index) - a - b) / (c - a)))
}
