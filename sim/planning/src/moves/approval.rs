//! Evaluation by players: who must approve a proposal, and the count of their votes.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, Time};

/// Which players must approve a proposal, and what happens if they do not answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approval {
    /// The one player, or the voters.
    pub evaluators: PeerSet,
    /// Whether a mover who is among them is left out. One who is the only evaluator then needs
    /// no approval, unless [`Needs::AtLeast`] asks for some.
    pub without_mover: bool,
    /// How many must give the same answer.
    pub needs: Needs,
    /// How long they have.
    pub timeout: Time,
    /// The outcome when that time is up.
    pub otherwise: Otherwise,
}

/// How many of the evaluators must agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Needs {
    /// More than half.
    #[default]
    Majority,
    /// Every one.
    All,
    /// This many. If fewer are asked, the proposal is rejected.
    AtLeast(u8),
}

/// The outcome of an evaluation that timed out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Otherwise {
    /// The proposal goes on.
    Approve,
    /// The proposal is refused.
    #[default]
    Reject,
}

/// An evaluator's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict<O> {
    /// Let it go on.
    Approve,
    /// Refuse it.
    Reject,
    /// Let this order go on in its place, in the mover's name.
    Amend(O),
}

/// Why an answer was not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AnswerError {
    /// No such proposal is being voted on.
    #[error("no such move is waiting for an answer")]
    NotOpen,
    /// The answer came from someone else.
    #[error("this player was not asked")]
    NotAsked,
    /// It was a second answer.
    #[error("this player has already answered")]
    AlreadyAnswered,
    /// The amendment is an order that other players would have to evaluate.
    #[error("the amendment is not for these evaluators to approve")]
    WrongEvaluators,
}

/// The vote on one proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Poll<O> {
    pub deadline: Time,
    pub asked: PeerSet,
    pub silent: PeerSet,
    needed: u8,
    otherwise: Otherwise,
    /// Sorted by voter, so that the order of arrival leaves no trace.
    ballots: Vec<(PeerId, Verdict<O>)>,
}

impl<O: Clone + PartialEq> Poll<O> {
    /// Opens a vote on a proposal of `mover`, unless it needs no approval.
    pub fn open(mover: Option<PeerId>, approval: &Approval, now: Time) -> Option<Poll<O>> {
        let asked =
            approval.evaluators.filter(|peer| !approval.without_mover || Some(peer) != mover);
        let needed = match approval.needs {
            Needs::Majority => asked.len().min(asked.len() / 2 + 1),
            Needs::All => asked.len(),
            Needs::AtLeast(count) => count.max(1).into(),
        };
        (needed > 0).then(|| Poll {
            deadline: now + approval.timeout,
            asked,
            silent: asked,
            needed: needed as u8,
            otherwise: approval.otherwise,
            ballots: Vec::new(),
        })
    }

    pub fn cast(&mut self, voter: PeerId, verdict: Verdict<O>) -> Result<(), AnswerError> {
        if !self.asked.contains(voter) {
            return Err(AnswerError::NotAsked);
        }
        if !self.silent.contains(voter) {
            return Err(AnswerError::AlreadyAnswered);
        }
        self.silent.remove(voter);
        let place = self.ballots.partition_point(|(other, _)| *other < voter);
        self.ballots.insert(place, (voter, verdict));
        Ok(())
    }

    /// The verdict that the ballots so far make certain.
    pub fn result(&self) -> Option<Verdict<O>> {
        let needed = usize::from(self.needed);
        let mut best = 0;
        for (_, verdict) in self.ballots.iter().filter(|(_, v)| *v != Verdict::Reject) {
            let support = self.ballots.iter().filter(|(_, other)| other == verdict).count();
            if support >= needed {
                return Some(verdict.clone());
            }
            best = best.max(support);
        }
        (best + self.silent.len() < needed).then_some(Verdict::Reject)
    }

    /// When it is to be closed, which is at once if it is decided.
    pub fn due(&self) -> Time {
        if self.result().is_some() { -Time::NEVER } else { self.deadline }
    }

    pub fn timeout_verdict(&self) -> Verdict<O> {
        match self.otherwise {
            Otherwise::Approve => Verdict::Approve,
            Otherwise::Reject => Verdict::Reject,
        }
    }
}
