//! What a session tells its game.

use serde::de::DeserializeOwned;
use waylay_core::kernel::{self, PeerId};

/// Something that has happened in [`Session::advance`](crate::Session::advance).
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Packets have begun to come from this neighbour, for the first time or again.
    Connected(PeerId),
    /// None has come from it for a second. Whether it is still in the match is the netcode's affair.
    Disconnected(PeerId),
    /// A peer that has the key cannot play with this one, for this reason. It is told so too.
    Refused(String),
    /// This peer is in the match from now on.
    Started {
        /// How often it had been started before, in this match.
        life: u16,
    },
    /// The node has emitted this: one of the game's events, or of the lockstep's.
    Emitted(kernel::Event),
    /// The log cannot be written, for this reason. The match goes on without it.
    LogFailed(String),
}

impl Event {
    /// What the node has emitted, if that is an `E`: the game's own `Event`, or a
    /// [`LockstepEvent`](waylay_netcode::lockstep::LockstepEvent).
    pub fn read<E: DeserializeOwned>(&self) -> Option<E> {
        match self {
            Event::Emitted(event) => event.what.read().ok(),
            _ => None,
        }
    }
}
