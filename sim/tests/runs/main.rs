//! Whole runs: loading scenarios, scripts, expectations, logs and replays.

#[path = "../common/mod.rs"]
mod common;
#[path = "../../examples/rts/game.rs"]
mod rts;

mod beacon;
mod by_hand;
mod expectations;
mod ignored_fields;
mod links;
mod loading;
mod logs;
mod lost_checks;
mod no_effect;
mod patterns;
mod reports;
mod scripts;
mod stored;
mod wakes;
