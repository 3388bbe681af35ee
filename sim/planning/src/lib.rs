//! Rules for planned, simultaneous play. They need no network and no simulator.
//!
//! Users reach it through the crate `waylay`.

#![deny(missing_docs)]

pub mod moves;
pub mod tactics;
pub mod whiteboard;
