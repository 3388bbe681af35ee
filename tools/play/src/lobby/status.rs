//! What lobbies say to each other.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{SavedState, Time};

use crate::endpoint::Instance;

#[derive(Serialize, Deserialize)]
pub(super) enum Message<'a> {
    /// It is repeated until its version is acknowledged.
    Status {
        version: u32,
        /// The latest of the receiver's versions that has been heard, and whether to answer.
        heard: u32,
        wants_answer: bool,
        /// The match's clock, if there is a match.
        clock: Time,
        status: Status,
    },
    /// A packet of the reliable channel that carries saves.
    Save(&'a [u8]),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Status {
    /// The seed that it insists on, if any.
    pub seed: Option<u64>,
    /// The best save that it holds.
    pub save: Option<Rank>,
    /// Whether it is connected to all of its neighbours that the match waits for.
    pub is_ready: bool,
    /// Whether it has played the match to its end.
    pub is_done: bool,
    pub running: Option<Running>,
}

/// A match that has been founded.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Running {
    /// The process that founded it.
    pub id: Instance,
    pub seed: u64,
    /// When it starts, by its own clock. That is zero unless it is resumed.
    pub start: Time,
    /// By peer: its latest life, and the process that has it.
    pub lives: Vec<Option<(u16, Instance)>>,
}

/// A match to be resumed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Save {
    pub seed: u64,
    pub state: SavedState,
}

/// Of several saves, that with the most players is taken, and then the latest. A hash ends a tie.
pub(super) type Rank = (u8, u32, u64);

impl Save {
    pub(super) fn rank(&self) -> Rank {
        (
            self.state.players.len() as u8,
            self.state.next_tick.0,
            waylay_core::kernel::checksum(self),
        )
    }
}
