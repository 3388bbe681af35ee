//! Who can reach whom at one moment, and how well.

use waylay_core::checks::WorldView;
use waylay_core::kernel::{Lobby, PeerId, PeerSet, Time};

/// The peers that one peer can exchange packets with, itself included. Those in neither set are
/// out of reach: crashed, paused, cut off in either direction, or behind the relay.
#[derive(Clone, Copy, Default)]
pub(super) struct Contact {
    /// Both machines and both directions of the link are well.
    pub sound: PeerSet,
    /// Packets pass, but one of those is slow, full or lossy.
    pub poor: PeerSet,
}

impl Contact {
    /// That of every peer. A frame or a link that takes longer than `slow` is poor.
    pub fn survey<N>(world: &WorldView<'_, N>, lobby: &Lobby, slow: Time) -> Vec<Contact> {
        let running = world.live().filter(|peer| !world.is_paused(peer));
        let is_linked =
            |a: PeerId, b: PeerId| a == b || lobby.relay.is_none_or(|it| it == a || it == b);
        let of = |peer: PeerId| {
            let reached = running.filter(|other| {
                running.contains(peer) && is_linked(peer, other) && !world.is_cut(peer, other)
            });
            let poor = reached.filter(|other| {
                world.is_troubled_among(PeerSet::only(peer) | PeerSet::only(other), slow)
            });
            Contact { sound: reached - poor, poor }
        };
        lobby.roster.all().into_iter().map(of).collect()
    }

    /// Those who are in reach in one of the two, and not in the other.
    pub fn changes_from(self, before: Contact) -> PeerSet {
        let (now, then) = (self.sound | self.poor, before.sound | before.poor);
        (now - then) | (then - now)
    }
}
