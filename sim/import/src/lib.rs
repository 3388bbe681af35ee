//! Readers of the files that people bring: recordings of networks, and tables of motion.
//!
//! Users reach it through the crate `waylay`.

#![deny(missing_docs)]

pub mod motion;
pub mod recording;
mod stamps;
pub mod table;
