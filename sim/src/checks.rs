//! Metrics, invariants and expectations: everything that judges a run.

pub use waylay_core::checks::{
    Check, Conditions, Directed, Direction, FIGURES, Histogram, Metrics, Nodes, Report, Required,
    Violation, Vocabulary, WorldView, panic_message,
};
pub use waylay_harness::expect::{Expectation, Pattern, Progress};
pub use waylay_harness::world::TrafficMetrics;
