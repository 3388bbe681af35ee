//! The board as properties that moves can change, and what a move touches.

use super::vision::cells_of;
use super::{Battlefield, Board, Health, Hex, KindId, Place, TeamId, TriggerId, UnitId};
use crate::moves::{Key, Move, SideId, Store};

/// A property of a [`Board`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    /// The unit on a hex. It follows from the places: an order claims it, and never changes it.
    Hex(Hex),
    /// A unit's [`Place`].
    Place(UnitId),
    /// A unit's [`Health`].
    Health(UnitId),
    /// A unit's kind.
    Kind(UnitId),
    /// A unit's moves left.
    Moves(UnitId),
    /// Whether a unit may attack.
    CanAttack(UnitId),
    /// Whether a unit has been found.
    Uncovered(UnitId),
    /// Whether a unit is stone.
    Petrified(UnitId),
    /// A side's gold.
    Gold(SideId),
    /// The trigger whose dialogue is open for a side.
    Dialogue(SideId),
    /// The owner of a village, by its [number](super::Map::village).
    Owner(u32),
    /// Whether a trigger has fired.
    Fired(TriggerId),
    /// A bit for each of 64 cells that a team has cleared of fog.
    Clear(TeamId, u32),
}

impl Property {
    /// Whether two players' orders conflict over it: a hex, or a unit's place or health. The rest
    /// is bookkeeping, which orders change one after another.
    #[inline]
    pub fn is_contested(self) -> bool {
        matches!(self, Property::Hex(_) | Property::Place(_) | Property::Health(_))
    }
}

impl Key for Property {
    #[inline]
    fn key(self) -> u64 {
        let (kind, index): (u64, u32) = match self {
            Property::Hex(hex) => (0, u32::from(hex.x) << 16 | u32::from(hex.y)),
            Property::Place(unit) => (1, unit.0),
            Property::Health(unit) => (2, unit.0),
            Property::Kind(unit) => (3, unit.0),
            Property::Moves(unit) => (4, unit.0),
            Property::CanAttack(unit) => (5, unit.0),
            Property::Uncovered(unit) => (6, unit.0),
            Property::Petrified(unit) => (7, unit.0),
            Property::Gold(side) => (8, side.0.into()),
            Property::Dialogue(side) => (9, side.0.into()),
            Property::Owner(village) => (10, village),
            Property::Fired(trigger) => (11, trigger.0),
            Property::Clear(team, word) => (12 + u64::from(team.0), word),
        };
        kind << 32 | u64::from(index)
    }
}

impl From<Health> for i64 {
    fn from(health: Health) -> i64 {
        health.encode().into()
    }
}

impl Store for Board {
    type Property = Property;

    #[inline(always)]
    fn get(&self, property: Property) -> i64 {
        match property {
            Property::Hex(hex) => self.unit_at(hex).map_or(-1, |unit| unit.0.into()),
            Property::Place(unit) => self.unit(unit).place.into(),
            Property::Health(unit) => self.unit(unit).health.into(),
            Property::Kind(unit) => self.unit(unit).kind.0.into(),
            Property::Moves(unit) => self.unit(unit).moves.into(),
            Property::CanAttack(unit) => self.unit(unit).can_attack.into(),
            Property::Uncovered(unit) => self.unit(unit).uncovered.into(),
            Property::Petrified(unit) => self.unit(unit).petrified.into(),
            Property::Gold(side) => self.gold(side),
            Property::Dialogue(side) => {
                self.dialogue(side).map_or(-1, |open| open.trigger.0.into())
            }
            Property::Owner(village) => SideId::encode(self.owner(village)),
            Property::Fired(trigger) => self.ledger.fired[trigger.index()].into(),
            Property::Clear(team, word) => self.ledger.clear[team.index()][word as usize] as i64,
        }
    }

    #[inline(always)]
    fn put(&mut self, property: Property, value: i64) {
        let Board { units, ledger, .. } = self;
        match property {
            Property::Hex(_) => {}
            Property::Place(unit) => self.place(unit, Place::decode(value)),
            Property::Health(unit) => units[unit.index()].health = Health::decode(value as u32),
            Property::Kind(unit) => units[unit.index()].kind = KindId(value as u32),
            Property::Moves(unit) => units[unit.index()].moves = value as u8,
            Property::CanAttack(unit) => units[unit.index()].can_attack = value != 0,
            Property::Uncovered(unit) => units[unit.index()].uncovered = value != 0,
            Property::Petrified(unit) => units[unit.index()].petrified = value != 0,
            Property::Gold(side) => ledger.gold[side.index()] = value,
            Property::Dialogue(side) => {
                ledger.dialogues[side.index()] = u32::try_from(value).ok().map(TriggerId);
            }
            Property::Owner(village) => ledger.owners[village as usize] = SideId::decode(value),
            Property::Fired(trigger) => ledger.fired[trigger.index()] = value != 0,
            Property::Clear(team, word) => ledger.clear[team.index()][word as usize] = value as u64,
        }
    }

    fn properties(&self, visit: &mut dyn FnMut(Property)) {
        use Property::*;
        let ledger = &self.ledger;
        let units = (self.units()).flat_map(|(u, _)| {
            [Place, Health, Kind, Moves, CanAttack, Uncovered, Petrified].map(|p| p(u))
        });
        let sides =
            (0..ledger.gold.len()).flat_map(|s| [Gold, Dialogue].map(|p| p(SideId(s as u8))));
        let villages = (0..ledger.owners.len() as u32).map(Owner);
        let triggers = (0..ledger.fired.len() as u32).map(|trigger| Fired(TriggerId(trigger)));
        let fog = ledger.clear.iter().enumerate().flat_map(|(team, words)| {
            (0..words.len() as u32).map(move |word| Clear(TeamId(team as u8), word))
        });
        units.chain(sides).chain(villages).chain(triggers).chain(fog).for_each(visit);
    }
}

/// Something that may look different after a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    /// A unit has changed, or may have come into or gone out of somebody's sight.
    Unit(UnitId),
    /// A hex was left or entered, changed its owner, or gained or lost its fog.
    Hex(Hex),
    /// A side's gold or dialogue has changed.
    Side(SideId),
}

impl Board {
    /// Visits what `change` touched, now that its order has been made. Some may come twice.
    pub fn touched(
        &self,
        field: &Battlefield,
        change: Move<Property>,
        mut visit: impl FnMut(Touch),
    ) {
        match change.property {
            Property::Hex(_) | Property::Fired(_) => {}
            Property::Place(unit) | Property::Petrified(unit) => {
                visit(Touch::Unit(unit));
                let places = match change.property {
                    Property::Place(_) => [change.before, change.value].map(Place::decode),
                    _ => [self.unit(unit).place, Place::Unknown],
                };
                for hex in places.into_iter().filter_map(Place::hex) {
                    visit(Touch::Hex(hex));
                    let beside = self.neighbours(self.grid.cell(hex));
                    let hiders = beside.filter(|&(other, cell)| self.is_hiding(field, other, cell));
                    hiders.for_each(|(other, _)| visit(Touch::Unit(other)));
                }
            }
            Property::Health(unit)
            | Property::Kind(unit)
            | Property::Moves(unit)
            | Property::CanAttack(unit)
            | Property::Uncovered(unit) => visit(Touch::Unit(unit)),
            Property::Gold(side) | Property::Dialogue(side) => visit(Touch::Side(side)),
            Property::Owner(village) => visit(Touch::Hex(field.map.villages()[village as usize])),
            Property::Clear(_, word) => {
                let flipped = cells_of(word, (change.before ^ change.value) as u64);
                let hexes = flipped.map(|cell| field.map.hex(cell));
                for hex in hexes.filter(|&hex| self.grid.contains(hex)) {
                    visit(Touch::Hex(hex));
                    self.unit_at(hex).into_iter().for_each(|unit| visit(Touch::Unit(unit)));
                }
            }
        }
    }
}
