//! Metrics, invariants and expectations: everything that judges a run.

mod check;
mod expectation;
mod histogram;
mod metrics;
mod panics;
mod pattern;
mod required;
mod traffic;
mod view;
mod violation;
mod vocabulary;

pub use check::{Check, Report};
pub use expectation::{Expectation, Progress};
pub use histogram::Histogram;
pub use metrics::{Directed, Direction, FIGURES, Metrics};
pub use panics::panic_message;
pub(crate) use panics::resume_with;
pub use pattern::Pattern;
pub use required::Required;
pub use traffic::TrafficMetrics;
pub use view::{Conditions, Nodes, WorldView};
pub use violation::Violation;
pub use vocabulary::Vocabulary;

pub(crate) use pattern::{PatternIndex, PatternsFit, Sighting};
