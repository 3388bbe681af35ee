//! What a game tells the pipeline.

use std::fmt::Debug;

use waylay_core::kernel::PeerSet;

use super::{Condition, MoveDraft, Panel, Proposal, Reconcile, Store};

/// The property type of a rule set.
pub type PropertyOf<R> = <<R as Rules>::State as Store>::Property;

/// The unchanging rules of a game. Only [`evaluate`](Rules::evaluate) has no default.
pub trait Rules: Sized {
    /// The strict state.
    type State: Store;
    /// What a player, or the game itself, can ask for.
    type Order: Clone + PartialEq + Debug;
    /// What an order came to.
    type Outcome;
    /// Why an order is illegal.
    type Refusal;

    /// Turns an order into moves, writing to `state` only through `draft`.
    ///
    /// It may be called more than once for one proposal, and may refuse after it has begun to
    /// write: the pipeline takes back whatever is not to stand.
    fn evaluate(
        &self,
        state: &mut Self::State,
        proposal: &Proposal<Self::Order>,
        draft: &mut MoveDraft<PropertyOf<Self>>,
    ) -> Result<Self::Outcome, Self::Refusal>;

    /// When queued moves go on to be evaluated. The default is at once.
    fn condition(&self) -> &Condition {
        &Condition::AtOnce
    }

    /// How many moves `order` counts as in the queue, or `None` if it does not queue at all.
    fn weight(&self, _order: &Self::Order) -> Option<u32> {
        Some(1)
    }

    /// The players who must evaluate `order`, if the rules alone are not enough.
    fn panel(&self, _order: &Self::Order) -> Option<&Panel> {
        None
    }

    /// What happens when several players claim `property`. The default is that the earliest wins.
    fn reconcile(&self, _property: PropertyOf<Self>) -> &Reconcile {
        &Reconcile::Earliest
    }

    /// The game's own rule: under [`Reconcile::Own`], the claim of greatest merit wins.
    fn merit(
        &self,
        _state: &Self::State,
        _proposal: &Proposal<Self::Order>,
        _property: PropertyOf<Self>,
        _value: i64,
    ) -> i64 {
        0
    }

    /// Whether `property` may take a `value` that came of combining several moves.
    fn admits(&self, _property: PropertyOf<Self>, _value: i64) -> bool {
        true
    }

    /// Whether an order was carried out in full, so that one chained to it may follow.
    fn completes(&self, _outcome: &Self::Outcome) -> bool {
        true
    }

    /// Who, besides the mover and the evaluators, should hear that an order was carried out.
    fn audience(
        &self,
        _state: &Self::State,
        _order: &Self::Order,
        _outcome: &Self::Outcome,
    ) -> PeerSet {
        PeerSet::EMPTY
    }
}
