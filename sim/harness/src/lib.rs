//! The simulator: a [`scenario`] is [`run`] in a [`world`] of peers and [links](net), held to what it
//! [expects](expect), and written to a [`log`]. Only [`game`] knows of the lockstep.
//!
//! Users reach it through the crate `waylay`.

#![deny(missing_docs)]

pub mod avatars;
pub mod expect;
pub mod game;
pub mod net;
pub mod parts;
pub mod run;
pub mod scenario;
pub mod trial;
pub mod world;

pub use waylay_log as log;
