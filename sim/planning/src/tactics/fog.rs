//! Clearing fog, and letting it return.

use super::vision::{Vision, cells_of};
use super::{Battlefield, Board, Cell, Hex, Property, TeamId, UnitId};
use crate::moves::MoveDraft;

/// Bits that count up from `first`, as parts of two words of the fog. The second may be empty.
#[inline]
fn in_words(Cell(first): Cell, bits: u64) -> [(u32, u64); 2] {
    let wide = u128::from(bits) << (first % 64);
    [(first / 64, wide as u64), (first / 64 + 1, (wide >> 64) as u64)]
}

impl Board {
    /// Clears what `unit` would see from `at`. The fog must be on.
    pub(super) fn look<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        unit: UnitId,
        at: Hex,
        draft: &mut MoveDraft<P>,
    ) {
        let (team, kind) = (field.team_of(unit), field.kind(self.unit(unit).kind));
        let (Vision { sweeper, cleared }, clear) =
            (&mut self.vision, &self.ledger.clear[team.index()]);
        cleared.clear();
        sweeper.sweep(&field.map, kind, at, |first, bits| {
            for (word, bits) in in_words(first, bits) {
                let fogged = bits & !clear[word as usize];
                match cleared.last_mut() {
                    _ if fogged == 0 => {}
                    Some(last) if last.0 == word => last.1 |= fogged,
                    _ => cleared.push((word, fogged)),
                }
            }
        });
        for index in 0..self.vision.cleared.len() {
            let (word, bits) = self.vision.cleared[index];
            let bits = self.ledger.clear[team.index()][word as usize] | bits;
            draft.set(self, Property::Clear(team, word), bits as i64);
        }
    }

    /// Clears one hex for `team`, if there is fog.
    pub(super) fn clear_hex<P: From<Property>>(
        &mut self,
        team: TeamId,
        at: Hex,
        draft: &mut MoveDraft<P>,
    ) {
        let Some(clear) = self.ledger.clear.get(team.index()) else { return };
        let [(word, bit), _] = in_words(self.grid.cell(at), 1);
        let bits = clear[word as usize] | bit;
        draft.set(self, Property::Clear(team, word), bits as i64);
    }

    /// The units on the hexes that the last [look](Board::look) cleared.
    pub(super) fn come_into_view(&self) -> impl Iterator<Item = (UnitId, Cell)> {
        let cells = self.vision.cleared.iter().flat_map(|&(word, bits)| cells_of(word, bits));
        cells.filter_map(|cell| Some((self.occupant(cell)?, cell)))
    }

    /// Leaves clear for `team` exactly what its units see from where they stand.
    pub(super) fn refresh_fog<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        team: TeamId,
        draft: &mut MoveDraft<P>,
    ) {
        let Some(old) = self.ledger.clear.get(team.index()) else { return };
        let mut words = vec![0; old.len()];
        let allies = field.sides_of(team).flat_map(|side| &field.side(side).units);
        for unit in allies.map(|unit| &self.units[unit.index()]) {
            let Some(at) = unit.at() else { continue };
            self.vision.sweeper.sweep(&field.map, field.kind(unit.kind), at, |first, bits| {
                in_words(first, bits)
                    .into_iter()
                    .for_each(|(word, bits)| words[word as usize] |= bits);
            });
        }
        for (word, bits) in (0..).zip(words) {
            draft.set(self, Property::Clear(team, word), bits as i64);
        }
    }
}
