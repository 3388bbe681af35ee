//! What stands in for the launcher where there is no shim. None of it can be made.

use std::io;
use std::path::Path;

use crate::{Machine, Program, Report, Route, Turn};

/// What starts processes, on x86-64 Linux.
pub enum System {}

/// A peer's own files, on x86-64 Linux.
pub enum Folder {}

/// A running program, on x86-64 Linux.
pub enum Process {}

#[expect(missing_docs, reason = "they are those of the real thing")]
impl System {
    pub fn new() -> io::Result<System> {
        Err(io::Error::other("it needs x86-64 Linux 5.11 or later; `--program` works anywhere"))
    }

    pub fn folder(&self, _: Option<&Path>) -> io::Result<Folder> {
        match *self {}
    }

    pub fn start(&self, _: &Program, _: &Machine<'_>) -> io::Result<Process> {
        match *self {}
    }
}

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        match *self {}
    }
}

#[expect(missing_docs, reason = "they are those of the real thing")]
impl Process {
    pub fn id(&self) -> u32 {
        match *self {}
    }

    pub fn deliver(&mut self, _: i64, _: &Route, _: &[u8]) {}

    pub fn type_in(&mut self, _: &[u8]) -> io::Result<()> {
        match *self {}
    }

    pub fn has_unread_input(&self) -> bool {
        match *self {}
    }

    pub fn terminate(&mut self) {}

    pub fn run(&mut self, _: &Turn, _: &mut impl FnMut(i64, Report)) -> Option<i64> {
        match *self {}
    }
}
