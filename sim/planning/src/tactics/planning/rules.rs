//! The hooks through which the whiteboard judges and commits plans on the hex board.

use super::judge::Judge;
use super::{Action, Doubt, Fact, Flaw, HexRules, facts};
use crate::moves::SideId;
use crate::tactics::{Battlefield, Board, Order, Outcome, View};
use crate::whiteboard::{Alliances, Claim, FactId, PlanRules, Prospect, Slate, World};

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
