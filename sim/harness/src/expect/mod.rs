//! What a scenario expects: patterns of events, and the expectations made of them and of metrics.

mod expectation;
mod pattern;

pub use expectation::{Expectation, Progress};
pub use pattern::Pattern;
pub(crate) use pattern::{PatternIndex, PatternsFit, SeenEvent};
