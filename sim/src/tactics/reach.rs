//! How far a unit can go in one turn.

use super::{Cell, Ground, Hex, Map, Mover, Occupant, PerTerrain};

/// Spreads outwards from a cell, most moves left first.
///
/// What a step costs depends only on the hex entered, so the first visit to a hex is the best one.
#[derive(Clone, Debug, Default)]
pub(super) struct Flood {
    /// A flag for each cell, all clear between runs.
    met: Vec<bool>,
    /// The cells met, and then spare room.
    order: Vec<Cell>,
    /// The cells to go on from, by moves left.
    waiting: Vec<Vec<Cell>>,
}

impl Flood {
    /// Returns the cells met, in or out of reach. `enter` is asked about each that is affordable,
    /// with the moves that it would leave, and answers with those to go on with, if any.
    #[inline]
    pub fn run(
        &mut self,
        map: &Map,
        costs: &PerTerrain,
        (start, moves): (Cell, u8),
        mut enter: impl FnMut(Cell, u8) -> Option<u8>,
    ) -> &[Cell] {
        let grid = map.grid();
        self.make_room(grid.cells(), moves);
        let (met, order) = (&mut self.met[..], &mut self.order[..]);
        (met[start.index()], order[0]) = (true, start);
        let mut count = 1;
        self.waiting[usize::from(moves)].push(start);

        for left in (0..=moves).rev() {
            let (lower, level) = self.waiting.split_at_mut(left.into());
            let first_new = count;
            for next in level[0].iter().flat_map(|&cell| grid.around(cell)) {
                // Always written and seldom kept, since a branch here could not be predicted.
                order[count] = next;
                count += usize::from(!std::mem::replace(&mut met[next.index()], true));
            }
            level[0].clear();
            for &cell in &order[first_new..count] {
                let after = left.checked_sub(map.look_up(costs, cell));
                if let Some(after) = after.and_then(|after| enter(cell, after)) {
                    lower[usize::from(after)].push(cell);
                }
            }
        }
        order[..count].iter().for_each(|cell| met[cell.index()] = false);
        &order[..count]
    }

    #[inline]
    fn make_room(&mut self, cells: usize, moves: u8) {
        if self.met.len() < cells {
            (self.met, self.order) = (vec![false; cells], vec![Cell::default(); cells + 1]);
        }
        if self.waiting.len() <= usize::from(moves) {
            self.waiting.resize(usize::from(moves) + 1, Vec::new());
        }
    }
}

/// Works out reach maps. Keep one, since it holds tables the size of the map.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    flood: Flood,
    hexes: Vec<(Hex, u8)>,
}

impl Reach {
    /// Each hex that `mover` can enter this turn, with the most moves that any route leaves.
    ///
    /// The start comes first. Allies' hexes are listed, though a move cannot end on one.
    pub fn of(&mut self, map: &Map, ground: &impl Ground, mover: &Mover) -> &[(Hex, u8)] {
        self.hexes.clear();
        self.hexes.push((mover.at, mover.moves));
        let start = (map.grid().cell(mover.at), mover.moves);
        self.flood.run(map, &mover.costs, start, |cell, left| {
            if matches!(ground.occupant(cell), Occupant::Foe { .. }) {
                return None;
            }
            let left = if left == 0 || mover.is_held(map, ground, cell) { 0 } else { left };
            self.hexes.push((map.hex(cell), left));
            (left > 0).then_some(left)
        });
        &self.hexes
    }
}
