//! `--exec`: unmodified Linux programs as peers, on the shim in `waylay-exec`.
//!
//! `docs/exec.md` describes what a program finds.

mod commands;
mod ip;
mod model;
mod names;
mod options;
mod output;
mod peer;
mod placeholders;
mod run;
mod sources;

pub use commands::read_commands;
pub use ip::headers_of;
pub use model::Programs;
pub use names::{learn_names, read_output};
pub use options::{Options, arguments, files};
pub use peer::EXITED_EVENT;
