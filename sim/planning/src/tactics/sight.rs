//! What a team can see, and the board as it knows it.

use super::{
    Battlefield, Board, Cell, Grid, Hex, Occupancy, Occupant, Place, TeamId, Unit, UnitId,
};

/// The board through the eyes of one team: enemies that it cannot see are not there.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    field: &'a Battlefield,
    board: &'a Board,
    team: TeamId,
}

impl Board {
    /// The board through the eyes of `team`.
    #[inline]
    pub fn view<'a>(&'a self, field: &'a Battlefield, team: TeamId) -> View<'a> {
        View { field, board: self, team }
    }

    /// A copy that holds only what `team` knows. Two boards that look alike to it give equal copies.
    pub fn known_to(&self, field: &Battlefield, team: TeamId) -> Board {
        let view = self.view(field, team);
        let mut known = self.clone();
        for (unit, _) in self.units() {
            let seen = view.unit(unit);
            known.place(unit, seen.place);
            known.units[unit.index()] = seen;
        }
        let ledger = &mut known.ledger;
        for (side, _) in field.sides.iter().enumerate().filter(|(_, side)| side.team != team) {
            (ledger.gold[side], ledger.dialogues[side]) = (0, None);
        }
        for (owner, &village) in ledger.owners.iter_mut().zip(field.map.villages()) {
            owner.take_if(|side| field.side(*side).team != team && view.is_fogged(village));
        }
        let foreign =
            ledger.clear.iter_mut().enumerate().filter(|&(other, _)| other != team.index());
        foreign.for_each(|(_, words)| words.fill(0));
        ledger.fired.fill(false);
        known
    }

    /// Whether `unit`, on `cell`, is concealed from enemies that are not next to it.
    #[inline]
    pub(super) fn is_hiding(&self, field: &Battlefield, unit: UnitId, cell: Cell) -> bool {
        let unit = self.unit(unit);
        field.map.look_up(&field.kind(unit.kind).hides_in, cell) == 1 && !unit.uncovered
    }

    #[inline]
    pub(super) fn is_fogged(&self, team: TeamId, cell: Cell) -> bool {
        let clear = self.ledger.clear.get(team.index());
        clear.is_some_and(|words| words[cell.index() / 64] >> (cell.index() % 64) & 1 == 0)
    }
}

impl View<'_> {
    /// Whether the team can see `unit` on the board.
    pub fn sees(&self, unit: UnitId) -> bool {
        let cell = self.board.unit(unit).at().map(|hex| self.board.grid.cell(hex));
        cell.is_some_and(|cell| !self.is_foe(unit) || self.sees_foe(unit, cell))
    }

    /// How `unit` stands, as far as the team knows: an unseen enemy is [`Place::Unknown`].
    pub fn unit(&self, unit: UnitId) -> Unit {
        let known = !self.is_foe(unit) || self.sees(unit);
        if known { *self.board.unit(unit) } else { Unit::blank(Place::Unknown) }
    }

    /// The unit that the team sees on `hex`.
    pub fn unit_at(&self, hex: Hex) -> Option<UnitId> {
        self.board.unit_at(hex).filter(|&unit| self.sees(unit))
    }

    /// Whether `hex`, which must be on the map, is under fog.
    pub fn is_fogged(&self, hex: Hex) -> bool {
        self.board.is_fogged(self.team, self.board.grid.cell(hex))
    }

    #[inline]
    pub(super) fn is_foe(&self, unit: UnitId) -> bool {
        self.field.team_of(unit) != self.team
    }

    /// Whether an enemy on `cell` hides, with nobody of the team but `ignored` next to it.
    #[inline]
    pub(super) fn is_concealed(&self, foe: UnitId, cell: Cell, ignored: Option<UnitId>) -> bool {
        let spots = |(unit, _)| {
            !self.is_foe(unit) && !self.board.unit(unit).petrified && Some(unit) != ignored
        };
        self.board.is_hiding(self.field, foe, cell) && !self.board.neighbours(cell).any(spots)
    }

    #[inline]
    fn has_zone(&self, unit: UnitId) -> bool {
        let unit = self.board.unit(unit);
        self.field.kind(unit.kind).has_zone(unit.petrified)
    }

    #[inline]
    fn sees_foe(&self, foe: UnitId, cell: Cell) -> bool {
        !self.board.is_fogged(self.team, cell) && !self.is_concealed(foe, cell, None)
    }
}

impl Occupancy for View<'_> {
    #[inline]
    fn occupant(&self, cell: Cell) -> Occupant {
        match self.board.occupant(cell) {
            Some(unit) if !self.is_foe(unit) => Occupant::Friend,
            Some(foe) if self.sees_foe(foe, cell) => Occupant::Foe { zone: self.has_zone(foe) },
            _ => Occupant::Nobody,
        }
    }

    #[inline]
    fn in_zone(&self, _: Grid, cell: Cell) -> bool {
        let holds =
            |(unit, cell)| self.is_foe(unit) && self.has_zone(unit) && self.sees_foe(unit, cell);
        self.board.has_neighbours(cell) && self.board.neighbours(cell).any(holds)
    }
}
