//! The flat, unbounded ground that bots fight on: obstacles, paths and cover points.

mod grid;
mod route;

pub(super) use grid::Grid;
pub use grid::Rect;

use super::{CoverId, PathId};
use crate::motion::Vec3;

/// Obstacles, which stop bots and shots, and the paths and cover points between them.
#[derive(Clone, Debug)]
pub struct Arena {
    obstacles: Vec<Rect>,
    obstacle_grid: Grid,
    clearance: f64,
    paths: Vec<Path>,
    /// The points of all the paths.
    waypoints: Vec<(PathId, Vec3)>,
    waypoint_grid: Grid,
    cover: Vec<Vec3>,
    cover_grid: Grid,
}

/// A line for bots to walk along.
#[derive(Clone, Debug)]
pub struct Path {
    /// Its points. There is a clear line from each to the next.
    pub points: Vec<Vec3>,
    /// Whether it goes on from its last point to its first.
    pub is_closed: bool,
}

impl Arena {
    /// An arena with nothing but obstacles. Routes turn `clearance` away from their corners.
    pub fn new(obstacles: Vec<Rect>, clearance: f64) -> Arena {
        Arena {
            obstacle_grid: Grid::of(obstacles.iter().copied().enumerate()),
            obstacles,
            clearance,
            paths: Vec::new(),
            waypoints: Vec::new(),
            waypoint_grid: Grid::default(),
            cover: Vec::new(),
            cover_grid: Grid::default(),
        }
    }

    /// The same, with paths, none of them empty, and cover points.
    pub(super) fn furnished(self, paths: Vec<Path>, cover: Vec<Vec3>) -> Arena {
        let ids = (0..).map(PathId);
        let waypoints: Vec<(PathId, Vec3)> = (ids.zip(&paths))
            .flat_map(|(id, path)| path.points.iter().map(move |&point| (id, point)))
            .collect();
        let dot = |&point: &Vec3| Rect::around(point, 0.0);
        let waypoint_grid = Grid::of(waypoints.iter().map(|(_, point)| dot(point)).enumerate());
        let cover_grid = Grid::of(cover.iter().map(dot).enumerate());
        Arena { paths, waypoints, waypoint_grid, cover, cover_grid, ..self }
    }

    /// The obstacles.
    pub fn obstacles(&self) -> &[Rect] {
        &self.obstacles
    }

    /// The paths, by [`PathId`].
    pub fn paths(&self) -> &[Path] {
        &self.paths
    }

    /// The cover points, by [`CoverId`].
    pub fn cover(&self) -> &[Vec3] {
        &self.cover
    }

    /// The obstacle that `point` is in.
    pub fn obstacle_at(&self, point: Vec3) -> Option<&Rect> {
        self.blockers(point, point).next().map(|(index, _)| &self.obstacles[index])
    }

    /// Whether no obstacle is between two points.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.blockers(from, to).next().is_none()
    }

    /// How far something that flies from `from` to `to` gets.
    pub fn stop(&self, from: Vec3, to: Vec3) -> Vec3 {
        from.lerp(to, self.blockers(from, to).map(|(_, share)| share).fold(1.0, f64::min))
    }

    /// `point` or, if that is in an obstacle, the nearest place beside it that is free.
    pub fn beside(&self, point: Vec3) -> Vec3 {
        let Some(obstacle) = self.obstacle_at(point) else { return point };
        let Rect { min, max } = obstacle.grown(self.clearance);
        let ways_out = [(min.x, point.y), (max.x, point.y), (point.x, min.y), (point.x, max.y)];
        (ways_out.into_iter().map(|(x, y)| Vec3::flat(x, y)))
            .filter(|&way_out| self.obstacle_at(way_out).is_none())
            .min_by(|&a, &b| (a - point).squared().total_cmp(&(b - point).squared()))
            .unwrap_or(point)
    }

    /// The nearest cover point within `limit` that `is_wanted`.
    pub fn nearest_cover(
        &self,
        to: Vec3,
        limit: f64,
        is_wanted: impl Fn(Vec3) -> bool,
    ) -> Option<CoverId> {
        let place = |index: usize| Some(self.cover[index]).filter(|&point| is_wanted(point));
        self.cover_grid.nearest(to, limit, place).map(|(index, _)| CoverId(index as u16))
    }

    /// The path with the nearest point within `limit`.
    pub fn nearest_path(&self, to: Vec3, limit: f64) -> Option<PathId> {
        let nearest = self.waypoint_grid.nearest(to, limit, |index| Some(self.waypoints[index].1));
        nearest.map(|(index, _)| self.waypoints[index].0)
    }

    /// Each obstacle on a line, with the share of the way at which the line meets it.
    #[inline]
    fn blockers(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = (usize, f64)> {
        let near = self.obstacle_grid.near(Rect::between(from, to));
        near.filter_map(move |index| Some((index, self.obstacles[index].entry(from, to)?)))
    }
}

impl Path {
    /// The points that a bot at `from` visits: from the nearest, once round a closed path, or to
    /// the end of an open one. From that end it walks the path backwards.
    pub fn walk(&self, from: Vec3) -> impl Iterator<Item = Vec3> {
        let (first, count) = (self.nearest(from), self.points.len());
        let (steps, stride) = match self.is_closed {
            true => (count + 1, 1),
            false if first + 1 == count => (count, count - 1),
            false => (count - first, 1),
        };
        (0..steps).map(move |step| self.points[(first + step * stride) % count])
    }

    fn nearest(&self, to: Vec3) -> usize {
        let distance = |&index: &usize| (self.points[index] - to).squared();
        (0..self.points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }
}

/// The vector of length 1 at `angle` degrees from the `x` axis.
pub(super) fn direction(angle: f64) -> Vec3 {
    let (sin, cos) = libm::sincos(angle.to_radians());
    Vec3::flat(cos, sin)
}

/// The point `distance` from `from` on the way to `to`, or `from` if they are the same.
pub(super) fn towards(from: Vec3, to: Vec3, distance: f64) -> Vec3 {
    let whole = (to - from).length();
    if whole > 0.0 { from.lerp(to, distance / whole) } else { from }
}
