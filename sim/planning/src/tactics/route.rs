//! The quickest way to a hex, over as many turns as it takes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Cell, Hex, Map, Mover, Occupancy, Occupant, Path};

/// Finds routes. Keep one, since it holds a table the size of the map.
#[derive(Clone, Debug, Default)]
pub struct Router {
    /// For each cell, the least moves used on the way there and the cell before. The moves are
    /// inverted, so that an unreached cell is all zeroes and takes no memory until it is touched.
    best: Vec<[u32; 2]>,
    reached: Vec<Cell>,
    /// By estimated total, and then by distance to go.
    open: BinaryHeap<Reverse<(u32, u32, Cell)>>,
}

impl Router {
    /// The route to `goal` that arrives in the fewest turns, and then with the most moves left.
    ///
    /// It passes allies and goes round enemies. [`Mover::leg`] gives this turn's part of it.
    pub fn route(
        &mut self,
        map: &Map,
        occupancy: &impl Occupancy,
        mover: &Mover,
        goal: Hex,
    ) -> Option<Path> {
        self.quickest(map, occupancy, mover, goal).map(|(_, path)| path)
    }

    /// That route, after the moves that it uses or wastes.
    pub(super) fn quickest(
        &mut self,
        map: &Map,
        occupancy: &impl Occupancy,
        mover: &Mover,
        goal: Hex,
    ) -> Option<(u32, Path)> {
        let grid = map.grid();
        let (start, end) = (grid.cell(mover.at), grid.contains(goal).then(|| grid.cell(goal))?);
        if start != end && mover.step(map, occupancy, 0, end).is_none() {
            return None;
        }
        if self.best.len() < grid.cells() {
            self.best = vec![[0; 2]; grid.cells()];
        }
        self.reach(start, (0, start), mover.at.distance(goal));
        let found =
            self.search(map, occupancy, mover, end).then(|| (self.used(end), self.trace(map, end)));
        self.open.clear();
        self.reached.drain(..).for_each(|cell| self.best[cell.index()] = [0; 2]);
        found
    }

    fn search(&mut self, map: &Map, occupancy: &impl Occupancy, mover: &Mover, end: Cell) -> bool {
        let goal = map.hex(end);
        while let Some(Reverse((total, to_go, cell))) = self.open.pop() {
            let used = total - to_go;
            if cell == end {
                return true;
            }
            if used > self.used(cell) {
                continue;
            }
            for next in map.grid().around(cell) {
                let known = self.used(next);
                if known > used + 1
                    && let Some(used) = mover.step(map, occupancy, used, next)
                    && used < known
                {
                    self.reach(next, (used, cell), map.hex(next).distance(goal));
                }
            }
        }
        false
    }

    #[inline]
    fn used(&self, cell: Cell) -> u32 {
        !self.best[cell.index()][0]
    }

    fn reach(&mut self, cell: Cell, (used, before): (u32, Cell), to_go: u32) {
        self.best[cell.index()] = [!used, before.0];
        self.reached.push(cell);
        self.open.push(Reverse((used + to_go, to_go, cell)));
    }

    fn trace(&self, map: &Map, end: Cell) -> Path {
        let back =
            |&cell: &Cell| Some(Cell(self.best[cell.index()][1])).filter(|&before| before != cell);
        let mut path: Path = std::iter::successors(Some(end), back).map(|c| map.hex(c)).collect();
        path.reverse();
        path
    }
}

impl Mover {
    /// The moves used, those wasted at the ends of turns included, after entering `cell` too.
    #[inline]
    fn step(&self, map: &Map, occupancy: &impl Occupancy, used: u32, cell: Cell) -> Option<u32> {
        let cost = u32::from(map.look_up(&self.costs, cell));
        let (first, each) = (u32::from(self.moves), u32::from(self.max_moves));
        let has_recovered = self.slowed && used + cost > first;
        let (used, cost) = if has_recovered { (used.max(first), cost / 2) } else { (used, cost) };
        let mut turn_end = first + used.saturating_sub(first).next_multiple_of(each.max(1));
        let mut used = used + cost;
        if used > turn_end {
            (used, turn_end) = (turn_end + cost, turn_end + each);
        }
        if used > turn_end || matches!(occupancy.occupant(cell), Occupant::Foe { .. }) {
            return None;
        }
        Some(if self.is_held(map, occupancy, cell) { turn_end } else { used })
    }
}
