//! What goes into the pipeline, and what comes out.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, Time};

use super::{Move, PropertyOf, Rules, Verdict};

/// Names a proposal on every peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MoveId {
    /// The player who proposed it, or `None` for the game itself.
    pub by: Option<PeerId>,
    /// Its place among that proposer's submissions, from 1.
    pub serial: u32,
}

/// An order as a player hands it in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission<O> {
    /// What is asked for.
    pub order: O,
    /// Whether it is void unless the player's previous order is carried out in full.
    pub chained: bool,
    /// The player's own name for it, such as a plan's number, which comes back in the report.
    pub tag: u32,
}

impl<O> From<O> for Submission<O> {
    fn from(order: O) -> Submission<O> {
        Submission { order, chained: false, tag: 0 }
    }
}

/// A submitted order: one move, or a set of them that is made whole or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal<O> {
    /// Who proposed it.
    pub id: MoveId,
    /// When.
    pub at: Time,
    /// What is asked for.
    pub order: O,
    /// Whether it is void unless the proposer's previous order was carried out in full.
    pub chained: bool,
    /// The tag that it was submitted with.
    pub tag: u32,
    /// Who was asked to evaluate it.
    pub evaluators: PeerSet,
    /// Whether they changed the order.
    pub amended: bool,
}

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

/// The end of a proposal. Each gets exactly one.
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

/// Something that the pipeline has to tell.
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
