//! What a node runs on. The simulator is one host, and a real socket can be another.

use std::cell::Cell;

use super::{Clock, Failure, Observer, Packet, PeerId, Roster, Stream, Time};

/// Carries a node's packets, and keeps its timers.
///
/// A host keeps a [`NodeState`] beside each node, and makes a [`Context`](super::Context) of the two
/// for each call. Netcode sees only the context, so it cannot tell one host from another.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::kernel::{Context, Host, Identity, NodeState, Observer, Packet, PeerId, Roster, Time};
///
/// /// Keeps what a node sends, for a loop that writes it to a socket.
/// struct Outbox(Vec<(PeerId, Vec<u8>)>);
///
/// impl Host for Outbox {
///     fn send(&mut self, to: PeerId, packet: Packet<'_>, _: &mut dyn Observer) {
///         self.0.push((to, packet.bytes.to_vec()));
///     }
///
///     fn max_payload(&self, _: PeerId, _: PeerId) -> usize {
///         1200
///     }
///
///     fn wake_at(&mut self, _: Time, _: PeerId, _: u16) {}
/// }
///
/// let roster = Roster::new(["ana", "ben"])?;
/// let mut state = NodeState::new(Identity { me: PeerId(0), life: 0, seed: 7, roster });
/// let mut outbox = Outbox(Vec::new());
///
/// Context::new(Time::ZERO, &mut state, &mut outbox, &mut ()).send(PeerId(1), b"hi");
/// assert_eq!(outbox.0, [(PeerId(1), b"hi".to_vec())]);
/// # Ok::<(), waylay::value::Problem>(())
/// ```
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
    /// Set by a host that is handing over a batch of packets, for all but the last.
    pub has_more_packets: bool,
    /// The wake-ups that it may have counted from the wrong clock.
    #[doc(hidden)]
    pub suspect_wakes: SuspectWakes,
    /// The uptime at which it last queued a command.
    #[doc(hidden)]
    pub last_command_queued: Cell<Option<Time>>,
    /// The uptime up to which its commands have been applied, or given up.
    #[doc(hidden)]
    pub last_command_settled: Option<Time>,
    /// The match that its checksums are of.
    pub(super) match_name: String,
    /// How many peers there are.
    pub(super) peers: usize,
    /// The uptimes at which it will be woken, the earliest last.
    pub(super) wakes: Vec<Time>,
    /// How often its wake-ups have been cancelled. The host's timers of an older one are stale.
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
            has_more_packets: false,
            suspect_wakes: SuspectWakes::default(),
            last_command_queued: Cell::new(None),
            last_command_settled: None,
            match_name: String::new(),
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

    /// The uptime of the last wake-up that is no later than `uptime`.
    pub fn last_wake_by(&self, uptime: Time) -> Option<Time> {
        self.wakes.iter().copied().find(|&wake| wake <= uptime)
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
