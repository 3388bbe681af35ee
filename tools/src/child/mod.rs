//! Peers in any language: child processes that speak JSON Lines on virtual time.
//!
//! `--program COMMAND` gives any command the model [`Children`], whose every peer is such a
//! process. A model of your own can mix them with peers written in Rust: start a [`Program`], and
//! make [`Child`] nodes from its [`Role`] in the scenario.
//!
//! `docs/any-language.md` describes the protocol.

#[cfg(target_os = "linux")]
pub(crate) mod affinity;
mod family;
mod manifest;
mod model;
mod node;
mod options;
mod process;
mod program;
mod protocol;
pub(crate) mod reports;
mod transcript;

/// Other systems place processes as they see fit.
#[cfg(not(target_os = "linux"))]
pub(crate) mod affinity {
    pub fn pin() -> usize {
        0
    }

    pub fn unpin() {}

    pub fn move_process(_process: u32, _processor: usize) {}
}

pub use manifest::Action;
pub use model::Children;
pub use node::{Child, Role};
pub use program::Program;
#[doc(hidden)]
pub use transcript::play_transcript;

pub(crate) use manifest::{Manifest, event_of};
pub(crate) use options::{Options, arguments, files};
pub(crate) use protocol::{Emitted, or_null};
