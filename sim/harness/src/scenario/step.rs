//! One step of a script: what is done, and when.

use waylay_core::kernel::{PeerId, Time};
use waylay_core::value::Value;

use crate::expect::Pattern;
use crate::net::{LinkFault, LinkSet, PeerFault};

/// One action, and its cue.
#[derive(Clone, Debug)]
pub struct Step<A> {
    /// What sets it off.
    pub cue: Cue,
    /// How long after that it is done.
    pub delay: Time,
    /// What is done.
    pub action: Action<A>,
    /// The action as written.
    pub written: Value,
    /// Whether a later step at the same instant undoes some of it, before it can meet a packet.
    pub(crate) is_undone_at_once: bool,
}

/// What sets a step off.
#[derive(Clone, Debug)]
pub enum Cue {
    /// This time.
    At(Time),
    /// Each multiple of this time, after the start.
    Every(Time),
    /// The first event that matches.
    On(Pattern),
}

/// Something that a script does.
#[derive(Clone, Debug)]
pub enum Action<A> {
    /// A player acts.
    Act(PeerId, A),
    /// A player sets its own input delay, in ticks.
    InputDelay(PeerId, u32),
    /// A peer starts afresh. One that is still running is only reconnected.
    Start(PeerId),
    /// Something happens to a peer's machine.
    Peer(PeerId, PeerFault),
    /// Something happens to some links.
    Links(LinkSet, LinkFault),
}

impl<A> Step<A> {
    pub(super) fn new(cue: Cue, delay: Time, action: Action<A>, written: Value) -> Step<A> {
        Step { cue, delay, action, written, is_undone_at_once: false }
    }

    /// When it is first due, unless it waits for an event.
    pub(super) fn first_time(&self) -> Option<Time> {
        match self.cue {
            Cue::At(time) | Cue::Every(time) => Some(time + self.delay),
            Cue::On(_) => None,
        }
    }

    /// Whether it acts on links or clocks at time zero, and so comes before the peers start.
    pub(crate) fn is_before_start(&self) -> bool {
        use PeerFault::{Drift, Jump, Offset, Slow};
        matches!(self.cue, Cue::At(Time::ZERO))
            && self.delay == Time::ZERO
            && matches!(
                self.action,
                Action::Links(..) | Action::Peer(_, Offset(_) | Jump(_) | Drift(_) | Slow(_))
            )
    }
}

impl<A> Action<A> {
    /// The peer whose player does this, and who must therefore have seen its cue.
    pub fn actor(&self) -> Option<PeerId> {
        match *self {
            Action::Act(peer, _) | Action::InputDelay(peer, _) => Some(peer),
            Action::Peer(peer, PeerFault::Leave) => Some(peer),
            _ => None,
        }
    }
}
