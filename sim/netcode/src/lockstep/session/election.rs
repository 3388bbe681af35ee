//! What a voter remembers of the election that ends the present epoch.

use waylay_core::kernel::{PeerSet, Time};

use super::messages::{Ballot, Proposal, Tail};

#[derive(Default)]
pub(super) struct Election {
    pub promised: Option<Ballot>,
    pub accepted: Option<(Ballot, Proposal)>,
    /// The highest round that it has heard of.
    pub round: u32,
    pub campaign: Option<Campaign>,
    /// When it will call one, if a change is still wanted then.
    pub call_at: Option<Time>,
    pub quiet_until: Time,
}

/// This voter's attempt to lead the election, as the proposer of Paxos.
pub(super) struct Campaign {
    pub ballot: Ballot,
    pub asked: PeerSet,
    pub promised: PeerSet,
    pub longest: Tail,
    pub latest_accepted: Option<(Ballot, Proposal)>,
    pub proposal: Option<Proposal>,
    pub accepted: PeerSet,
}

impl Election {
    #[inline]
    pub fn has_promised(&self) -> bool {
        self.promised.is_some()
    }

    /// Whether one has begun, or this voter is waiting for its turn to call one.
    pub fn is_under_way(&self) -> bool {
        self.has_promised() || self.call_at.is_some()
    }

    pub fn hold_off(&mut self, until: Time) {
        self.quiet_until = self.quiet_until.max(until);
    }
}
