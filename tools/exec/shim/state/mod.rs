//! What the kernel keeps, as plain data with the logic that needs nothing else.

pub mod clock;
pub mod family;
pub mod files;
pub mod memory;
pub mod patches;
pub mod paths;
pub mod signals;
pub mod socket;
pub mod spin;
pub mod threads;
pub mod timers;
