//! The run loop that every command shares, and replay.

mod lost_checks;
mod oversleeping;
mod recorder;
mod replay;
mod runner;
mod schedule;
mod steps;
mod timeline;
mod unseen;

pub use replay::{Replay, ReplayError, replay, replay_inputs, state_at};
pub use runner::Run;
pub use steps::SCRIPT_DONE;
