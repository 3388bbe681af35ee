//! Refusing a message that names a peer who does not exist, or a number that no match reaches.
//!
//! Members are trusted, so this is no defence against one who lies. It makes a message that is
//! garbled an error, where it would be a panic.

use waylay_core::kernel::{Failure, Inputs, PeerSet};

use super::log::Entry;
use super::messages::{Ballot, Message, Proposal, SyncState, Tail, Vote};
use crate::lockstep::view::View;

/// Ticks are below this, and epochs and rounds far below, so that no sum of them overflows.
const MAX_TICK: u32 = 1 << 31;
const MAX_EPOCH: u32 = 1 << 28;

pub(super) fn require(holds: bool) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::new("a message of the lockstep is out of bounds")) }
}

/// The peers of a match, which is all that a message is held to.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub everyone: PeerSet,
    pub players: PeerSet,
}

impl Bounds {
    #[inline]
    pub fn hold_sync(sync: &SyncState) -> bool {
        (sync.decided | sync.holds() | sync.stepped()) < MAX_TICK && sync.epoch < MAX_EPOCH
    }

    #[inline]
    pub fn hold(self, message: &Message<'_>) -> bool {
        match message {
            Message::Input(_) => true,
            &Message::InputsFrom { since, tick } => since < MAX_EPOCH && tick < MAX_TICK,
            &Message::EntriesFrom(position) => position < MAX_TICK + MAX_EPOCH,
            Message::Entry(entry) => match &**entry {
                Entry::Tick(inputs) => self.hold_inputs(inputs),
                Entry::View(view) => self.hold_view(view),
            },
            Message::Snapshot(snapshot) => {
                // Before the first tick, the last view has nobody in it.
                let last_view =
                    snapshot.last_view.as_ref().filter(|view| **view != View::default());
                snapshot.ticks < MAX_TICK
                    && self.hold_view(&snapshot.view)
                    && last_view.is_none_or(|it| self.hold_view(it))
            }
            Message::Vote(_, vote) => self.hold_vote(vote),
        }
    }

    fn hold_inputs(self, inputs: &Inputs) -> bool {
        inputs.iter().is_sorted_by(|a, b| a.0 < b.0)
            && inputs.iter().all(|(peer, _)| self.players.contains(peer))
    }

    fn hold_view(self, view: &View) -> bool {
        (view.members - self.players).is_empty()
            && (view.voters - self.everyone).is_empty()
            && view.epoch < MAX_EPOCH
            && view.start < MAX_TICK
            && view.admissions.len() == self.everyone.len()
            && view.admissions.iter().all(|admission| admission.first_input < MAX_TICK)
    }

    fn hold_vote(self, vote: &Vote) -> bool {
        let ballot = |&(round, _): &Ballot| round < MAX_EPOCH;
        let tail =
            |tail: &Tail| tail.start < MAX_TICK && tail.ticks.iter().all(|it| self.hold_inputs(it));
        let proposal = |proposal: &Proposal| tail(&proposal.tail) && self.hold_view(&proposal.view);
        match vote {
            Vote::Prepare(it) | Vote::Accepted(it) | Vote::Refused(it) => ballot(it),
            Vote::Promise { ballot: promised, tail: held, accepted } => {
                ballot(promised) && tail(held) && accepted.iter().all(|(_, it)| proposal(it))
            }
            Vote::Accept(accepted, it) => ballot(accepted) && proposal(it),
            Vote::Decided(it) => proposal(it),
        }
    }
}
