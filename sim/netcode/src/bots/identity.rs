//! How bots and the things around them are named: among peers, and on one peer.

use serde::{Deserialize, Serialize};

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u16);

        impl $name {
            /// Its place in the scenario's list, from 0.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// One of the players' avatars.
    AvatarId,
    /// One of the arena's paths.
    PathId,
    /// One of the arena's cover points.
    CoverId,
    /// One of the arena's spawners.
    SpawnerId,
    /// One of the synced actions of a kind of bot.
    ActionId,
}

/// What peers call a bot when they talk to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BotId {
    /// The bot at this place in the scenario's list, from 0.
    Placed(u16),
    /// A bot that came out of a spawner.
    Spawned {
        /// Which spawner.
        spawner: SpawnerId,
        /// How many came out of it before, plus one.
        serial: u16,
    },
}

/// What one peer calls a bot, as an engine would by its entity.
///
/// A placed bot has the same handle everywhere. A spawned bot has another on each peer, and one
/// peer's means nothing on the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Handle(pub(super) u32);

impl Handle {
    /// The handle as a number.
    pub const fn number(self) -> u32 {
        self.0
    }
}
