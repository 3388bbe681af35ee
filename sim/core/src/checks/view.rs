//! What a check can see of a run: the peers and the state of their links, read-only.

use std::ops::Deref;

use crate::kernel::{Lane, PeerId, PeerSet, Roster, Time};

/// The peers of a run as they are now, for [`Check::inspect`](super::Check::inspect) and
/// [`finish`](super::Check::finish). It also has the methods of [`Conditions`].
pub struct WorldView<'a, N> {
    conditions: &'a dyn Conditions,
    nodes: &'a dyn Nodes<N>,
}

impl<'a, N> WorldView<'a, N> {
    /// A view of `world`.
    pub fn of(world: &'a (impl Conditions + Nodes<N>)) -> WorldView<'a, N> {
        WorldView { conditions: world, nodes: world }
    }

    /// The node of `peer`, if it is running.
    pub fn node(&self, peer: PeerId) -> Option<&'a N> {
        self.nodes.node(peer)
    }

    /// The same view, for a check that looks at no node.
    pub fn without_nodes(&self) -> WorldView<'a, ()> {
        WorldView { conditions: self.conditions, nodes: &() }
    }
}

impl<'a, N> Deref for WorldView<'a, N> {
    type Target = dyn Conditions + 'a;

    fn deref(&self) -> &Self::Target {
        self.conditions
    }
}

/// Whatever holds the running nodes.
pub trait Nodes<N> {
    /// The node of `peer`, if it is running.
    fn node(&self, peer: PeerId) -> Option<&N>;
}

impl<N> Nodes<N> for () {
    fn node(&self, _: PeerId) -> Option<&N> {
        None
    }
}

/// The time, who is running, and what is being done to them and their links.
pub trait Conditions {
    /// True time.
    fn now(&self) -> Time;

    /// The peers' names.
    fn roster(&self) -> &Roster;

    /// The peers that are running, paused ones included.
    fn live(&self) -> PeerSet;

    /// How often `peer` was started before its latest start.
    fn life(&self, peer: PeerId) -> u16;

    /// Whether `peer` has been asked to leave, and is still saying goodbye.
    fn is_leaving(&self, peer: PeerId) -> bool;

    /// Whether `peer` is paused.
    fn is_paused(&self, peer: PeerId) -> bool;

    /// The bytes that `peer` has sent so far, by lane.
    fn bytes_from(&self, peer: PeerId) -> [u64; Lane::COUNT];

    /// Whether a link between the two carries nothing at all, in one direction or both.
    fn is_cut(&self, a: PeerId, b: PeerId) -> bool;

    /// Whether a protocol among `peers` could be excused for making no progress. It could if one
    /// of them is paused, or has frames longer than `slow`; or if a link between them is faulted,
    /// in an outage or a burst of loss, has a half-full queue, loses half of its packets, or takes
    /// longer than `slow`.
    fn is_troubled_among(&self, peers: PeerSet, slow: Time) -> bool;

    /// Whether two peers could be excused for not hearing from each other, whatever ails the rest.
    /// They could if one of them or the relay is not running, or if those are troubled.
    fn are_parted(&self, a: PeerId, b: PeerId, slow: Time) -> bool;

    /// Whether trouble could excuse a protocol among all the peers that are running.
    fn is_troubled(&self, slow: Time) -> bool {
        self.is_troubled_among(self.live(), slow)
    }
}
