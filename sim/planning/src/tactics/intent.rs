//! Orders that say only what is wanted, and leave the route and the numbers to be looked up.

use serde::{Deserialize, Serialize};

use super::{Battlefield, Board, Hex, KindId, Order, Path, Refusal, Router, UnitId};
use crate::moves::SideId;

/// An [`Order`] as a person or a script gives it, before the board is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    /// Walk towards a hex by the quickest route, as far as this turn allows.
    Move {
        /// Who walks.
        unit: UnitId,
        /// Where to.
        to: Hex,
        /// Whether to walk on when an enemy comes out of the fog.
        skip_sighted: bool,
    },
    /// Attack.
    Attack {
        /// Who attacks.
        unit: UnitId,
        /// Whom.
        target: UnitId,
        /// The hex to walk to first, if any.
        from: Option<Hex>,
        /// The weapon's name, if not the first.
        weapon: Option<String>,
    },
    /// Buy the side's next recruit.
    Recruit {
        /// Who buys.
        side: SideId,
        /// What.
        kind: KindId,
        /// Where it appears.
        at: Hex,
    },
}

impl Intent {
    /// The side whose order it is, or `None` if it names no real unit or side.
    pub fn side(&self, field: &Battlefield) -> Option<SideId> {
        match *self {
            Intent::Move { unit, .. } | Intent::Attack { unit, .. } => field.side_of(unit),
            Intent::Recruit { side, .. } => (side.index() < field.sides.len()).then_some(side),
        }
    }

    /// The unit that it is given to, if it names one.
    pub fn unit(&self) -> Option<UnitId> {
        match *self {
            Intent::Move { unit, .. } | Intent::Attack { unit, .. } => Some(unit),
            Intent::Recruit { .. } => None,
        }
    }

    /// The order that this comes to on `board`, by what its side can see.
    pub fn order(
        &self,
        field: &Battlefield,
        board: &Board,
        router: &mut Router,
    ) -> Result<Order, Refusal> {
        let side = self.side(field).ok_or(Refusal::NoSuchUnit)?;
        let mut route = |unit, goal| {
            let mover = field.mover(board.unit(unit)).ok_or(Refusal::NotOnBoard)?;
            let view = board.view(field, field.side(side).team);
            router.route(&field.map, &view, &mover, goal).ok_or(Refusal::NoRoute)
        };
        Ok(match *self {
            Intent::Move { unit, to, skip_sighted } => {
                Order::Move { unit, path: route(unit, to)?, skip_sighted }
            }
            Intent::Attack { unit, target, from, ref weapon } => {
                let path = from.map_or(Ok(Path::new()), |from| route(unit, from))?;
                let named = |name| field.kind(board.unit(unit).kind).weapon(name);
                let weapon =
                    weapon.as_deref().map_or(Some(0), named).ok_or(Refusal::NoSuchWeapon)?;
                Order::Attack { unit, path, target, weapon }
            }
            Intent::Recruit { kind, at, .. } => {
                let unit = board.next_recruit(field, side, UnitId(0));
                Order::Recruit { unit: unit.ok_or(Refusal::NotAvailable)?, kind, at }
            }
        })
    }
}
