//! The run loop that every command shares, and replay.

mod lost_checks;
mod model_peer;
mod oversleeping;
mod own_script;
mod playback;
mod recorder;
mod replay;
mod runner;
mod schedule;
mod steps;
mod timeline;
mod unseen;

pub use model_peer::ModelPeer;
pub use own_script::OwnScript;
pub use playback::Playback;
pub use replay::{Replay, ReplayError, replay, replay_inputs, state_at};
pub use runner::Run;
pub use steps::SCRIPT_DONE;
