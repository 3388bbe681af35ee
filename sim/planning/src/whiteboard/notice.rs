//! What a desk tells its player: changes of status, and the results of commits.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::{Change, PlanId, PlanRules};

/// Something that the player should be shown.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice<R: PlanRules> {
    /// A plan is new, or its status has changed.
    Judged(Change<R>),
    /// A commit has had its result.
    Committed {
        /// The plan's action, as it was committed.
        action: R::Action,
        /// What came of it.
        fate: Fate,
        /// How long that took to learn.
        latency: Time,
        /// Whether it was sent in a batch, and so did not wait for the one before.
        chained: bool,
    },
    /// A single plan was not sent.
    Withheld(PlanId, Halt<R::Flaw>),
    /// A commit-all is over.
    Ended {
        /// How many plans it carried out, wholly or in part.
        committed: u32,
        /// Why it went no further.
        halt: Halt<R::Flaw>,
        /// How long it took.
        took: Time,
    },
}

/// What came of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// It was carried out, and has left the queue.
    Done,
    /// This turn's part was carried out, and the rest stays.
    Partly,
    /// Something unforeseen stopped it. Whatever was not done stays.
    Interrupted,
    /// Its evaluators had another order carried out in its place, and it stays.
    Amended,
    /// The pipeline refused it, and it stays.
    Refused,
    /// It was in a batch, after one that was interrupted, amended or refused. It stays.
    Void,
}

impl Fate {
    /// Whether the plan was carried out, wholly or in part.
    pub fn is_carried_out(self) -> bool {
        matches!(self, Fate::Done | Fate::Partly | Fate::Interrupted)
    }
}

/// Why a plan was not sent, or commit-all went no further. `F` is the rules' type of flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Halt<F> {
    /// Commit-all has nothing more to send this turn.
    Finished,
    /// The plan cannot be carried out as things stand.
    Invalid(F),
    /// No part of the plan can be carried out this turn.
    NotThisTurn,
    /// The plan has left the queue.
    Gone,
    /// An order was interrupted.
    Interrupted,
    /// An order was amended.
    Amended,
    /// An order was refused.
    Refused,
    /// The side may not move now, or the turn in which commit-all began is over.
    NotOnTurn,
    /// The side is in the middle of a scripted event.
    Busy,
    /// The player was dropped, or its state was replaced, before the result was known.
    Abandoned,
}
