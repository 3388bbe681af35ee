//! What the pipeline tells the game: questions to evaluators, their decisions, and results.

use waylay_core::kernel::{PeerSet, Time};

use super::{Move, MoveId, PropertyOf, Proposal, Rules, Verdict};

/// Why a proposal was not made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason<P, R> {
    /// The rules forbid it.
    Illegal(R),
    /// The rules allowed it when it was evaluated, but the state has changed since.
    NoLongerPossible(R),
    /// Its evaluators turned it down.
    Rejected,
    /// Its evaluators did not decide in time, and the stated outcome is to reject.
    TimedOut,
    /// Another proposal won a property that both claimed.
    Lost {
        /// The property.
        property: P,
        /// The winner.
        to: MoveId,
    },
    /// Several players claimed a property whose rule is to reject them all.
    Contested(P),
    /// Combined with the others, it would give the property a value that the rules do not admit.
    Uncombinable(P),
    /// It was chained to an order that was refused, amended or cut short.
    ChainBroken,
}

/// The [`Reason`] of a rule set.
pub type ReasonOf<R> = Reason<PropertyOf<R>, <R as Rules>::Refusal>;

/// The result of a proposal. Each gets exactly one.
pub struct Report<'a, R: Rules> {
    /// The proposal, as amended.
    pub proposal: &'a Proposal<R::Order>,
    /// What came of it, or why nothing did.
    pub result: Result<R::Outcome, ReasonOf<R>>,
    /// The moves made. There are none after a refusal.
    pub moves: &'a [Move<PropertyOf<R>>],
    /// Who should be told: the mover, the evaluators, and whomever the rules name.
    pub audience: PeerSet,
}

/// A step in a proposal's progress, as [`advance`](super::Pipeline::advance) reports it.
pub enum Notice<'a, R: Rules> {
    /// A proposal has been put to its evaluators.
    Asked {
        /// The proposal.
        proposal: &'a Proposal<R::Order>,
        /// When their time runs out.
        deadline: Time,
    },
    /// The evaluation of a proposal by players has ended.
    Decided {
        /// The proposal, as it was put.
        proposal: &'a Proposal<R::Order>,
        /// The outcome.
        verdict: &'a Verdict<R::Order>,
        /// The evaluators who never answered, if the outcome is that of the timeout.
        silent: Option<PeerSet>,
    },
    /// A proposal has been made or refused.
    Report(Report<'a, R>),
}
