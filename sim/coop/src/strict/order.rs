//! What players send, and what comes of it.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::PeerId;
use waylay_netcode::bots::{self, TableEvent};
use waylay_planning::moves::{
    Edit, SheetRefusal, SideId, Submission, TurnChange, TurnOrder, TurnRefusal, Verdict,
};
use waylay_planning::tactics::{self, Dialogue, Intent};

/// A player's lockstep input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Submit an order.
    Submit(Order),
    /// Submit an order with a tag, or chained to the one before.
    Commit(Submission<Order>),
    /// Submit several orders that are not bound to each other.
    Form(Vec<Order>),
    /// Answer the oldest proposal that waits for this player.
    Answer {
        /// Whose, if not anyone's.
        mover: Option<PeerId>,
        /// The answer.
        verdict: Verdict<Order>,
    },
}

impl Command {
    /// Visits what it submits.
    #[inline]
    pub fn submissions(&self, mut visit: impl FnMut(Submission<Order>)) {
        match self {
            Command::Submit(order) => visit(order.clone().into()),
            Command::Commit(submission) => visit(submission.clone()),
            Command::Form(orders) => orders.iter().for_each(|order| visit(order.clone().into())),
            Command::Answer { .. } => {}
        }
    }
}

/// What one proposal asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// An order on the board.
    Board(tactics::Order),
    /// An order on the board whose route is found when it is carried out.
    Intent(Intent),
    /// An order about who may move.
    Turn(TurnOrder),
    /// Moves on declared properties, all or none.
    Edits(Vec<Edit>),
    /// Nothing, from a player for whom the queue is waiting.
    Pass,
    /// A real-time bot's death, spawn or change of authority. It waits for no queue and no turn.
    Bots(bots::Order),
    /// The answer to a side's dialogue.
    Choose {
        /// The side that was asked.
        side: SideId,
        /// The answer.
        choice: String,
    },
}

/// What came of an [`Order`].
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// This order was carried out on the board, with this outcome.
    Board(tactics::Order, tactics::Outcome),
    /// This dialogue was answered.
    Chose(Dialogue),
    /// Turns or locks changed.
    Turn(Vec<TurnChange>),
    /// Bots died, spawned or changed hands.
    Bots(Vec<TableEvent>),
    /// There is no more to tell than its moves.
    Done,
}

/// Why an [`Order`] is illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// By the hex rules.
    #[error(transparent)]
    Board(#[from] tactics::Refusal),
    /// By who may move.
    #[error(transparent)]
    Turn(#[from] TurnRefusal),
    /// By what the scenario declares of a property.
    #[error(transparent)]
    Named(#[from] SheetRefusal),
    /// By which bots live, and who decides for them.
    #[error(transparent)]
    Bots(#[from] bots::Refusal),
}
