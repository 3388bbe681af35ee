//! Avatars or bots where one peer shows them, sorted so that the near ones are found quickly.

use super::arena::{Grid, Rect};
use crate::motion::Vec3;

/// Numbered round bodies on one frame.
#[derive(Default)]
pub(super) struct SpatialIndex {
    /// By number: its middle and its radius.
    bodies: Vec<Option<(Vec3, f64)>>,
    grid: Grid,
    is_fresh: bool,
}

impl SpatialIndex {
    /// Notes that the bodies have moved.
    pub fn expire(&mut self) {
        self.is_fresh = false;
    }

    /// Takes `bodies`, unless it has already on this frame.
    pub fn refresh(&mut self, bodies: impl Iterator<Item = Option<(Vec3, f64)>>) -> &SpatialIndex {
        if !std::mem::replace(&mut self.is_fresh, true) {
            self.bodies.clear();
            self.bodies.extend(bodies);
            let rect = |(index, body): (usize, &Option<(Vec3, f64)>)| {
                body.map(|(middle, radius)| (index, Rect::around(middle, radius)))
            };
            self.grid.fill(self.bodies.iter().enumerate().filter_map(rect));
        }
        self
    }

    pub fn position(&self, index: usize) -> Option<Vec3> {
        self.bodies.get(index)?.map(|(middle, _)| middle)
    }

    /// The nearest within `limit` that `is_wanted`, and its distance.
    pub fn nearest(
        &self,
        to: Vec3,
        limit: f64,
        is_wanted: impl Fn(usize, Vec3) -> bool,
    ) -> Option<(usize, f64)> {
        self.grid
            .nearest(to, limit, |index| self.position(index).filter(|&at| is_wanted(index, at)))
    }

    /// Those whose middles are within `radius`, in order.
    pub fn within(&self, center: Vec3, radius: f64) -> Vec<(usize, Vec3)> {
        let near = self.grid.near(Rect::around(center, radius));
        let mut found: Vec<(usize, Vec3)> = near
            .filter_map(|index| Some((index, self.position(index)?)))
            .filter(|&(_, at)| (at - center).length() <= radius)
            .collect();
        found.sort_unstable_by_key(|&(index, _)| index);
        found.dedup();
        found
    }

    /// The first that the line from `from` to `to` passes through.
    pub fn first_on(&self, from: Vec3, to: Vec3) -> Option<usize> {
        let line = to - from;
        let meeting = |index: usize| {
            let (middle, radius) = self.bodies[index]?;
            let share = ((middle - from).dot(line) / line.squared().max(1e-18)).clamp(0.0, 1.0);
            ((from.lerp(to, share) - middle).length() <= radius).then_some((index, share))
        };
        let met = self.grid.near(Rect::between(from, to)).filter_map(meeting);
        met.min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0))).map(|(index, _)| index)
    }
}
