//! How far a unit can go in one turn.

use super::{Cell, Hex, Map, Mover, Occupancy, Occupant};

/// Works out reach maps. Keep one, since it holds a table the size of the map.
///
/// It spreads out from the start, most moves left first. What a step costs depends only on the hex
/// entered, so the first visit to a hex is the best one.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// A flag for each cell, all clear between calls.
    is_met: Vec<bool>,
    /// The cells met so far, in or out of reach, and then spare room.
    met: Vec<Cell>,
    /// Those of the latest that are affordable, and then spare room.
    affordable: Vec<Cell>,
    /// The cells to go on from, by moves left.
    waiting: Vec<Vec<Cell>>,
    hexes: Vec<(Hex, u8)>,
}

impl Reach {
    /// Each hex that `mover` can enter this turn, with the most moves that any route leaves.
    ///
    /// The start comes first. Allies' hexes are listed, though a move cannot end on one.
    pub fn of(&mut self, map: &Map, occupancy: &impl Occupancy, mover: &Mover) -> &[(Hex, u8)] {
        let (grid, start) = (map.grid(), map.grid().cell(mover.at));
        self.make_room(grid.cells(), mover.moves);
        let (is_met, met) = (&mut self.is_met[..], &mut self.met[..]);
        let affordable = &mut self.affordable[..];
        (is_met[start.index()], met[0]) = (true, start);
        let mut met_count = 1;
        self.waiting[usize::from(mover.moves)].push(start);
        self.hexes.clear();
        self.hexes.push((mover.at, mover.moves));

        for left in (1..=mover.moves).rev() {
            // Both filters write every cell and count only those that pass, since a branch on
            // either could not be predicted.
            let first_new = met_count;
            for cell in self.waiting[usize::from(left)].drain(..) {
                for next in grid.around(cell) {
                    met[met_count] = next;
                    met_count += usize::from(!std::mem::replace(&mut is_met[next.index()], true));
                }
            }
            let mut count = 0;
            for &cell in &met[first_new..met_count] {
                affordable[count] = cell;
                count += usize::from(map.look_up(&mover.costs, cell) <= left);
            }

            for &cell in &affordable[..count] {
                if !matches!(occupancy.occupant(cell), Occupant::Foe { .. }) {
                    let paid = left - map.look_up(&mover.costs, cell);
                    let after = if mover.is_held(map, occupancy, cell) { 0 } else { paid };
                    self.hexes.push((map.hex(cell), after));
                    self.waiting[usize::from(after)].push(cell);
                }
            }
        }
        self.waiting[0].clear();
        met[..met_count].iter().for_each(|cell| is_met[cell.index()] = false);
        &self.hexes
    }

    #[inline]
    fn make_room(&mut self, cells: usize, moves: u8) {
        let radius = usize::from(moves);
        if self.is_met.len() < cells {
            // Fresh zeroes take no memory until they are touched, and most never are.
            self.is_met = vec![false; cells];
        }
        if self.waiting.len() <= radius {
            let within_radius = 3 * radius * (radius + 1) + 1;
            self.met.resize(within_radius + 1, Cell::default());
            self.affordable.resize(within_radius + 1, Cell::default());
            self.waiting.resize(radius + 1, Vec::new());
        }
    }
}
