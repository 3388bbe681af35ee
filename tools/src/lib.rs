//! The `waylay` command as a library, so that any model can have it.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     waylay_cli::main::<waylay::coop::Coop>()
//! }
//! ```
//!
//! [`scenario_tests!`] makes each scenario file a test under `cargo test`.

#![deny(missing_docs)]

mod arguments;
mod audit;
mod capture;
mod cast;
pub mod child;
mod commands;
pub mod compare;
mod desync;
mod disk;
mod error;
mod exec;
mod explore;
mod export;
mod failure;
mod guard;
mod job;
mod model;
mod notes;
mod output_kind;
mod overrides;
mod play;
mod programs;
mod results;
pub mod search;
mod simulator;
mod spreadsheet;
mod stderr;
mod study;
mod sweep;
mod terminal;
pub mod testing;
mod tune;
mod view;

pub use commands::main;
pub use disk::{Disk, Output};
pub use error::Error;
#[doc(hidden)]
pub use exec::{read_commands, read_output};
