//! Metrics, invariants and expectations: everything that judges a run.

mod check;
mod expectation;
mod histogram;
mod index;
mod metrics;
mod pattern;
mod traffic;
mod vocabulary;

pub use check::{Check, Report};
pub use expectation::{Expectation, Progress};
pub use histogram::Histogram;
pub use metrics::Metrics;
pub use pattern::Pattern;
pub use traffic::TrafficMetrics;
pub use vocabulary::Vocabulary;

pub(crate) use index::PatternIndex;
