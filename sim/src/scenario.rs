//! The scenario file: putting it together, and reading all of it that no model owns.

pub use waylay_harness::scenario::{Action, Draft, Settings};
