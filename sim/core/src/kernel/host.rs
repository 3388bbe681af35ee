//! What a node runs on. The simulator is one host, and a real socket can be another.

use std::cell::Cell;

use super::{Clock, Failure, Observer, Packet, PeerId, Roster, Stream, Time};

/// Carries a node's packets, and keeps its timers.
///
/// A host keeps a [`NodeState`] beside each node, and makes a [`Context`](super::Context) of the two
/// for each call. Netcode sees only the context, so it cannot tell one host from another.
pub trait Host {
    /// Sends a packet. Its receiver exists.
    fn send(&mut self, to: PeerId, packet: Packet<'_>, observer: &mut dyn Observer);

    /// The most bytes that one packet can carry between the two.
    fn max_payload(&self, from: PeerId, to: PeerId) -> usize;

    /// Asks for `peer` to be woken at a time by the host's own clock. When that comes, the host
    /// wakes the node if [`NodeState::take_wake`] says so of `generation`.
    fn wake_at(&mut self, time: Time, peer: PeerId, generation: u16);
}

/// What a peer knows before any packet reaches it, as it would from a lobby.
#[derive(Clone, Debug)]
pub struct Identity {
    /// Which peer it is.
    pub me: PeerId,
    /// How often it has been started before. Real programs use a counter on disk, or a nonce.
    pub life: u16,
    /// The run's seed.
    pub seed: u64,
    /// Everyone's names.
    pub roster: Roster,
}

impl Identity {
    /// This peer's own random numbers for `purpose`, fresh in each life.
    pub fn stream(&self, purpose: &str) -> Stream {
        Stream::keyed(
            self.seed,
            purpose,
            [Stream::key(self.roster.name(self.me)), self.life.into()],
        )
    }
}

/// What a host keeps for one node between calls.
pub struct NodeState {
    /// Who it is.
    pub identity: Identity,
    /// Its clocks, which are worked out from the host's.
    pub clock: Clock,
    /// Set once the node is done, to the reason if it failed. The host then stops it.
    pub ending: Option<Result<(), Failure>>,
    /// The wake-ups that it may have counted from the wrong clock.
    pub suspect_wakes: SuspectWakes,
    /// How many peers there are.
    pub(super) peers: usize,
    /// The uptimes at which it will be woken, the earliest last.
    pub(super) wakes: Vec<Time>,
    /// How often its wake-ups have been cancelled. They stay with the host, and are told by this.
    pub(super) generation: u16,
}

impl NodeState {
    /// That of a node which has yet to start, and whose clocks agree with the host's.
    pub fn new(identity: Identity) -> NodeState {
        NodeState {
            peers: identity.roster.count(),
            identity,
            clock: Clock::default(),
            ending: None,
            suspect_wakes: SuspectWakes::default(),
            wakes: Vec::new(),
            generation: 0,
        }
    }

    /// Notes that a wake-up has come. Returns false if it had been cancelled.
    #[inline(always)]
    pub fn take_wake(&mut self, generation: u16) -> bool {
        let is_wanted = generation == self.generation;
        if is_wanted {
            self.wakes.pop();
        }
        is_wanted
    }

    /// The uptime of the next wake-up.
    pub fn next_wake(&self) -> Option<Time> {
        self.wakes.last().copied()
    }

    /// Cancels every wake-up, and returns their uptimes.
    pub fn cancel_wakes(&mut self) -> Vec<Time> {
        self.generation = self.generation.wrapping_add(1);
        std::mem::take(&mut self.wakes)
    }
}

/// The times in one life's calls of [`wake_at`](super::Context::wake_at) that may not be uptimes.
#[derive(Default)]
pub struct SuspectWakes {
    /// Whether the node has read its wall clock, as it must have to count from it.
    pub(super) has_read_wall_clock: Cell<bool>,
    /// The first that was just after the wall clock, and far from the steady one.
    pub first_by_wall_clock: Option<Time>,
    /// The last that could be a date: the time since 1970, in some unit.
    pub date: Option<Time>,
}
