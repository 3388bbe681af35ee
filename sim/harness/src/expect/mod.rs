//! What a scenario expects: patterns of events, and the expectations made of them and of metrics.

mod expectation;
mod metric_names;
mod pattern;
mod undeclared;

pub use expectation::{Expectation, Progress};
pub(crate) use metric_names::MetricNames;
pub use pattern::Pattern;
pub(crate) use pattern::{PatternIndex, PatternsFit, SeenEvent};
pub use undeclared::NAMES_DECLARED;
pub(crate) use undeclared::Undeclared;
