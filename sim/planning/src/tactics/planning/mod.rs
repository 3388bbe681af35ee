//! The hex rules for the [whiteboard](crate::whiteboard).
//!
//! ```
//! # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
//! use waylay::kernel::PeerSet;
//! use waylay::moves::SideId;
//! use waylay::tactics::planning::{Flaw, HexRules};
//! use waylay::tactics::{BoardSettings, Order, Router, UnitId, hex};
//! use waylay::value::Names;
//! use waylay::whiteboard::{Edit, Position, Prefix, Status, Turn, Whiteboard, World};
//!
//! let settings = BoardSettings::parse(
//!     r#"(map: ["......"], units: [
//!         (id: "knight", side: "ana", at: (1, 1)),
//!         (id: "archer", side: "ana", at: (2, 1)),
//!     ])"#,
//! )?;
//! let (field, board) = settings.load(&Names::of("peer", [&"ana".into()])?, PeerSet::all(1))?;
//! let world = World::<HexRules> { setup: &field, state: &board, side: SideId(0), turn: Turn::FIRST };
//!
//! // Both units plan to stop on one hex, so the second plan is invalid.
//! let mut whiteboard = Whiteboard::default();
//! let mut plans = Vec::new();
//! for unit in [UnitId(0), UnitId(1)] {
//!     let so_far = whiteboard.project(world, Prefix::All).unwrap();
//!     let path = so_far.route(&mut Router::default(), unit, 0, hex(5, 1));
//!     let action = Order::Move { unit, path, skip_sighted: false }.into();
//!     plans.push(whiteboard.plan(Position::EndOf(1), action)?);
//!     whiteboard.judge(world);
//! }
//! assert_eq!(whiteboard.queue().get(plans[1]).unwrap().status, Status::Invalid(Flaw::Occupied));
//!
//! // It recovers when the first is taken back.
//! whiteboard.edit(Edit::Delete(plans[0]))?;
//! assert_eq!(whiteboard.judge(world)[0].status, Status::Valid { starts: 1, ends: 1 });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod assault;
mod bot;
mod facts;
mod foes;
mod intent;
mod judge;
mod outlook;
mod trek;

pub use action::{Action, Doubt, Flaw};
pub use assault::{Assault, PlannedAttack};
pub use bot::{Bot, Request, Style};
pub use facts::{Fact, Standing, touched};

use self::judge::Judge;
use super::{Battlefield, Board, Order, Outcome, View};
use crate::moves::SideId;
use crate::whiteboard::{Alliances, Claim, FactId, PlanRules, Prospect, Slate, World};

/// The rules by which plans on a [`Board`] are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HexRules;

impl PlanRules for HexRules {
    type Setup = Battlefield;
    type State = Board;
    type Action = Action;
    type Fact = Fact;
    type Flaw = Flaw;
    type Doubt = Doubt;
    type Order = Order;
    type Outcome = Outcome;

    #[inline]
    fn fact(world: World<'_, HexRules>, id: FactId) -> Fact {
        facts::read(world, id)
    }

    #[inline]
    fn judge(
        field: &Battlefield,
        side: SideId,
        action: &Action,
        ahead: u16,
        slate: &mut impl Slate<HexRules>,
    ) -> Result<Prospect<HexRules>, Flaw> {
        Judge { field, slate, ahead, doubt: None }.action(side, action)
    }

    fn order(
        field: &Battlefield,
        action: &Action,
        slate: &mut impl Slate<HexRules>,
    ) -> Result<Option<Order>, Flaw> {
        Judge { field, slate, ahead: 0, doubt: None }.order(action)
    }

    /// The route from where the unit stopped, and whatever it did not get to do at its end.
    fn rest(action: &Action, outcome: &Outcome) -> Option<Action> {
        let mut rest = action.order()?.clone();
        if let Order::Move { path, .. } | Order::Attack { path, .. } = &mut rest
            && let Some(walk) = &outcome.walk
            && path.get(walk.steps) == Some(&walk.to)
        {
            path.drain(..walk.steps);
        }
        let is_over = match &rest {
            Order::Move { path, .. } => path.len() == 1,
            Order::Attack { .. } => outcome.fight.is_some(),
            Order::Recruit { .. } | Order::Recall { .. } => *outcome == Outcome::default(),
        };
        (!is_over).then_some(rest.into())
    }

    fn is_interrupted(outcome: &Outcome) -> bool {
        outcome.is_interrupted()
    }

    fn is_busy(world: World<'_, HexRules>) -> bool {
        world.state.dialogue(world.side).is_some()
    }

    #[inline]
    fn reserves(action: &Action) -> Option<FactId> {
        action.recruit().map(facts::of_unit)
    }

    fn claim(field: &Battlefield, action: &Action) -> Option<Claim> {
        let grid = field.map.grid();
        let hex = action.destination().filter(|&hex| grid.contains(hex))?;
        Some(Claim { by: facts::of_unit(action.unit()), on: facts::of_cell(field, grid.cell(hex)) })
    }
}

impl<'a> World<'a, HexRules> {
    /// The board as the side's team sees it.
    #[inline]
    pub fn view(&self) -> View<'a> {
        self.state.view(self.setup, self.setup.side(self.side).team)
    }
}

impl From<&Battlefield> for Alliances {
    fn from(field: &Battlefield) -> Alliances {
        Alliances::new(&Vec::from_iter(field.sides.iter().map(|side| (side.player, side.team))))
    }
}
