//! Deterministic simulation and replay for multiplayer netcode.

#![deny(missing_docs)]

pub mod bots;
pub mod checks;
pub mod coop;
pub mod kernel;
pub mod lockstep;
pub mod log;
pub mod motion;
pub mod moves;
pub mod net;
pub mod run;
pub mod scenario;
pub mod tactics;
pub mod value;
pub mod whiteboard;
