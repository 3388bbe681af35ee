//! Whole runs: loading scenarios, scripts, expectations, logs and replays.

#[path = "../common/mod.rs"]
mod common;
#[path = "../../examples/rts/game.rs"]
mod rts;

mod by_hand;
mod expectations;
mod loading;
mod logs;
mod patterns;
mod scripts;
mod stored;
