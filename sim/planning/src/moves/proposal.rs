//! An order as it enters the pipeline.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, Time};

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
