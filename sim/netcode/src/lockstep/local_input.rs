//! What a game's own loop can ask of its lockstep.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{Failure, SavedState};

use super::compact;

/// What [`Lockstep::input`](super::Lockstep::input) takes, for a game whose commands are `C`s.
///
/// The log of a real match holds these by position.
#[derive(Serialize, Deserialize)]
pub enum LocalInput<C> {
    /// A command or, in a game of held buttons, all that the player holds from now on.
    Command(C),
    /// This player's input delay from now on, in ticks.
    InputDelay(u32),
    /// Before the start: the match goes on from this state, as it does on every other peer.
    Resume(SavedState),
}

impl<C: Serialize> LocalInput<C> {
    /// The bytes for [`Node::input`](waylay_core::kernel::Node::input), on the lockstep's lane.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        compact::append_command(&mut bytes, self).map(|()| bytes)
    }
}
