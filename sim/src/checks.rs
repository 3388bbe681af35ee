//! Metrics, invariants and expectations: everything that judges a run.

pub use waylay_core::checks::{
    Check, Conditions, Direction, Metrics, Report, Violation, Vocabulary, WorldView,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_core::checks::panic_message;
