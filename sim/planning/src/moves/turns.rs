//! Who may move, as properties like any other.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerSet, Time};

use super::{Key, Store};

/// A side's place in the order of play, from 0. A player may play several sides, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SideId(pub u8);

impl SideId {
    /// This side's index into a list with one item per side.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// A side, or none, as the value of a property.
    pub fn encode(side: Option<SideId>) -> i64 {
        side.map_or(-1, |side| side.0.into())
    }

    /// The reverse of [`encode`](SideId::encode).
    pub fn decode(value: i64) -> Option<SideId> {
        u8::try_from(value).ok().map(SideId)
    }
}

/// Whose turn it is, and who holds or has booked the lock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turns {
    pub(super) present: PeerSet,
    pub(super) sides: Vec<SideTurn>,
    pub(super) holder: Option<SideId>,
    /// The side whose turn began last.
    pub(super) latest: Option<SideId>,
    pub(super) deadline: Time,
    pub(super) alarm: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SideTurn {
    pub on_turn: bool,
    pub turn: u32,
    /// The time that the side has blocked out, or `NEVER` for both.
    pub from: Time,
    pub until: Time,
}

/// A property of [`Turns`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TurnProperty {
    /// The side that holds the lock. This is the one that players contend for.
    Holder,
    /// The players who are present.
    Present,
    /// The side whose turn began last.
    Latest,
    /// When the turn ends by itself.
    Deadline,
    /// The next time at which something begins or expires.
    Alarm,
    /// Whether it is a side's turn.
    OnTurn(SideId),
    /// How many turns a side has begun.
    Turn(SideId),
    /// When a side's lock begins.
    From(SideId),
    /// When a side's lock expires.
    Until(SideId),
}

impl Key for TurnProperty {
    fn key(self) -> u64 {
        let (kind, side) = match self {
            TurnProperty::Holder => (0, 0),
            TurnProperty::Present => (1, 0),
            TurnProperty::Latest => (2, 0),
            TurnProperty::Deadline => (3, 0),
            TurnProperty::Alarm => (4, 0),
            TurnProperty::OnTurn(side) => (5, side.0),
            TurnProperty::Turn(side) => (6, side.0),
            TurnProperty::From(side) => (7, side.0),
            TurnProperty::Until(side) => (8, side.0),
        };
        kind << 8 | u64::from(side)
    }
}

impl Turns {
    /// Whether `side` may move now: it is on turn, and no other side holds the lock.
    #[inline]
    pub fn may_move(&self, side: SideId) -> bool {
        self.is_on_turn(side) && self.holder.is_none_or(|holder| holder == side)
    }

    /// Whether it is the turn of `side`.
    #[inline]
    pub fn is_on_turn(&self, side: SideId) -> bool {
        self.sides.get(side.index()).is_some_and(|side| side.on_turn)
    }

    /// How many turns `side` has begun.
    pub fn turn(&self, side: SideId) -> u32 {
        self.sides[side.index()].turn
    }

    /// The side that holds the lock.
    pub fn holder(&self) -> Option<SideId> {
        self.holder
    }

    /// The players who are present.
    #[inline]
    pub fn present(&self) -> PeerSet {
        self.present
    }

    /// When the game must next enact [`TurnOrder::Clock`](super::TurnOrder::Clock).
    #[inline]
    pub fn alarm(&self) -> Time {
        self.alarm
    }

    /// Every side, in the order of play.
    pub fn side_ids(&self) -> impl Iterator<Item = SideId> + use<> {
        (0..self.sides.len()).map(|side| SideId(side as u8))
    }
}

impl Store for Turns {
    type Property = TurnProperty;

    fn get(&self, property: TurnProperty) -> i64 {
        match property {
            TurnProperty::Holder => SideId::encode(self.holder),
            TurnProperty::Present => encode_peers(self.present),
            TurnProperty::Latest => SideId::encode(self.latest),
            TurnProperty::Deadline => self.deadline.as_micros(),
            TurnProperty::Alarm => self.alarm.as_micros(),
            TurnProperty::OnTurn(side) => self.sides[side.index()].on_turn.into(),
            TurnProperty::Turn(side) => self.sides[side.index()].turn.into(),
            TurnProperty::From(side) => self.sides[side.index()].from.as_micros(),
            TurnProperty::Until(side) => self.sides[side.index()].until.as_micros(),
        }
    }

    fn put(&mut self, property: TurnProperty, value: i64) {
        let time = Time::from_micros(value);
        match property {
            TurnProperty::Holder => self.holder = SideId::decode(value),
            TurnProperty::Present => {
                self.present = PeerSet::all(64).filter(|peer| value >> peer.0 & 1 == 1);
            }
            TurnProperty::Latest => self.latest = SideId::decode(value),
            TurnProperty::Deadline => self.deadline = time,
            TurnProperty::Alarm => self.alarm = time,
            TurnProperty::OnTurn(side) => self.sides[side.index()].on_turn = value != 0,
            TurnProperty::Turn(side) => self.sides[side.index()].turn = value as u32,
            TurnProperty::From(side) => self.sides[side.index()].from = time,
            TurnProperty::Until(side) => self.sides[side.index()].until = time,
        }
    }

    fn properties(&self, visit: &mut dyn FnMut(TurnProperty)) {
        use TurnProperty::*;
        let of_sides = self.side_ids().flat_map(|s| [OnTurn(s), Turn(s), From(s), Until(s)]);
        [Holder, Present, Latest, Deadline, Alarm].into_iter().chain(of_sides).for_each(visit);
    }
}

pub(super) fn encode_peers(peers: PeerSet) -> i64 {
    peers.into_iter().fold(0, |bits, peer| bits | 1 << peer.0)
}
