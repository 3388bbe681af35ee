//! What changes in a battle: the units, the gold, the villages and the fog.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::map::MAX_MAP_SIDE;
use super::vision::Vision;
use super::{Battlefield, Cell, Grid, Hex, Place, TriggerId, Unit, UnitId};
use crate::moves::SideId;

/// The state of a battle on some [`Battlefield`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Board {
    pub(super) grid: Grid,
    names: Arc<[Arc<str>]>,
    pub(super) units: Vec<Unit>,
    pub(super) ledger: Ledger,
    /// For each cell, its unit's id plus 1, or 0.
    occupants: Vec<u32>,
    /// For each cell, how many units are next to it. Most have none, and need no closer look.
    crowd: Vec<u8>,
    unrecruited: BTreeSet<UnitId>,
    pub(super) vision: Vision,
}

/// The state that is not about one unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub gold: Vec<i64>,
    pub owners: Vec<Option<SideId>>,
    pub fired: Vec<bool>,
    pub dialogues: Vec<Option<TriggerId>>,
    /// For each team, a bit for each cell that is clear, and a spare word. There are none without fog.
    pub clear: Vec<Vec<u64>>,
}

/// A question that a trigger has put to a side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialogue {
    /// The side that is asked.
    pub side: SideId,
    /// The trigger that asks.
    pub trigger: TriggerId,
    /// The number of the answer, once it has been given.
    pub choice: Option<u8>,
}

impl Board {
    pub(super) fn new(
        grid: Grid,
        names: Arc<[Arc<str>]>,
        units: Vec<Unit>,
        ledger: Ledger,
    ) -> Board {
        let (occupants, crowd) = (vec![0; grid.cells()], vec![0; grid.cells()]);
        let (unrecruited, vision) = (BTreeSet::new(), Vision::default());
        let mut board = Board { grid, names, units, ledger, occupants, crowd, unrecruited, vision };
        for unit in 0..board.units.len() {
            let place = std::mem::replace(&mut board.units[unit].place, Place::Unknown);
            board.place(UnitId(unit as u32), place);
        }
        board
    }

    /// The unit with this id.
    #[inline]
    pub fn unit(&self, unit: UnitId) -> &Unit {
        &self.units[unit.index()]
    }

    /// Every unit, on the board or not.
    pub fn units(&self) -> impl Iterator<Item = (UnitId, &Unit)> {
        (0..).map(UnitId).zip(&self.units)
    }

    /// The unit on `hex`, seen or not.
    #[inline]
    pub fn unit_at(&self, hex: Hex) -> Option<UnitId> {
        self.grid.contains(hex).then(|| self.occupant(self.grid.cell(hex)))?
    }

    /// The unit on `cell`, seen or not.
    #[inline]
    pub fn occupant(&self, cell: Cell) -> Option<UnitId> {
        self.occupants[cell.index()].checked_sub(1).map(UnitId)
    }

    /// The gold of `side`.
    pub fn gold(&self, side: SideId) -> i64 {
        self.ledger.gold[side.index()]
    }

    /// The owner of the village with this [number](super::Map::village).
    pub fn owner(&self, village: u32) -> Option<SideId> {
        self.ledger.owners[village as usize]
    }

    /// The dialogue that `side` must answer before it does anything else.
    #[inline]
    pub fn dialogue(&self, side: SideId) -> Option<Dialogue> {
        let trigger = (*self.ledger.dialogues.get(side.index())?)?;
        Some(Dialogue { side, trigger, choice: None })
    }

    /// The first of the units of `side` that is still unrecruited, `from` this one on.
    pub(super) fn next_recruit(
        &self,
        field: &Battlefield,
        side: SideId,
        from: UnitId,
    ) -> Option<UnitId> {
        let recruits = &field.side(side).to_recruit;
        let next = self.unrecruited.range(from.max(recruits.start)..).next();
        next.copied().filter(|unit| recruits.contains(unit))
    }

    /// What `side` is paid each turn, with the villages that it owns now.
    pub(super) fn income(&self, field: &Battlefield, side: SideId) -> i64 {
        let villages = self.ledger.owners.iter().filter(|&&owner| owner == Some(side)).count();
        i64::from(field.side(side).income) + villages as i64 * i64::from(field.village_gold)
    }

    #[inline]
    pub(super) fn has_neighbours(&self, cell: Cell) -> bool {
        self.crowd[cell.index()] != 0
    }

    /// The units next to `cell`, with their cells.
    #[inline]
    pub(super) fn neighbours(&self, cell: Cell) -> impl Iterator<Item = (UnitId, Cell)> {
        let around = self.grid.around(cell).into_iter();
        around.filter_map(|cell| Some((self.occupant(cell)?, cell)))
    }

    #[inline]
    pub(super) fn place(&mut self, unit: UnitId, place: Place) {
        let left = std::mem::replace(&mut self.units[unit.index()].place, place);
        match left {
            Place::At(hex) => self.mark(hex, 0, -1),
            Place::Unrecruited => self.mark_unrecruited(unit, false),
            _ => {}
        }
        match place {
            Place::At(hex) => self.mark(hex, unit.0 + 1, 1),
            Place::Unrecruited => self.mark_unrecruited(unit, true),
            _ => {}
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_unrecruited(&mut self, unit: UnitId, is_unrecruited: bool) {
        if is_unrecruited {
            self.unrecruited.insert(unit);
        } else {
            self.unrecruited.remove(&unit);
        }
    }

    #[inline]
    fn mark(&mut self, hex: Hex, occupant: u32, change: i8) {
        let cell = self.grid.cell(hex);
        self.occupants[cell.index()] = occupant;
        for next in self.grid.around(cell) {
            let count = &mut self.crowd[next.index()];
            *count = count.wrapping_add_signed(change);
        }
    }
}

/// A board without what can be worked out again, and with names, so that a diff can use them.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Board")]
struct Saved {
    grid: Grid,
    units: Vec<NamedUnit>,
    ledger: Ledger,
}

#[derive(Serialize, Deserialize)]
struct NamedUnit {
    id: Arc<str>,
    state: Unit,
}

impl From<Board> for Saved {
    fn from(Board { grid, names, units, ledger, .. }: Board) -> Saved {
        let units = names.iter().cloned().zip(units).map(|(id, state)| NamedUnit { id, state });
        Saved { grid, units: units.collect(), ledger }
    }
}

impl TryFrom<Saved> for Board {
    type Error = &'static str;

    fn try_from(Saved { grid, units, ledger }: Saved) -> Result<Board, &'static str> {
        let is_off_map =
            |it: &NamedUnit| matches!(it.state.place, Place::At(hex) if !grid.contains(hex));
        if usize::from(grid.width.max(grid.height)) > MAX_MAP_SIDE || units.iter().any(is_off_map) {
            return Err("a saved board is too large, or has a unit that is off it");
        }
        let (names, units): (Vec<_>, _) =
            units.into_iter().map(|unit| (unit.id, unit.state)).unzip();
        Ok(Board::new(grid, names.into(), units, ledger))
    }
}
