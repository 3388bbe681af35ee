//! What can be planned on the hex board, and how a plan can fall short.

use serde::{Deserialize, Serialize};

use crate::tactics::{Hex, Order, UnitId};

/// The rules by which plans on a [`Board`](crate::tactics::Board) are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HexRules;

/// A planned action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Carry out an order. Its path is a whole route, which may take several turns, and begins on
    /// the hex where the unit will stand even if it attacks from there.
    Order(Order),
    /// Make later plans as if a unit were dead. It may be anybody's.
    SupposeDead(UnitId),
}

impl From<Order> for Action {
    fn from(order: Order) -> Action {
        Action::Order(order)
    }
}

impl Action {
    /// The order, unless this is a supposition.
    #[inline]
    pub fn order(&self) -> Option<&Order> {
        if let Action::Order(order) = self { Some(order) } else { None }
    }

    /// The unit that acts, or is supposed dead.
    #[inline]
    pub fn unit(&self) -> UnitId {
        match self {
            Action::Order(order) => order.unit(),
            Action::SupposeDead(unit) => *unit,
        }
    }

    /// Makes it about `other`, in place of its [`unit`](Action::unit).
    pub fn reassign(&mut self, other: UnitId) {
        let (Action::SupposeDead(unit)
        | Action::Order(
            Order::Move { unit, .. }
            | Order::Attack { unit, .. }
            | Order::Recruit { unit, .. }
            | Order::Recall { unit, .. },
        )) = self;
        *unit = other;
    }

    /// The unit that is recruited.
    #[inline]
    pub fn recruit(&self) -> Option<UnitId> {
        if let Action::Order(Order::Recruit { unit, .. }) = *self { Some(unit) } else { None }
    }

    /// The unit that is attacked.
    pub fn target(&self) -> Option<UnitId> {
        self.order()?.target()
    }

    /// The route, which is empty unless the unit walks or attacks.
    #[inline]
    pub fn path(&self) -> &[Hex] {
        self.order().map_or(&[], Order::path)
    }

    /// The hex on which it leaves its unit.
    #[inline]
    pub fn destination(&self) -> Option<Hex> {
        self.order()?.destination()
    }
}

/// Why a plan is invalid, by what its side knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Flaw {
    /// The unit is another side's, or does not exist.
    #[error("the unit is not this side's")]
    NotYours,
    /// The unit is dead, supposed dead, in reserve or unrecruited.
    #[error("the unit is not on the board")]
    NotOnBoard,
    /// The unit is stone.
    #[error("the unit is petrified")]
    Petrified,
    /// The plans before this one leave the unit somewhere else.
    #[error("the unit is not at the start of the route")]
    Elsewhere,
    /// The route jumps, leaves the map or crosses terrain that the unit cannot enter.
    #[error("the unit has no way there")]
    NoRoute,
    /// An enemy stands on the route.
    #[error("an enemy is in the way")]
    Blocked,
    /// Somebody stands, or is planned to stand, where the unit has to stop.
    #[error("the hex is occupied")]
    Occupied,
    /// The target is an ally, stone, dead or unseen. The flaw does not say which.
    #[error("there is no such enemy in sight")]
    NoTarget,
    /// The route does not end next to the target.
    #[error("the target is out of reach")]
    OutOfReach,
    /// The unit has no weapon of that number.
    #[error("the unit has no such weapon")]
    NoSuchWeapon,
    /// The side cannot recruit that kind, or that unit is taken or not in reserve.
    #[error("the side has no such unit to bring in")]
    NotAvailable,
    /// No leader will be in a keep that is joined to the hex.
    #[error("no leader stands in a keep of that castle")]
    NoLeader,
    /// The plans before this one leave too little gold.
    #[error("there is not enough gold")]
    NoGold,
    /// A supposition was to be committed before it had come true.
    #[error("the unit that is supposed dead still stands")]
    StillStands,
}

/// What a contingent plan counts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    /// That this unit dies.
    Falls(UnitId),
    /// That this unit lives through the fights that are planned before.
    Survives(UnitId),
}
