//! The board as a side knows it, cut into facts: its purse, each unit and each hex.
//!
//! This is the only part of planning that reads the board, and it does so through the team's view.

use super::{Doubt, HexRules};
use crate::moves::Move;
use crate::tactics::{
    Battlefield, Cell, Ground, Health, KindId, Occupant, Place, Property, Touch, UnitId,
};
use crate::whiteboard::{FactId, World};

/// One piece of what a side knows, or expects its plans to bring about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact(Piece);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Piece {
    Purse(Purse),
    Standing(Standing),
    Spot(Spot),
}

/// The side's gold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Purse {
    pub gold: i32,
    pub income: i32,
    /// The turn, counted from now, whose income is the last in `gold`.
    pub turn: u16,
}

/// How a unit would stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    /// Where it is. One that is supposed dead is [`Place::Dead`].
    pub place: Place,
    /// Its kind.
    pub kind: KindId,
    /// Its health now. Planned fights do not change it.
    pub health: Health,
    /// The fewest hit points that planned fights can leave it.
    pub least_hp: u16,
    /// The turn, counted from now, that `moves` and `can_attack` are about.
    pub turn: u16,
    /// The moves that it has left, if it is the side's own.
    pub moves: u8,
    /// Whether it may attack, if it is the side's own.
    pub can_attack: bool,
    /// Whether it is stone.
    pub petrified: bool,
    /// Whether it has stopped in the zone of an enemy who may fall.
    pub(super) pinned: bool,
    /// What its being there counts on.
    pub doubt: Option<Doubt>,
}

/// What is on and around a hex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spot {
    pub holder: Holder,
    /// The last turn, counted from now, in which the holder is there.
    pub until: u16,
    /// What must happen for the hex to be free. Without it, a hex that is held is not.
    pub free_if: Option<Doubt>,
    /// How many enemies next to it have a zone of control: those who cannot fall, and who may.
    pub zones: u8,
    pub frail_zones: u8,
    /// The fall of an enemy on or next to it, which passing through counts on.
    pub open_if: Option<Doubt>,
    /// Whether that enemy is on the hex itself.
    pub haunted: bool,
    /// Whether it is a village that the side has yet to take.
    pub is_prize: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    Nobody,
    Friend,
    Foe,
}

macro_rules! pieces {
    ($($piece:ident),*) => {$(
        impl From<$piece> for Fact {
            #[inline]
            fn from(piece: $piece) -> Fact {
                Fact(Piece::$piece(piece))
            }
        }

        impl $piece {
            #[inline]
            pub(super) fn of(fact: Fact) -> $piece {
                let Piece::$piece(piece) = fact.0 else { unreachable!("an id has one kind of fact") };
                piece
            }
        }
    )*};
}

pieces!(Purse, Standing, Spot);

pub(super) const PURSE: FactId = FactId(0);

#[inline]
pub(super) fn of_unit(unit: UnitId) -> FactId {
    FactId(unit.0.wrapping_add(1))
}

/// The reverse of [`of_unit`].
#[inline]
pub(super) fn unit_of(FactId(id): FactId) -> UnitId {
    UnitId(id - 1)
}

#[inline]
pub(super) fn of_cell(field: &Battlefield, cell: Cell) -> FactId {
    FactId(1 + field.unit_count() as u32 + cell.0)
}

#[inline]
pub(super) fn read(world: World<'_, HexRules>, FactId(id): FactId) -> Fact {
    match id.checked_sub(1 + world.setup.unit_count() as u32) {
        Some(cell) => spot(world, Cell(cell)).into(),
        None if id > 0 => standing(world, unit_of(FactId(id))).into(),
        None => purse(world).into(),
    }
}

/// Whether the side will be paid, and its units rested, before it next acts.
fn awaits_upkeep(world: World<'_, HexRules>) -> bool {
    !world.turn.has_begun && world.turn.number > 1
}

fn purse(world: World<'_, HexRules>) -> Purse {
    let World { setup: field, state: board, side, .. } = world;
    let income = board.income(field, side);
    let gold = board.gold(side).saturating_add(if awaits_upkeep(world) { income } else { 0 });
    let [gold, income] = [gold, income].map(|sum| sum.try_into().unwrap_or(i32::MAX));
    Purse { gold, income, turn: 0 }
}

#[inline]
fn standing(world: World<'_, HexRules>, id: UnitId) -> Standing {
    let World { setup: field, side, .. } = world;
    let unit = world.view().unit(id);
    let (moves, can_attack) = match field.side_of(id) == Some(side) && unit.at().is_some() {
        true if awaits_upkeep(world) => (field.kind(unit.kind).moves, true),
        true => (unit.moves, unit.can_attack),
        false => (0, false),
    };
    Standing {
        place: unit.place,
        kind: unit.kind,
        health: unit.health,
        least_hp: unit.health.hp,
        turn: 0,
        moves,
        can_attack,
        petrified: unit.petrified,
        pinned: false,
        doubt: None,
    }
}

#[inline]
fn spot(world: World<'_, HexRules>, cell: Cell) -> Spot {
    let World { setup: field, state: board, side, .. } = world;
    let (view, hex) = (world.view(), field.map.hex(cell));
    let holds_zone = |&(_, next): &_| view.occupant(next) == Occupant::Foe { zone: true };
    let is_crowded = hex.x != 0 && board.has_neighbours(cell);
    Spot {
        holder: match view.occupant(cell) {
            Occupant::Nobody => Holder::Nobody,
            Occupant::Friend => Holder::Friend,
            Occupant::Foe { .. } => Holder::Foe,
        },
        until: u16::MAX,
        free_if: None,
        zones: if is_crowded { board.neighbours(cell).filter(holds_zone).count() as u8 } else { 0 },
        frail_zones: 0,
        open_if: None,
        haunted: false,
        is_prize: field.map.village(hex).is_some_and(|village| board.owner(village) != Some(side)),
    }
}

/// Visits each fact that `change` may have changed for the side, now that it has been made.
#[inline]
pub fn touched(world: World<'_, HexRules>, change: Move<Property>, mut visit: impl FnMut(FactId)) {
    let World { setup: field, state: board, side, .. } = world;
    let (grid, team) = (field.map.grid(), field.side(side).team);
    let foe_has_moved =
        matches!(change.property, Property::Place(unit) if field.team_of(unit) != team);
    if let Property::Owner(_) = change.property {
        visit(PURSE);
    }
    board.touched(field, change, |touch| {
        let (hex, with_zone) = match touch {
            Touch::Side(_) => return visit(PURSE),
            Touch::Hex(hex) => (Some(hex), foe_has_moved),
            Touch::Unit(unit) => {
                visit(of_unit(unit));
                (board.unit(unit).at().filter(|_| field.team_of(unit) != team), true)
            }
        };
        if let Some(cell) = hex.map(|hex| grid.cell(hex)) {
            visit(of_cell(field, cell));
            if with_zone {
                grid.around(cell).into_iter().for_each(|next| visit(of_cell(field, next)));
            }
        }
    });
}
