//! What the lockstep reports: events for everyone, and facts for its checks.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use waylay_core::kernel::{PeerSet, Tick, Time};
use waylay_core::parts::Rebuilder;

use super::view::View;

/// The lockstep's events. `PeerJoined` and `PeerLeft` are strict; the rest happen on one peer.
#[derive(Debug, Serialize, Deserialize)]
pub enum LockstepEvent {
    /// A player's first tick, other than at the start.
    PeerJoined {
        /// The player.
        peer: Arc<str>,
    },
    /// The first tick without a player.
    PeerLeft {
        /// The player.
        peer: Arc<str>,
    },
    /// This peer has proposed that the membership change.
    ChangeProposed {
        /// Those that it would take out.
        out: Vec<Arc<str>>,
        /// Those that it would let in.
        into: Vec<Arc<str>>,
    },
    /// This peer is out of contact with a quorum, and has stopped.
    QuorumLost {
        /// The ticks that it had stepped and will not count.
        discarded: u32,
    },
    /// This peer is in contact with a quorum again.
    QuorumRestored,
    /// This peer has learnt that the others went on without it.
    Dropped,
    /// This peer has taken over another's state.
    StateTransferred {
        /// Who sent it.
        from: Arc<str>,
        /// The next tick to play.
        tick: Tick,
        /// The size of the saved state.
        bytes: u64,
    },
    /// This peer has found that another's checksum differs from its own.
    Desync {
        /// The other.
        peer: Arc<str>,
        /// The tick that both hashed.
        tick: Tick,
    },
    /// This peer has changed its input delay.
    InputDelayChanged {
        /// The new delay.
        ticks: u32,
    },
}

/// One player's input for one tick: the number of its commands, and then each in turn.
pub(super) type Input = SmallVec<[u8; 16]>;

/// Makes a copy of the game, before its first tick.
pub(super) type NewGame = Rc<dyn Fn() -> Box<dyn Rebuilder>>;

/// What a peer tells the checks.
pub(super) enum Fact {
    /// It has given this input, as the member that it has been `since` that epoch.
    Sealed { since: u32, tick: u32, input: Input },
    /// The tick that it is about to confirm had events, with this checksum.
    Emitted(u64),
    /// Another of its copies differs from the confirmed one, which breaks this invariant, as these
    /// lines tell.
    CopyDiverged(&'static str, Vec<String>),
    /// It has started, with a game that this makes a copy of, and whose states may each be kept.
    Plays { new_game: NewGame, keeps_each: bool },
    /// Its state after the tick that it is the first to confirm, unless that cannot be saved.
    Saved(Cell<Option<Vec<u8>>>),
    /// `Game::play` has given input for two ticks at once, which the game predicts to be held.
    HeldInBunches,
    /// This is the latest membership that it knows of.
    Learnt(View),
    /// It has started, or taken over a state, and will confirm this tick next.
    Resumes(u32),
    /// It has begun, or ceased, to wait with a tick due.
    Stalled(bool),
    /// It has played nothing for a while, and needs something from these, who are in contact. It
    /// may be in the middle of receiving a long message from one of them, or of an election. By its
    /// measure of the round trip, one election takes `election_timeout`.
    WaitsFor { peers: PeerSet, is_receiving: bool, is_electing: bool, election_timeout: Time },
    /// It has loaded the copy that predicts, and steps this many of its ticks again.
    RolledBack(u32),
}

/// What an outside [`Check`](waylay_core::checks::Check) can tell from the facts that a lockstep states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// The peer has put commands into its input for this tick.
    Submitted(Tick),
    /// It has begun, or ceased, to wait with a tick due.
    Stalled(bool),
}

impl Sign {
    /// The sign that `fact` is, if it is one.
    pub fn of(fact: &dyn std::any::Any) -> Option<Sign> {
        match *fact.downcast_ref()? {
            Fact::Sealed { tick, ref input, .. } if !input.is_empty() => {
                Some(Sign::Submitted(Tick(tick)))
            }
            Fact::Stalled(is_stalled) => Some(Sign::Stalled(is_stalled)),
            Fact::Resumes(0) => Some(Sign::Stalled(false)),
            _ => None,
        }
    }
}
