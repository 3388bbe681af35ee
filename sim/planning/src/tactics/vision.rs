//! The hexes that a unit clears of fog: its reach over an empty map, and one ring round that.
//!
//! A walk under fog needs this at every step, so it is done a column at a time: one word holds the
//! part of a column that is near the unit, and a few shifts take a step in all six directions.

use super::map::MARGIN;
use super::movement::Empty;
use super::{Cell, Hex, Kind, Map, Reach};

/// The bits that one unaligned read of a terrain mask is sure to give.
const WINDOW: usize = 57;

/// Working space for clearing fog. It is no part of the state: a copy is empty, and all are equal.
#[derive(Debug, Default)]
pub(super) struct Vision {
    pub sweeper: Sweeper,
    /// The bits that the last look cleared, by word of the fog.
    pub cleared: Vec<(u32, u64)>,
}

impl Clone for Vision {
    fn clone(&self) -> Vision {
        Vision::default()
    }
}

impl PartialEq for Vision {
    fn eq(&self, _: &Vision) -> bool {
        true
    }
}

/// The cells of the bits of one word of the fog.
pub(super) fn cells_of(word: u32, bits: u64) -> impl Iterator<Item = Cell> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(move |rest| Cell(word * 64 + rest.trailing_zeros()))
}

/// Computes what one unit sees.
#[derive(Debug, Default)]
pub(super) struct Sweeper {
    /// The terrain costs that occur, and a row of `terrain` for each.
    costs: Vec<usize>,
    terrain: Vec<u64>,
    /// A row for each number of moves: the hexes that so many reach, and the ring round them.
    seen: Vec<u64>,
    /// One row, with an empty column at each end.
    reached: Vec<u64>,
    far: Reach,
}

impl Sweeper {
    /// Visits what a unit of `kind` sees from `at`, as a cell and bits that count up from it. Some
    /// cells come more than once, and some are on the rim.
    pub fn sweep(&mut self, map: &Map, kind: &Kind, at: Hex, mut visit: impl FnMut(Cell, u64)) {
        let (grid, radius) = (map.grid(), usize::from(kind.moves) + 1);
        if 2 * radius + 1 > WINDOW {
            return self.sweep_far(map, kind, at, visit);
        }

        let west = radius.min(usize::from(at.x) - 1);
        let columns = west + 1 + radius.min(usize::from(grid.width - at.x));
        let stride = grid.stride() as usize;
        let corner = grid.cell(at).index() + MARGIN - radius - west * stride;
        let windows = (0..columns).map(|column| corner + column * stride);

        self.read_terrain(map, kind, windows.clone());
        self.reached.clear();
        self.reached.resize(columns + 2, 0);
        self.reached[west + 1] = 1 << radius;
        self.spread(columns, radius);

        let seen = windows.zip(&self.seen[(radius - 1) * columns..]);
        for (bit, &bits) in seen.filter(|&(_, &bits)| bits != 0) {
            let skipped = bits.trailing_zeros();
            visit(Cell((bit + skipped as usize - MARGIN) as u32), bits >> skipped);
        }
    }

    /// A hex at a time, for a unit that sees further than a word holds.
    #[cold]
    fn sweep_far(&mut self, map: &Map, kind: &Kind, at: Hex, mut visit: impl FnMut(Cell, u64)) {
        let grid = map.grid();
        for &(hex, _) in self.far.of(map, &Empty, &kind.mover(at, kind.moves, false)) {
            visit(grid.cell(hex), 1);
            grid.around(grid.cell(hex)).into_iter().for_each(|cell| visit(cell, 1));
        }
    }

    #[inline]
    fn read_terrain(
        &mut self,
        map: &Map,
        kind: &Kind,
        windows: impl ExactSizeIterator<Item = usize> + Clone,
    ) {
        self.costs.clear();
        self.terrain.clear();
        for mask in map.masks.iter().filter(|mask| kind.costs[mask.terrain] <= kind.moves) {
            let cost = usize::from(kind.costs[mask.terrain]);
            let read = windows.clone().map(|bit| mask.window(bit));
            if let Some(row) = self.costs.iter().position(|&known| known == cost) {
                let words = self.terrain[row * windows.len()..].iter_mut();
                words.zip(read).for_each(|(word, bits)| *word |= bits);
            } else {
                self.costs.push(cost);
                self.terrain.extend(read);
            }
        }
    }

    /// A hex is reached with `moves` if it costs `cost` and was seen with `moves - cost`.
    #[inline]
    fn spread(&mut self, columns: usize, radius: usize) {
        self.seen.clear();
        let reached = &mut self.reached[..columns + 2];
        for moves in 0..radius {
            for (row, &cost) in self.costs.iter().enumerate().filter(|&(_, &cost)| cost <= moves) {
                let seen = &self.seen[(moves - cost) * columns..][..columns];
                let terrain = &self.terrain[row * columns..][..columns];
                for ((reached, seen), terrain) in reached[1..].iter_mut().zip(seen).zip(terrain) {
                    *reached |= seen & terrain;
                }
            }
            self.seen.extend(reached.windows(3).map(|three| {
                let (west, own, east) = (three[0], three[1], three[2]);
                west | own | east | (west | own) >> 1 | (own | east) << 1
            }));
        }
    }
}
