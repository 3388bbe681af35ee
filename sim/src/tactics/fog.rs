//! Clearing fog, and letting it return.

use super::reach::Flood;
use super::{Battlefield, Board, Cell, Kind, Property, TeamId, UnitId};
use crate::moves::{Draft, Store};

/// Working space for clearing fog. It is no part of the state.
#[derive(Debug, Default)]
pub(super) struct Lookout {
    flood: Flood,
    /// The cells that the last look cleared, in order.
    cleared: Vec<Cell>,
}

impl Clone for Lookout {
    fn clone(&self) -> Lookout {
        Lookout::default()
    }
}

impl PartialEq for Lookout {
    fn eq(&self, _: &Lookout) -> bool {
        true
    }
}

/// The cells that a unit of `kind` clears from `cell`: its reach over empty ground, and one ring.
fn vision<'a>(flood: &'a mut Flood, field: &Battlefield, kind: &Kind, cell: Cell) -> &'a [Cell] {
    flood.run(&field.map, &kind.costs, (cell, kind.moves), |_, left| Some(left))
}

impl Board {
    /// Clears what `unit` would see from `cell`. The fog must be on.
    pub(super) fn look<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        unit: UnitId,
        cell: Cell,
        draft: &mut Draft<P>,
    ) {
        let team = field.team_of(unit);
        let mut lookout = std::mem::take(&mut self.lookout);
        let seen = vision(&mut lookout.flood, field, field.kind(self.unit(unit).kind), cell);
        lookout.cleared.clear();
        lookout.cleared.extend(seen.iter().filter(|&&cell| self.is_fogged(team, cell)));
        lookout.cleared.sort_unstable();
        for cells in lookout.cleared.chunk_by(|a, b| a.0 / 64 == b.0 / 64) {
            let word = Property::Clear(team, cells[0].0 / 64);
            let bits = cells.iter().fold(self.get(word), |bits, cell| bits | 1 << (cell.0 % 64));
            draft.set(self, word, bits);
        }
        self.lookout = lookout;
    }

    /// The units on the hexes that the last [look](Board::look) cleared.
    pub(super) fn come_into_view(&self) -> impl Iterator<Item = (UnitId, Cell)> {
        self.lookout.cleared.iter().filter_map(|&cell| Some((self.occupant(cell)?, cell)))
    }

    /// Leaves clear for `team` exactly what its units see from where they stand.
    pub(super) fn refresh_fog<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        team: TeamId,
        draft: &mut Draft<P>,
    ) {
        let Some(old) = self.ledger.clear.get(team.index()) else { return };
        let mut words = vec![0i64; old.len()];
        let allies = field.sides.iter().filter(|side| side.team == team);
        for unit in allies.flat_map(|side| &side.units).map(|unit| &self.units[unit.index()]) {
            let Some(cell) = unit.at().map(|hex| self.grid.cell(hex)) else { continue };
            for seen in vision(&mut self.lookout.flood, field, field.kind(unit.kind), cell) {
                words[seen.index() / 64] |= 1 << (seen.0 % 64);
            }
        }
        for (word, bits) in (0..).zip(words) {
            draft.set(self, Property::Clear(team, word), bits);
        }
    }
}
