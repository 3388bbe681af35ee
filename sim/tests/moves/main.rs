//! The move pipeline, alone and in the built-in game.

mod evaluation;
mod game;
mod queue;
mod reconciliation;
mod settings;
mod table;
mod turns;
