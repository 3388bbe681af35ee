//! Netcode to put in a game, each piece with its own checks.
//!
//! It does no I/O and reads no clock: it runs on any [`Host`](waylay_core::kernel::Host). It builds
//! with no simulator, scenario reader or importer.

#![deny(missing_docs)]

pub mod avatars;
pub mod bots;
pub mod channel;
pub mod lockstep;
pub mod motion;
pub mod plans;
pub mod reports;
