//! The built-in game: the lockstep, the whiteboard, avatars and bots, as a list of parts.
//!
//! Its rules are in the crate [`waylay_coop`].

pub use waylay_coop::{Action, Coop, Peer};

/// The strict state.
pub mod strict {
    pub use waylay_coop::strict::Strict;
}
