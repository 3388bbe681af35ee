//! The board as a side knows it, cut into facts: its gold, each unit and each hex.
//!
//! This is the only part of planning that reads the board, and it does so through the team's view.

use super::{Doubt, HexRules};
use crate::moves::Move;
use crate::tactics::{
    Battlefield, Cell, Combatant, Health, KindId, Occupancy, Occupant, Place, Property, Touch,
    UnitId,
};
use crate::whiteboard::{FactId, World};

/// One piece of what a side knows, or expects its plans to bring about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact(FactKind);

#[derive(Clone, Copy, Debug, PartialEq)]
enum FactKind {
    Gold(PlannedGold),
    Unit(PlannedUnit),
    Hex(PlannedHex),
}

/// The side's gold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PlannedGold {
    pub gold: i32,
    pub income: i32,
    /// The turn, counted from now, whose income is the last in `gold`.
    pub turn: u16,
}

/// A unit as the plans so far would leave it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlannedUnit {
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
    /// Whether it has stopped in the zone of an enemy who may die.
    pub(super) pinned: bool,
    /// What its being there counts on.
    pub doubt: Option<Doubt>,
}

/// What is on and around a hex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PlannedHex {
    pub holder: Holder,
    /// The last turn, counted from now, in which the holder is there.
    pub until: u16,
    /// What must happen for the hex to be free. Without it, a hex that is held is not.
    pub free_if: Option<Doubt>,
    /// How many enemies next to it have a zone of control: those who cannot die, and those who may.
    pub zones: u8,
    pub uncertain_zones: u8,
    /// The death of an enemy on or next to it, which passing through counts on.
    pub open_if: Option<Doubt>,
    /// Whether that enemy is on the hex itself.
    pub has_dying_foe: bool,
    /// Whether it is a village that the side has yet to take.
    pub is_village_to_take: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    Nobody,
    Friend,
    Foe,
}

impl PlannedUnit {
    /// How it would stand in `turn`, counted from now, if it does nothing more until then.
    #[inline]
    pub fn in_turn(self, field: &Battlefield, turn: u16) -> PlannedUnit {
        if turn <= self.turn {
            return self;
        }
        let (moves, health) =
            (field.kind(self.kind).moves, Health { slowed: false, ..self.health });
        PlannedUnit { turn, moves, health, can_attack: true, pinned: false, ..self }
    }

    /// How it would stand in a fight, if it is on the board.
    pub fn combatant(&self) -> Option<Combatant> {
        Some(Combatant { kind: self.kind, at: self.place.hex()?, health: self.health })
    }

    pub(super) fn has_zone(&self, field: &Battlefield) -> bool {
        field.kind(self.kind).has_zone(self.petrified)
    }
}

impl PlannedHex {
    /// Whether somebody is on it in `turn`, counted from now.
    #[inline]
    pub fn is_held(&self, turn: u16) -> bool {
        self.holder != Holder::Nobody && turn <= self.until
    }

    #[inline]
    pub fn occupy(&mut self) {
        (self.holder, self.until, self.free_if) = (Holder::Friend, u16::MAX, None);
    }
}

macro_rules! fact_kinds {
    ($($variant:ident($kind:ident)),*) => {$(
        impl From<$kind> for Fact {
            #[inline]
            fn from(kind: $kind) -> Fact {
                Fact(FactKind::$variant(kind))
            }
        }

        impl $kind {
            #[inline]
            pub(super) fn of(fact: Fact) -> $kind {
                let FactKind::$variant(kind) = fact.0 else { unreachable!("an id has one kind of fact") };
                kind
            }
        }
    )*};
}

fact_kinds!(Gold(PlannedGold), Unit(PlannedUnit), Hex(PlannedHex));

pub(super) const GOLD: FactId = FactId(0);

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
        None if id > 0 => planned(world, unit_of(FactId(id))).into(),
        None => funds(world).into(),
    }
}

/// Whether the side will be paid, and its units rested, before it next acts.
fn awaits_upkeep(world: World<'_, HexRules>) -> bool {
    !world.turn.has_begun && world.turn.number > 1
}

fn funds(world: World<'_, HexRules>) -> PlannedGold {
    let World { setup: field, state: board, side, .. } = world;
    let income = board.income(field, side);
    let gold = board.gold(side).saturating_add(if awaits_upkeep(world) { income } else { 0 });
    let [gold, income] = [gold, income].map(|sum| sum.try_into().unwrap_or(i32::MAX));
    PlannedGold { gold, income, turn: 0 }
}

#[inline]
fn planned(world: World<'_, HexRules>, id: UnitId) -> PlannedUnit {
    let World { setup: field, side, .. } = world;
    let unit = world.view().unit(id);
    let (moves, can_attack) = match field.side_of(id) == Some(side) && unit.at().is_some() {
        true if awaits_upkeep(world) => (field.kind(unit.kind).moves, true),
        true => (unit.moves, unit.can_attack),
        false => (0, false),
    };
    PlannedUnit {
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
fn spot(world: World<'_, HexRules>, cell: Cell) -> PlannedHex {
    let World { setup: field, state: board, side, .. } = world;
    let (view, hex) = (world.view(), field.map.hex(cell));
    let holds_zone = |&(_, next): &_| view.occupant(next) == Occupant::Foe { zone: true };
    let is_crowded = hex.x != 0 && board.has_neighbours(cell);
    PlannedHex {
        holder: match view.occupant(cell) {
            Occupant::Nobody => Holder::Nobody,
            Occupant::Friend => Holder::Friend,
            Occupant::Foe { .. } => Holder::Foe,
        },
        until: u16::MAX,
        free_if: None,
        zones: if is_crowded { board.neighbours(cell).filter(holds_zone).count() as u8 } else { 0 },
        uncertain_zones: 0,
        open_if: None,
        has_dying_foe: false,
        is_village_to_take: field
            .map
            .village(hex)
            .is_some_and(|village| board.owner(village) != Some(side)),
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
        visit(GOLD);
    }
    board.touched(field, change, |touch| {
        let (hex, with_zone) = match touch {
            Touch::Side(_) => return visit(GOLD),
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
