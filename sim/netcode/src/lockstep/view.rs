//! Who is playing, from one change of membership to the next.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet};

use super::Config;

/// The membership of one epoch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct View {
    pub epoch: u32,
    /// The epoch's first tick.
    pub start: u32,
    /// The players whose input every tick needs.
    pub members: PeerSet,
    /// The peers that make a quorum: the members, or else the relay alone.
    pub voters: PeerSet,
    /// By peer. Only those of members and voters mean anything.
    pub admissions: Vec<Admission>,
}

/// When a peer became a member. One that is dropped and let in again has a new admission.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Admission {
    /// The life that was admitted. A peer that has restarted has forgotten its promises, and must
    /// not pass for the member that it was.
    pub life: u16,
    /// The epoch in which it was admitted.
    pub since: u32,
    /// Its inputs before this tick are empty, and are not sent.
    pub first_input: u32,
}

impl View {
    /// The membership at the start. Its inputs for tick 0 are empty whatever the delay, so every
    /// voter holds that tick and no change can come before it. The game therefore meets each
    /// starting player before it hears of anyone leaving or joining.
    pub fn first(config: &Config) -> View {
        View::starting_at(0, config)
    }

    /// The same, for a match that is resumed at tick `start`.
    pub fn starting_at(start: u32, config: &Config) -> View {
        let (mut members, mut first_input) =
            (config.lobby.players - config.lobby.late, (start + config.first_delay()).max(1));
        if let Some(recorded) = &config.recorded {
            (members, first_input) = (recorded.players, first_input.min(recorded.first_eventful()));
        }
        let admission = Admission { life: 0, since: 0, first_input };
        let voters = config.lobby.relay.map_or(members, PeerSet::only);
        View {
            epoch: 0,
            start,
            members,
            voters,
            admissions: vec![admission; config.lobby.roster.count()],
        }
    }

    /// The next epoch, from tick `start`, with those `staying` and these newcomers in these lives.
    pub fn next(
        &self,
        start: u32,
        staying: PeerSet,
        newcomers: impl Iterator<Item = (PeerId, u16)>,
        config: &Config,
    ) -> View {
        let mut next = View { epoch: self.epoch + 1, start, members: staying, ..self.clone() };
        // A recorded player may have an input on its very first tick.
        let first_input =
            if config.recorded.is_some() { start } else { start + config.first_delay() };
        for (peer, life) in newcomers {
            next.members.insert(peer);
            next.admissions[peer.index()] = Admission { life, since: next.epoch, first_input };
        }
        next.voters = config.lobby.relay.map_or(next.members, PeerSet::only);
        next
    }

    #[inline]
    pub fn admission(&self, peer: PeerId) -> Admission {
        self.admissions[peer.index()]
    }

    /// Whether `peers` are a majority of the voters, or the half with the earliest-listed one.
    /// Any two quorums share a peer.
    #[inline]
    pub fn is_quorum(&self, peers: PeerSet) -> bool {
        let (present, all) = (peers & self.voters, self.voters.len());
        2 * present.len() > all
            || 2 * present.len() == all && all > 0 && present.first() == self.voters.first()
    }

    /// Who has left since `last`, and who has joined.
    pub fn changes_from(&self, last: &View) -> (PeerSet, PeerSet) {
        (last.members_not_in(self), self.members_not_in(last))
    }

    /// The members of this view that are not in `other`, or have been admitted again since.
    pub fn members_not_in(&self, other: &View) -> PeerSet {
        self.members.filter(|peer| {
            !other.members.contains(peer) || other.admission(peer) != self.admission(peer)
        })
    }
}
