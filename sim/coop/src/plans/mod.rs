//! The whiteboard in the built-in game: its settings, its actions, and what it adds to a run.

mod action;
mod events;
mod measures;
mod notices;
mod part;
mod peer;
mod planner;
mod player;
mod queries;
mod recruits;
mod setup;

pub use events::{Event, Reliance, Validity, Verb};
pub(crate) use part::BoardPart;
pub use peer::Plans;
use setup::BotSetup;
pub(crate) use setup::Setup;
pub use waylay_netcode::plans::LANE;
