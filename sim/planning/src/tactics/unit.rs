//! The state of one unit.

use serde::{Deserialize, Serialize};

use super::{Health, Hex, KindId, hex};

/// Where a unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// On the board.
    At(Hex),
    /// On its side's recall list.
    Reserve,
    /// It has not been recruited yet.
    Unrecruited,
    /// It has died.
    Dead,
    /// An enemy that is out of sight, on a board [as a team knows it](super::Board::known_to).
    Unknown,
}

impl Place {
    /// The hex, if it is on the board.
    #[inline]
    pub fn hex(self) -> Option<Hex> {
        if let Place::At(hex) = self { Some(hex) } else { None }
    }

    /// The place that is this value of [`Property::Place`](super::Property::Place).
    #[inline]
    pub fn decode(value: i64) -> Place {
        match value {
            0.. => Place::At(hex((value >> 16) as u16, value as u16)),
            -1 => Place::Reserve,
            -2 => Place::Unrecruited,
            -3 => Place::Dead,
            _ => Place::Unknown,
        }
    }
}

impl From<Place> for i64 {
    #[inline]
    fn from(place: Place) -> i64 {
        match place {
            Place::At(hex) => i64::from(hex.x) << 16 | i64::from(hex.y),
            Place::Reserve => -1,
            Place::Unrecruited => -2,
            Place::Dead => -3,
            Place::Unknown => -4,
        }
    }
}

/// The state of a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Where it is.
    pub place: Place,
    /// Its kind, which means nothing while it is unrecruited or unknown.
    pub kind: KindId,
    /// Its hit points and ailments.
    pub health: Health,
    /// The moves that it has left this turn.
    pub moves: u8,
    /// Whether it may still attack this turn.
    pub can_attack: bool,
    /// Whether it has been found, and cannot hide until its next turn.
    pub uncovered: bool,
    /// Whether it is stone: it neither acts, spots, holds a zone nor can be attacked.
    pub petrified: bool,
}

impl Unit {
    /// A unit of which nothing can be said but its `place`.
    pub const fn blank(place: Place) -> Unit {
        Unit {
            place,
            kind: KindId(0),
            health: Health::of(0),
            moves: 0,
            can_attack: false,
            uncovered: false,
            petrified: false,
        }
    }

    /// Its hex, if it is on the board.
    #[inline]
    pub fn at(&self) -> Option<Hex> {
        self.place.hex()
    }

    /// How it would stand in a fight, if it is on the board.
    pub fn combatant(&self) -> Option<Combatant> {
        Some(Combatant { kind: self.kind, at: self.at()?, health: self.health })
    }
}

/// A unit as it would stand in a fight.
#[derive(Clone, Copy, Debug)]
pub struct Combatant {
    /// Its kind.
    pub kind: KindId,
    /// Its hex, which must be on the map.
    pub at: Hex,
    /// Its health.
    pub health: Health,
}
