//! The first stage: moves wait until a condition is met.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerSet, Time};

use super::Proposal;

/// When the queued moves go on, all together, to be evaluated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Condition {
    /// On the tick that they are submitted.
    #[default]
    AtOnce,
    /// When this many moves are waiting.
    Count(u32),
    /// At this time, and at once from then on.
    At(Time),
    /// At each multiple of this interval.
    Every(Time),
    /// When every player who is present has submitted.
    Everyone,
    /// When any of these is met.
    Any(Vec<Condition>),
}

/// The proposals that are waiting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Queue<O> {
    pub proposals: Vec<Proposal<O>>,
    moves: u32,
    submitters: PeerSet,
    oldest: Time,
}

impl<O> Queue<O> {
    pub fn new() -> Queue<O> {
        Queue { proposals: Vec::new(), moves: 0, submitters: PeerSet::EMPTY, oldest: Time::NEVER }
    }

    pub fn push(&mut self, proposal: Proposal<O>, moves: u32) {
        self.moves = self.moves.saturating_add(moves);
        self.submitters = self.submitters | proposal.id.by.into_iter().collect();
        self.oldest = self.oldest.min(proposal.at);
        self.proposals.push(proposal);
    }

    pub fn meets(&self, condition: &Condition, now: Time, players: PeerSet) -> bool {
        match condition {
            Condition::AtOnce => true,
            Condition::Count(count) => self.moves >= *count,
            Condition::At(time) => now >= *time,
            Condition::Every(interval) => {
                let last_multiple = now.as_micros() - now.as_micros() % interval.as_micros().max(1);
                self.oldest.as_micros() <= last_multiple
            }
            Condition::Everyone => (players - self.submitters).is_empty(),
            Condition::Any(conditions) => conditions.iter().any(|c| self.meets(c, now, players)),
        }
    }

    /// Empties the queue into `batch`, which must be empty, and keeps its storage.
    pub fn release(&mut self, batch: &mut Vec<Proposal<O>>) {
        std::mem::swap(&mut self.proposals, batch);
        (self.moves, self.submitters, self.oldest) = (0, PeerSet::EMPTY, Time::NEVER);
    }
}
