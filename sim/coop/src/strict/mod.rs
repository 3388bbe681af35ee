//! The built-in game's strict state: a board, turns, properties and bots behind one pipeline.

mod action;
mod board_events;
mod data;
mod describe;
mod events;
mod game;
mod notices;
mod one_report;
mod order;
mod reasons;
mod rules;
mod setup;
mod state;

pub(super) use action::{VERBS, read_order};
pub use data::{Report, Strict};
pub use events::{Event, Ruling, Verb};
pub(super) use one_report::OneReport;
pub use order::{Command, Order, Outcome, Refusal};
pub use reasons::Why;
pub use setup::Setup;
pub use state::{Property, State};
