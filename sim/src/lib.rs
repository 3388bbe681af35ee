//! Deterministic simulation and replay for multiplayer netcode.

#![deny(missing_docs)]

pub mod bots;
pub mod kernel;
pub mod motion;
pub mod moves;
pub mod net;
pub mod tactics;
pub mod value;
pub mod whiteboard;
