//! What peers say to each other.
//!
//! A [`Status`] rides on every packet, and only the latest matters. [`Message`]s go through the
//! reliable channel. An empty message, the commonest by far, is an empty input or, in a game of
//! held buttons, the same input as before.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{Inputs, PeerId};

use super::log::Entry;
use crate::lockstep::view::View;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Status {
    /// Whether the sender wants the receiver's log.
    pub follows: bool,
    /// `None` while it has no state.
    pub sync: Option<SyncState>,
}

/// How far the sender has got.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct SyncState {
    pub role: Role,
    pub epoch: u32,
    /// How many ticks it has decided.
    pub decided: u32,
    /// How many more it holds every input of. Other voters count on this, so it stays as it is
    /// once the sender has made a promise in this epoch.
    pub held: u32,
    /// How many more than `decided` it has stepped, and the milliseconds until its next step.
    pub stepped: i32,
    pub until_step: u32,
    /// A recent checksum, and how many ticks before `decided` it is from.
    pub checksum: Option<(u32, [u8; 4])>,
    /// From the relay: how many milliseconds the receiver is ahead of the other players.
    pub lead: i32,
}

impl SyncState {
    #[inline]
    pub fn holds(&self) -> u32 {
        self.decided.saturating_add(self.held)
    }

    #[inline]
    pub fn stepped(&self) -> u32 {
        self.decided.saturating_add_signed(self.stepped)
    }

    /// Whether its next tick is due, and further ahead than it may predict.
    #[inline]
    pub fn is_stalled(&self, rollback: u32) -> bool {
        self.until_step == 0
            && self.role == Role::Active
            && self.stepped() >= self.holds().saturating_add(rollback)
    }

    /// The end of its log.
    pub fn position(&self) -> u32 {
        self.decided.saturating_add(self.epoch)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Role {
    /// A member or a voter, in contact with a quorum.
    Active,
    /// One that wants to be let go.
    Leaving,
    /// One that has caught up, and wants to be let in.
    Joining,
    /// One that only follows, or has lost its quorum.
    Idle,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message<'a> {
    /// The sender's input for its next tick.
    Input(&'a [u8]),
    /// The inputs that follow are of the admission in this epoch, and start at this tick.
    InputsFrom {
        since: u32,
        tick: u32,
    },
    /// The next entry of the sender's log.
    Entry(std::borrow::Cow<'a, Entry>),
    /// The entries that follow start at this position.
    EntriesFrom(u32),
    Snapshot(Box<Snapshot>),
    /// A step in the election that ends this epoch.
    Vote(u32, Box<Vote>),
}

/// In a game of held buttons, an input is a list of one command, and is repeated in many packets.
/// So it travels as this byte, which starts no [`Message`], and then that command.
pub(super) const HELD: u8 = 0x7f;

/// A state, and its place in the log.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub ticks: u32,
    pub view: View,
    /// The view of the last tick, from which the next tells who joined and who left.
    pub last_view: Option<View>,
    pub saved: Vec<u8>,
}

/// Ballots are ordered by round, and no two peers have the same one.
pub(super) type Ballot = (u32, PeerId);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Vote {
    Prepare(Ballot),
    Promise {
        ballot: Ballot,
        tail: Tail,
        accepted: Option<(Ballot, Proposal)>,
    },
    Accept(Ballot, Proposal),
    Accepted(Ballot),
    /// The sender has promised this ballot, which is higher.
    Refused(Ballot),
    Decided(Proposal),
}

/// The last ticks of an epoch that a voter holds, from where some other voter may lack them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tail {
    pub start: u32,
    pub ticks: Vec<Inputs>,
}

impl Tail {
    pub fn end(&self) -> u32 {
        self.start + self.ticks.len() as u32
    }
}

/// How an epoch ends: its last ticks, and the membership after them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Proposal {
    pub tail: Tail,
    pub view: View,
}
