//! What the benchmarks share.

pub mod rules;
mod stopwatch;

pub use stopwatch::{rates, report};
