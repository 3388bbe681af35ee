//! The built-in game's rules, as the pipeline sees them.

use waylay_core::kernel::{PeerId, PeerSet};
use waylay_planning::moves::{
    Approval, Condition, MoveDraft, Proposal, Reconcile, Rules, SideId, Store, TurnChange,
    TurnOrder, TurnProperty, TurnRefusal,
};
use waylay_planning::tactics::{self, TeamId, UnitId};

use super::{Order, Outcome, Property, Refusal, Setup, State};

impl Rules for Setup {
    type State = State;
    type Order = Order;
    type Outcome = Outcome;
    type Refusal = Refusal;

    fn evaluate(
        &self,
        state: &mut State,
        proposal: &Proposal<Order>,
        draft: &mut MoveDraft<Property>,
    ) -> Result<Outcome, Refusal> {
        let (field, by) = (&self.field, proposal.id.by);
        let order = match &proposal.order {
            Order::Board(order) => {
                self.permit(state, by, field.side_of(order.unit()))?;
                order.clone()
            }
            Order::Intent(intent) => {
                self.permit(state, by, intent.side(field))?;
                intent.order(field, &state.board, &mut state.router)?
            }
            Order::Choose { side, choice } => {
                self.permit(state, by, Some(*side))?;
                return Ok(Outcome::Chose(state.board.choose(field, *side, choice, draft)?));
            }
            Order::Turn(order) => return self.change_turns(state, by, *order, draft),
            Order::Edits(edits) => {
                self.permit(state, by, by.and_then(|by| self.turns.side_of(&state.turns, by)))?;
                self.properties.evaluate(&mut state.properties, by, edits, draft)?;
                return Ok(Outcome::Done);
            }
            Order::Pass => return Ok(Outcome::Done),
            Order::Bots(order) => {
                return Ok(Outcome::Bots(state.bots.evaluate(&self.bots, by, *order, draft)?));
            }
        };
        let outcome = state.board.execute(field, &order, draft)?;
        Ok(Outcome::Board(order, outcome))
    }

    fn condition(&self) -> &Condition {
        &self.condition
    }

    fn weight(&self, order: &Order) -> Option<u32> {
        match order {
            Order::Edits(edits) => Some(edits.len() as u32),
            Order::Bots(_) => None,
            _ => Some(1),
        }
    }

    fn approval(&self, order: &Order) -> Option<&Approval> {
        match order {
            Order::Board(_) | Order::Intent(_) | Order::Choose { .. } | Order::Turn(_) => {
                self.approval.as_ref()
            }
            Order::Edits(edits) => self.properties.approval(edits),
            Order::Pass | Order::Bots(_) => None,
        }
    }

    fn reconcile(&self, property: Property) -> &Reconcile {
        match property {
            Property::Board(property) if property.is_contested() => &self.reconcile,
            Property::Turn(TurnProperty::Holder) => &self.reconcile,
            Property::Named(id) => &self.properties.declared[id.0 as usize].reconcile,
            _ => &Reconcile::InOrder,
        }
    }

    /// The nearest wins: the unit with the least way to go, or the move that changes a value least.
    fn merit(
        &self,
        state: &State,
        proposal: &Proposal<Order>,
        property: Property,
        value: i64,
    ) -> i64 {
        let goal = match property {
            Property::Named(_) => {
                return -value.saturating_sub(state.get(property)).saturating_abs();
            }
            Property::Board(tactics::Property::Hex(hex)) => Some(hex),
            Property::Board(tactics::Property::Place(unit) | tactics::Property::Health(unit)) => {
                state.board.unit(unit).at()
            }
            _ => None,
        };
        let start = unit_of(&proposal.order).and_then(|unit| state.board.unit(unit).at());
        start.zip(goal).map_or(0, |(start, goal)| -i64::from(start.distance(goal)))
    }

    fn admits(&self, property: Property, value: i64) -> bool {
        let Property::Named(id) = property else { return false };
        self.properties.declared[id.0 as usize].range.contains(&value)
    }

    fn completes(&self, outcome: &Outcome) -> bool {
        !matches!(outcome, Outcome::Board(_, outcome) if outcome.is_interrupted())
    }

    fn audience(&self, state: &State, order: &Order, outcome: &Outcome) -> PeerSet {
        match (order, outcome) {
            (_, Outcome::Board(order, outcome)) => self.witnesses(state, order, outcome),
            (_, Outcome::Chose(dialogue)) => {
                self.teams[self.field.side(dialogue.side).team.index()]
            }
            (Order::Edits(edits), _) => (edits.iter())
                .filter_map(|edit| self.properties.get(edit.property()))
                .fold(PeerSet::EMPTY, |watchers, declared| watchers | declared.watchers),
            _ => self.lobby.players,
        }
    }
}

impl Setup {
    /// Whether `by` may move `side` now. The game itself always may.
    #[inline]
    fn permit(
        &self,
        state: &State,
        by: Option<PeerId>,
        side: Option<SideId>,
    ) -> Result<(), Refusal> {
        let Some(by) = by else { return Ok(()) };
        Ok(self.turns.permit(&state.turns, by, side.ok_or(TurnRefusal::NotYours)?)?)
    }

    fn change_turns(
        &self,
        state: &mut State,
        by: Option<PeerId>,
        order: TurnOrder,
        draft: &mut MoveDraft<Property>,
    ) -> Result<Outcome, Refusal> {
        let changes = self.turns.evaluate(&mut state.turns, by, order, draft)?;
        if matches!(order, TurnOrder::End(side) if state.board.dialogue(side).is_some()) {
            return Err(tactics::Refusal::InDialogue.into());
        }
        for &change in &changes {
            match change {
                TurnChange::Began(side, turn) => {
                    state.board.begin_turn(&self.field, side, turn, draft)
                }
                TurnChange::Ended(side, _) => state.board.end_turn(&self.field, side, draft),
                _ => {}
            }
        }
        Ok(Outcome::Turn(changes))
    }

    /// The mover's team, the team that was attacked, and every team that now sees the unit.
    fn witnesses(
        &self,
        state: &State,
        order: &tactics::Order,
        outcome: &tactics::Outcome,
    ) -> PeerSet {
        let field = &self.field;
        let attacked = outcome.fight.and(order.target()).map(|target| field.team_of(target));
        let is_witness = |team| {
            team == field.team_of(order.unit())
                || Some(team) == attacked
                || state.board.view(field, team).sees(order.unit())
        };
        (self.teams.iter().zip(0..))
            .filter(|&(players, team)| !players.is_empty() && is_witness(TeamId(team)))
            .fold(PeerSet::EMPTY, |witnesses, (&players, _)| witnesses | players)
    }
}

fn unit_of(order: &Order) -> Option<UnitId> {
    match order {
        Order::Board(order) => Some(order.unit()),
        Order::Intent(intent) => intent.unit(),
        _ => None,
    }
}
