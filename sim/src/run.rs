//! The [`Model`] trait, a loaded [`Scenario`], running it, and replay.

pub use waylay_harness::game::{GameModel, GamePeer};
pub use waylay_harness::run::{
    Replay, ReplayError, Run, SCRIPT_DONE, replay, replay_inputs, state_at,
};
pub use waylay_harness::scenario::{Model, Rebuilder, Scenario};
