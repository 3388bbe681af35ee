//! What every other crate of Waylay stands on. It has no simulator and no netcode.
//!
//! Users reach it through the crate `waylay`.

#![deny(missing_docs)]

pub mod checks;
pub mod kernel;
#[doc(hidden)]
pub mod linear;
pub mod parts;
pub mod picture;
pub mod value;
