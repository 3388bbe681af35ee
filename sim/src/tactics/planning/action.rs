//! What can be planned on the hex board, and how a plan can fall short.

use serde::{Deserialize, Serialize};

use crate::tactics::{Hex, KindId, Path, UnitId};

/// A planned action. Its route is fixed when it is made, and may take several turns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Walk a route.
    Move {
        /// Who walks.
        unit: UnitId,
        /// Adjacent hexes, from the one that it will stand on.
        path: Path,
        /// Whether to walk on when an enemy comes out of the fog.
        skip_sighted: bool,
    },
    /// Walk a route, and attack from its end.
    Attack {
        /// Who attacks.
        unit: UnitId,
        /// As for a move. With one hex, it attacks from where it stands.
        path: Path,
        /// Whom it attacks.
        target: UnitId,
        /// The number of its weapon, from 0.
        weapon: u8,
    },
    /// Buy a unit.
    Recruit {
        /// The unit that it will be, which later plans can name.
        unit: UnitId,
        /// What to make of it.
        kind: KindId,
        /// Where it appears.
        at: Hex,
    },
    /// Bring a unit in from the recall list.
    Recall {
        /// Which.
        unit: UnitId,
        /// Where it appears.
        at: Hex,
    },
    /// Make later plans as if a unit were dead.
    SupposeDead {
        /// Which. It may be anybody's.
        unit: UnitId,
    },
}

impl Action {
    /// The unit that acts, or is supposed dead.
    #[inline]
    pub fn unit(&self) -> UnitId {
        match *self {
            Action::Move { unit, .. }
            | Action::Attack { unit, .. }
            | Action::Recruit { unit, .. }
            | Action::Recall { unit, .. }
            | Action::SupposeDead { unit } => unit,
        }
    }

    /// The unit that is attacked.
    pub fn target(&self) -> Option<UnitId> {
        if let Action::Attack { target, .. } = *self { Some(target) } else { None }
    }

    /// The route, which is empty unless the unit walks or attacks.
    #[inline]
    pub fn path(&self) -> &[Hex] {
        match self {
            Action::Move { path, .. } | Action::Attack { path, .. } => path,
            _ => &[],
        }
    }

    /// The hex on which it leaves its unit.
    #[inline]
    pub fn destination(&self) -> Option<Hex> {
        match *self {
            Action::Recruit { at, .. } | Action::Recall { at, .. } => Some(at),
            _ => self.path().last().copied(),
        }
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
