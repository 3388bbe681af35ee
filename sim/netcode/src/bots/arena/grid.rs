//! Rectangles, and a grid that finds the things near a place without looking at the rest.

use std::mem::{replace, take};

use crate::motion::Vec3;

/// The most cells along one side.
const MAX_SIDE: f64 = 128.0;

/// Up to this many things are quicker to look through than to sort.
const FEW: usize = 4;

/// A rectangle with its sides along the axes. Its edges belong to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The corner with the greatest.
    pub max: Vec3,
}

impl Rect {
    /// The rectangle with these opposite corners.
    #[inline]
    pub fn between(a: Vec3, b: Vec3) -> Rect {
        Rect {
            min: Vec3::flat(a.x.min(b.x), a.y.min(b.y)),
            max: Vec3::flat(a.x.max(b.x), a.y.max(b.y)),
        }
    }

    /// The square that reaches `radius` from `center` on each side.
    #[inline]
    pub fn around(center: Vec3, radius: f64) -> Rect {
        Rect { min: center, max: center }.grown(radius)
    }

    /// The same, with `margin` added on each side.
    #[inline]
    pub fn grown(self, margin: f64) -> Rect {
        let margin = Vec3::flat(margin, margin);
        Rect { min: self.min - margin, max: self.max + margin }
    }

    /// Whether `point` is in it.
    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        (self.min.x..=self.max.x).contains(&point.x) && (self.min.y..=self.max.y).contains(&point.y)
    }

    /// Its four corners.
    pub fn corners(&self) -> [Vec3; 4] {
        let Rect { min, max } = *self;
        [min, Vec3::flat(max.x, min.y), max, Vec3::flat(min.x, max.y)]
    }

    /// The share of the way from `from` to `to` at which that line first touches it.
    #[inline]
    pub fn entry(&self, from: Vec3, to: Vec3) -> Option<f64> {
        let (mut enters, mut leaves) = (0.0f64, 1.0f64);
        let axes = [(from.x, to.x, self.min.x, self.max.x), (from.y, to.y, self.min.y, self.max.y)];
        for (from, to, low, high) in axes {
            if from.max(to) < low || from.min(to) > high {
                return None;
            } else if from != to {
                let (a, b) = ((low - from) / (to - from), (high - from) / (to - from));
                (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
            }
        }
        (enters <= leaves).then_some(enters)
    }
}

/// Numbered things, sorted into about as many square cells as there are things. A cell is no
/// smaller than a usual thing, or things in a heap would each be in every cell.
#[derive(Clone, Debug, Default)]
pub(in crate::bots) struct Grid {
    bounds: Rect,
    cell: f64,
    columns: usize,
    rows: usize,
    /// Where each cell's things start in `things`, and then where the last cell's end.
    starts: Vec<u32>,
    things: Vec<u32>,
}

impl Grid {
    pub fn of(things: impl Iterator<Item = (usize, Rect)> + Clone) -> Grid {
        let mut grid = Grid::default();
        grid.fill(things);
        grid
    }

    /// Replaces what it holds.
    pub fn fill(&mut self, things: impl Iterator<Item = (usize, Rect)> + Clone) {
        self.lay_out(things.clone().map(|(_, rect)| rect));
        let (mut starts, mut sorted) = (take(&mut self.starts), take(&mut self.things));
        starts.clear();
        starts.resize(self.columns * self.rows + 1, 0);
        // Each cell's count goes in the next one's place, and becomes its own start and then its end.
        things.clone().for_each(|(_, rect)| self.cells(rect, |cell| starts[cell + 1] += 1));
        let mut total = 0;
        starts.iter_mut().for_each(|start| total += replace(start, total));
        sorted.resize(total as usize, 0);
        for (thing, rect) in things {
            self.cells(rect, |cell| {
                sorted[starts[cell + 1] as usize] = thing as u32;
                starts[cell + 1] += 1;
            });
        }
        (self.starts, self.things) = (starts, sorted);
    }

    fn lay_out(&mut self, rects: impl Iterator<Item = Rect>) {
        let (mut count, mut area) = (0, 0.0);
        let weigh = |Rect { min, max }: &Rect| {
            (count, area) = (count + 1, area + (max.x - min.x) * (max.y - min.y));
        };
        let join = |all: Rect, one: Rect| Rect {
            min: Rect::between(all.min, one.min).min,
            max: Rect::between(all.max, one.max).max,
        };
        self.bounds = rects.inspect(weigh).reduce(join).unwrap_or_default();
        if count <= FEW {
            (self.cell, self.columns, self.rows) = (f64::INFINITY, 1, 1);
            return;
        }
        let (size, count) = (self.bounds.max - self.bounds.min, count as f64);
        let cell = size.x.max(size.y) / count.sqrt().min(MAX_SIDE);
        self.cell = cell.max((area / count).sqrt()).max(1e-9);
        [self.columns, self.rows] = [size.x, size.y].map(|size| (size / self.cell) as usize + 1);
    }

    #[inline]
    fn cells(&self, rect: Rect, mut visit: impl FnMut(usize)) {
        self.spans(rect).for_each(|(first, last)| (first..last + 1).for_each(&mut visit));
    }

    /// For each row of cells that `rect` covers, the first and the last of them.
    #[inline]
    fn spans(&self, rect: Rect) -> impl Iterator<Item = (usize, usize)> + use<> {
        let cell_of = |corner: Vec3| {
            if self.cell.is_infinite() {
                return (0, 0);
            }
            let offset = (corner - self.bounds.min) * (1.0 / self.cell);
            ((offset.x as usize).min(self.columns - 1), (offset.y as usize).min(self.rows - 1))
        };
        let ((left, bottom), (right, top)) = (cell_of(rect.min), cell_of(rect.max));
        let columns = self.columns;
        (bottom..top + 1).map(move |row| (row * columns + left, row * columns + right))
    }

    /// Everything that touches `rect`, and some that is near. A large thing may come twice.
    #[inline]
    pub fn near(&self, rect: Rect) -> impl Iterator<Item = usize> {
        let spans = (!self.things.is_empty()).then(|| self.spans(rect)).into_iter().flatten();
        let range = |(first, last): (usize, usize)| {
            self.starts[first] as usize..self.starts[last + 1] as usize
        };
        spans.flat_map(move |span| &self.things[range(span)]).map(|&thing| thing as usize)
    }

    /// The nearest thing to `center` within `limit`. `place` says where one is, if it counts.
    pub fn nearest(
        &self,
        center: Vec3,
        limit: f64,
        place: impl Fn(usize) -> Option<Vec3>,
    ) -> Option<(usize, f64)> {
        let mut radius = self.cell;
        loop {
            let square = Rect::around(center, radius.min(limit));
            let is_all = square.contains(self.bounds.min) && square.contains(self.bounds.max);
            let is_last = is_all || radius >= limit;
            let within = if is_last { limit } else { radius };
            let found = (self.near(square))
                .filter_map(|thing| Some((thing, (place(thing)? - center).length())))
                .filter(|&(_, distance)| distance <= within)
                .min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
            if found.is_some() || is_last || self.things.is_empty() || radius.is_infinite() {
                return found;
            }
            radius *= 2.0;
        }
    }
}
