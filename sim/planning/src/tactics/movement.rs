//! Movement rules: which hexes are occupied, and how far along a path a unit gets in a turn.

use super::{Cell, Grid, Hex, Map, PerTerrain, Refusal};

/// Who stands on a hex, to a walker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occupant {
    /// Nobody, or nobody that it knows of.
    Nobody,
    /// An ally, who can be passed but not stopped on.
    Friend,
    /// An enemy.
    Foe {
        /// Whether the enemy has a zone of control.
        zone: bool,
    },
}

/// Where the units are, as a moving unit knows it: on the real board [as its team sees
/// it](super::View), or on one that is only planned.
pub trait Occupancy {
    /// Who stands on `cell`, which may be on the rim.
    fn occupant(&self, cell: Cell) -> Occupant;

    /// Whether `cell` is in an enemy's zone of control.
    #[inline]
    fn in_zone(&self, grid: Grid, cell: Cell) -> bool {
        grid.around(cell)
            .into_iter()
            .any(|next| self.occupant(next) == Occupant::Foe { zone: true })
    }
}

/// A map with nobody on it.
pub(super) struct Empty;

impl Occupancy for Empty {
    fn occupant(&self, _: Cell) -> Occupant {
        Occupant::Nobody
    }
}

/// What decides how a unit moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mover {
    /// Where it starts, which must be on the map.
    pub at: Hex,
    /// The moves that it has left.
    pub moves: u8,
    /// Its moves in each later turn.
    pub max_moves: u8,
    /// What it pays to enter each terrain this turn, which is at least 1.
    pub costs: PerTerrain,
    /// Whether those costs are doubled, and will be halved again in later turns.
    pub slowed: bool,
    /// Whether it ignores zones of control.
    pub skirmisher: bool,
}

/// The part of a path that a walker can hope to cover this turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leg {
    /// The number of steps. With none, an order to walk the path is refused.
    pub steps: usize,
    /// The moves left at its end, unless a village takes them.
    pub moves_left: u8,
    /// Whether it ends in a zone of control.
    pub held: bool,
}

impl Mover {
    /// Trims `path` to what is affordable, to the first zone of control, and to a free hex.
    ///
    /// An enemy on the way does not shorten it: the walk itself runs into that.
    #[inline]
    pub fn leg(&self, map: &Map, occupancy: &impl Occupancy, path: &[Hex]) -> Result<Leg, Refusal> {
        let grid = map.grid();
        if path.first() != Some(&self.at) {
            return Err(Refusal::NotAtStart);
        }
        if !path.windows(2).all(|step| grid.contains(step[1]) && step[0].touches(step[1])) {
            return Err(Refusal::BrokenPath);
        }

        let mut leg = Leg { steps: 0, moves_left: self.moves, held: false };
        let mut left = self.moves;
        for (steps, &hex) in path.iter().enumerate().skip(1) {
            let cell = grid.cell(hex);
            let Some(after) = left.checked_sub(map.look_up(&self.costs, cell)) else { break };
            let held = self.is_held(map, occupancy, cell);
            left = if held { 0 } else { after };
            if hex == self.at || occupancy.occupant(cell) == Occupant::Nobody {
                leg = Leg { steps, moves_left: left, held };
            }
        }
        Ok(leg)
    }

    #[inline]
    pub(super) fn is_held(&self, map: &Map, occupancy: &impl Occupancy, cell: Cell) -> bool {
        !self.skirmisher && occupancy.in_zone(map.grid(), cell)
    }
}
