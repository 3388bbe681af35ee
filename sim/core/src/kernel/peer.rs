//! Peers by number, alone and in sets.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

/// The most peers in a run, observers and relay included.
pub const MAX_PEERS: usize = 64;

/// A peer's place in the scenario's list of peers, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PeerId(pub u8);

impl PeerId {
    /// This peer's index into a list with one item per peer.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn bit(self) -> u64 {
        1u64.checked_shl(self.0.into()).unwrap_or(0)
    }
}

/// A set of peers. It iterates in the order that they are listed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PeerSet(u64);

impl PeerSet {
    /// No peer.
    pub const EMPTY: PeerSet = PeerSet(0);

    /// The first `count` peers.
    #[inline]
    pub const fn all(count: usize) -> PeerSet {
        PeerSet(if count >= MAX_PEERS { u64::MAX } else { (1 << count) - 1 })
    }

    /// One peer.
    #[inline]
    pub fn only(peer: PeerId) -> PeerSet {
        PeerSet(peer.bit())
    }

    /// Whether `peer` is in the set.
    #[inline]
    pub fn contains(self, peer: PeerId) -> bool {
        self.0 & peer.bit() != 0
    }

    /// Adds `peer`.
    #[inline]
    pub fn insert(&mut self, peer: PeerId) {
        self.0 |= peer.bit();
    }

    /// Takes `peer` out.
    #[inline]
    pub fn remove(&mut self, peer: PeerId) {
        self.0 &= !peer.bit();
    }

    /// This set, less `peer`.
    #[inline]
    pub fn without(self, peer: PeerId) -> PeerSet {
        PeerSet(self.0 & !peer.bit())
    }

    /// The peers of this set that pass `test`.
    #[inline]
    pub fn filter(self, mut test: impl FnMut(PeerId) -> bool) -> PeerSet {
        self.into_iter().filter(|&peer| test(peer)).collect()
    }

    /// The earliest-listed peer.
    #[inline]
    pub fn first(self) -> Option<PeerId> {
        (self.0 != 0).then(|| PeerId(self.0.trailing_zeros() as u8))
    }

    /// How many peers there are.
    #[inline]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether there is no peer.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for PeerSet {
    type Output = PeerSet;
    #[inline]
    fn bitor(self, other: PeerSet) -> PeerSet {
        PeerSet(self.0 | other.0)
    }
}

impl BitAnd for PeerSet {
    type Output = PeerSet;
    #[inline]
    fn bitand(self, other: PeerSet) -> PeerSet {
        PeerSet(self.0 & other.0)
    }
}

impl Sub for PeerSet {
    type Output = PeerSet;
    #[inline]
    fn sub(self, other: PeerSet) -> PeerSet {
        PeerSet(self.0 & !other.0)
    }
}

impl FromIterator<PeerId> for PeerSet {
    fn from_iter<I: IntoIterator<Item = PeerId>>(peers: I) -> PeerSet {
        PeerSet(peers.into_iter().fold(0, |bits, peer| bits | peer.bit()))
    }
}

impl IntoIterator for PeerSet {
    type Item = PeerId;
    type IntoIter = Peers;
    #[inline]
    fn into_iter(self) -> Peers {
        Peers(self)
    }
}

impl fmt::Debug for PeerSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.into_iter().map(|peer| peer.0)).finish()
    }
}

/// The peers of a [`PeerSet`], in order.
#[derive(Clone, Debug)]
pub struct Peers(PeerSet);

impl Iterator for Peers {
    type Item = PeerId;
    #[inline]
    fn next(&mut self) -> Option<PeerId> {
        let peer = self.0.first()?;
        self.0.0 &= self.0.0 - 1;
        Some(peer)
    }
}
