//! The [`Model`] trait, the run loop that every command shares, and replay.

mod agenda;
mod game_model;
mod lost_checks;
mod model;
mod oversleeping;
mod recorder;
mod replay;
mod runner;
mod scenario;
mod sightings;
mod steps;

pub use game_model::{GameModel, GamePeer};
pub use model::{Model, Rebuilder};
pub use replay::{Replay, ReplayError, replay, replay_inputs, state_at};
pub use runner::Run;
pub use scenario::Scenario;
pub use steps::SCRIPT_DONE;
