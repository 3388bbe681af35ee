//! Metrics, invariants and expectations: everything that judges a run.

mod check;
mod expectation;
mod histogram;
mod metrics;
mod panics;
mod pattern;
mod traffic;
mod vocabulary;

pub use check::{Check, Report};
pub use expectation::{Expectation, Progress};
pub use histogram::Histogram;
pub use metrics::{Directed, Direction, Metrics};
pub use panics::panic_message;
pub(crate) use panics::resume_with;
pub use pattern::Pattern;
pub use traffic::TrafficMetrics;
pub use vocabulary::Vocabulary;

pub(crate) use pattern::{PatternIndex, PatternsFit, Sighting};
