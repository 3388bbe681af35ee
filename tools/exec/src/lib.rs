//! Unmodified Linux programs on virtual time: the shim, and what starts it.
//!
//! The shim, in `shim/`, is a small kernel that lives in the program's own process. A [`System`]
//! starts a [`Process`] under it. That runs only when it is given a turn, and tells of all that it
//! has done in [`Report`]s. Nothing here knows of scenarios or links.

#![deny(missing_docs)]

#[cfg(supported)]
#[expect(unsafe_code)]
mod counter;
#[cfg(supported)]
#[expect(unsafe_code)]
mod dispatch;
#[cfg(supported)]
mod fixed_files;
#[cfg(supported)]
mod process;
#[allow(dead_code, reason = "the shim uses the rest")]
mod protocol;
mod report;
#[cfg(supported)]
#[expect(unsafe_code)]
mod shared;
#[cfg(supported)]
mod system;
#[cfg(not(supported))]
mod unsupported;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use protocol::{Destination, PRIVATE, Route, address_of};
pub use report::Report;
#[cfg(not(supported))]
pub use unsupported::{Folder, Process, System};
#[cfg(supported)]
pub use {process::Process, system::Folder, system::System};

/// A program, and how it is started.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its file.
    pub path: PathBuf,
    /// Its arguments, from its own name on.
    pub arguments: Vec<OsString>,
    /// All of its environment.
    pub environment: Vec<(OsString, OsString)>,
    /// Where it starts, as it would write that itself.
    pub folder: PathBuf,
}

/// The machine that a program finds itself on.
pub struct Machine<'a> {
    /// The name of every peer.
    pub peers: &'a [&'a str],
    /// Its own place among them.
    pub peer: usize,
    /// The real path of its [`Folder`].
    pub private: &'a Path,
    /// What its random numbers, addresses and process ids come from.
    pub seed: u64,
}

/// The time that a process is given. It counts in microseconds of its machine's uptime.
pub struct Turn {
    /// When it starts.
    pub from: i64,
    /// When it must stop.
    pub until: i64,
    /// The microseconds since 1970 by its wall clock, at uptime 0.
    pub wall_origin: i64,
    /// How much real time it may take between two system calls.
    pub timeout: Duration,
}
