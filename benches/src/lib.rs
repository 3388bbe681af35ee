//! What the benchmarks share.

pub mod commit;
pub mod rules;
mod stopwatch;

pub use stopwatch::{rates, report};
