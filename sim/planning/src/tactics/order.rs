//! What a side can order, what comes of it, and why it may be refused.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Health, Hex, KindId, Path, TriggerId, UnitId};

/// An order to a unit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// Walk as much of a path as this turn allows.
    Move {
        /// Who walks.
        unit: UnitId,
        /// Adjacent hexes, from the one that it stands on.
        path: Path,
        /// Whether to walk on when an enemy comes out of the fog.
        skip_sighted: bool,
    },
    /// Walk the whole of a path and, unless interrupted, attack from its end.
    Attack {
        /// Who attacks.
        unit: UnitId,
        /// As for a move. With one hex or none, it attacks from where it stands.
        path: Path,
        /// Whom it attacks.
        target: UnitId,
        /// The number of its weapon, from 0.
        weapon: u8,
    },
    /// Buy a unit.
    Recruit {
        /// One of the side's units that is still unrecruited, so that a plan can name it early.
        unit: UnitId,
        /// What to make of it.
        kind: KindId,
        /// A free hex of a castle in whose keep a leader stands.
        at: Hex,
    },
    /// Bring a unit in from the recall list.
    Recall {
        /// Which.
        unit: UnitId,
        /// As for a recruit.
        at: Hex,
    },
}

impl Order {
    /// The unit that it is given to.
    #[inline]
    pub fn unit(&self) -> UnitId {
        let (Order::Move { unit, .. }
        | Order::Attack { unit, .. }
        | Order::Recruit { unit, .. }
        | Order::Recall { unit, .. }) = *self;
        unit
    }

    /// The unit that is attacked.
    pub fn target(&self) -> Option<UnitId> {
        if let Order::Attack { target, .. } = *self { Some(target) } else { None }
    }

    /// The path, which is empty unless the unit walks or attacks.
    #[inline]
    pub fn path(&self) -> &[Hex] {
        match self {
            Order::Move { path, .. } | Order::Attack { path, .. } => path,
            Order::Recruit { .. } | Order::Recall { .. } => &[],
        }
    }

    /// The hex on which it is to leave its unit, if it names one.
    #[inline]
    pub fn destination(&self) -> Option<Hex> {
        match *self {
            Order::Recruit { at, .. } | Order::Recall { at, .. } => Some(at),
            _ => self.path().last().copied(),
        }
    }
}

/// What came of an [`Order`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The walk, if there was one. A recruit or a recall that an unseen enemy blocked has one of
    /// no steps.
    pub walk: Option<Walk>,
    /// How the attacker and its target came out of the fight, if there was one.
    pub fight: Option<[Health; 2]>,
}

impl Outcome {
    /// Whether something stopped the walk.
    #[inline]
    pub fn is_interrupted(&self) -> bool {
        self.walk.as_ref().is_some_and(|walk| walk.stop.is_some())
    }
}

/// What came of walking a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Walk {
    /// Where the unit started.
    pub from: Hex,
    /// Where it stands now.
    pub to: Hex,
    /// The index of that hex in the path.
    pub steps: usize,
    /// What interrupted it. Running out of moves, or into a known zone of control, is no stop.
    pub stop: Option<Stop>,
    /// The trigger that it fired, which stops it unless an ambush on the same hex did.
    pub trigger: Option<TriggerId>,
    /// Whether it took a village.
    pub captured: bool,
}

/// What interrupted a walk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// These concealed enemies were next to a hex that it entered.
    Ambushed(SmallVec<[UnitId; 2]>),
    /// This enemy came out of the fog.
    Sighted(UnitId),
    /// This enemy stood on the next hex, or where the unit was to be brought in.
    Blocked(UnitId),
    /// It fired a trigger.
    Triggered,
}

impl Stop {
    /// The enemies that this stop found.
    pub(super) fn uncovered(&self) -> &[UnitId] {
        match self {
            Stop::Ambushed(units) => units,
            Stop::Blocked(unit) => std::slice::from_ref(unit),
            Stop::Sighted(_) | Stop::Triggered => &[],
        }
    }
}

/// Why an [`Order`] is illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    /// The order names a unit that does not exist.
    #[error("there is no such unit")]
    NoSuchUnit,
    /// The unit is dead, in reserve or unrecruited.
    #[error("the unit is not on the board")]
    NotOnBoard,
    /// The unit is stone.
    #[error("the unit is petrified")]
    Petrified,
    /// The path starts elsewhere.
    #[error("the unit is not at the start of the path")]
    NotAtStart,
    /// The path jumps, or leaves the map.
    #[error("the path is not a chain of adjacent hexes on the map")]
    BrokenPath,
    /// No route leads to the hex.
    #[error("there is no route to that hex")]
    NoRoute,
    /// Nothing is left of the path once it is trimmed.
    #[error("the unit cannot reach any free hex of the path")]
    NoStep,
    /// The hex to attack from cannot be reached this turn, or is not next to the target.
    #[error("the target is out of reach")]
    OutOfReach,
    /// The target is an ally, stone, dead or unseen. The refusal does not say which.
    #[error("there is no such enemy in sight")]
    NoTarget,
    /// The unit has attacked, or has only just arrived.
    #[error("the unit has no attack left this turn")]
    NoAttackLeft,
    /// The unit has no weapon of that number.
    #[error("the unit has no such weapon")]
    NoSuchWeapon,
    /// The side cannot recruit that kind, or that unit is taken or not in reserve.
    #[error("the side has no such unit to bring in")]
    NotAvailable,
    /// No leader's keep is joined to the hex.
    #[error("no leader stands in a keep of that castle")]
    NoLeader,
    /// Somebody stands on the hex.
    #[error("the hex is occupied")]
    Occupied,
    /// The side cannot pay.
    #[error("there is not enough gold")]
    NoGold,
    /// The side has a dialogue to answer first.
    #[error("a dialogue is waiting for an answer")]
    InDialogue,
    /// No dialogue is open, or it has no such answer.
    #[error("there is no such choice to make")]
    NoSuchChoice,
}
