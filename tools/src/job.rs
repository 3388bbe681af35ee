//! Starting a process whose descendants must not outlive it or Waylay.

use std::io;
use std::process::Command;

use process_wrap::std::{ChildWrapper, CommandWrap};

/// Starts `command`. On Windows it is in a job object with all that it starts, and those end when
/// the result is killed or dropped, or when Waylay ends in any way. Unix has no such thing, so there
/// each caller sees to it.
///
/// Waiting for the result waits for the whole job. Its `inner_mut` is the first process alone.
pub fn start(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    let mut command = CommandWrap::from(command);
    #[cfg(windows)]
    command.wrap(process_wrap::std::KillOnDrop).wrap(process_wrap::std::JobObject);
    command.spawn()
}
