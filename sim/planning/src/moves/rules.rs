//! What a game tells the pipeline.

use std::fmt::Debug;

use serde::Deserialize;
use waylay_core::kernel::{PeerId, PeerSet};

use super::{Approval, Condition, MoveDraft, Proposal, Store};

/// The property type of a rule set.
pub type PropertyOf<R> = <<R as Rules>::State as Store>::Property;

/// The unchanging rules of a game. Only [`evaluate`](Rules::evaluate) has no default.
///
/// The [module's page](super) has a complete example.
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
    /// write: the pipeline undoes the writes of an order that is not made.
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
    fn approval(&self, _order: &Self::Order) -> Option<&Approval> {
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

/// What happens when moves by different players, implemented together, claim one property.
///
/// One player's own moves never conflict: they follow one another. `P` identifies a player.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Reconcile<P = PeerId> {
    /// The earliest proposal wins. A tie goes to the player listed first.
    #[default]
    Earliest,
    /// The latest proposal wins. A tie goes to the player listed last.
    Latest,
    /// The player who comes first in this list wins. Those not in it come last, earliest first.
    Priority(Vec<P>),
    /// All are made, and their values merged.
    Combine(Combine),
    /// None is made.
    RejectAll,
    /// The winner is picked at random from the seed. Each player has the same chance.
    Draw,
    /// The claim of the greatest [merit](Rules::merit) wins, and then the earliest.
    Own,
    /// There is no conflict: each is evaluated in turn, after the one before has been made.
    InOrder,
}

/// How the values of several moves merge. Except under `Sum`, each player's last value counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Combine {
    /// The property changes by the sum of the changes.
    Sum,
    /// It takes the least value.
    Min,
    /// It takes the greatest value.
    Max,
    /// It takes the mean value, rounded down.
    Mean,
}
