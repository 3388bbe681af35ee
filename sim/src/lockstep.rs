//! Lockstep and rollback over the [`Game`] trait: input exchange, checksums, leaving and joining.
//!
//! [`waylay_netcode::lockstep`] explains the protocol.

pub use waylay_netcode::lockstep::{
    Config, ConfigSpec, Game, InputDelay, LANE, Lobby, Lockstep, LockstepPart, Step, Update,
    checks, checksum, declare,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_netcode::lockstep::{AGREEMENT, Sign};
