//! The [`Model`] trait, a loaded [`Scenario`], running it, and replay.

pub use waylay_harness::game::{GameModel, GamePeer};
pub use waylay_harness::run::{Replay, ReplayError, Run, replay, replay_inputs};
pub use waylay_harness::scenario::{Model, Rebuilder, Scenario};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::run::{SCRIPT_DONE, state_at};
