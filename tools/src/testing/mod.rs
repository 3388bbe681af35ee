//! Scenario files as tests: under `waylay test`, and under `cargo test`.

mod discovery;
mod harness;
mod logs;
mod snapshot;
mod tester;

pub use harness::run_scenario_tests;
#[doc(hidden)]
pub use insta;

pub(crate) use discovery::find_scenarios;
pub(crate) use snapshot::{Snapshot, changed_lines, labels, snapshot_text};
pub(crate) use tester::{TestResult, Tester};
