//! The `waylay` command, run as a user runs it.

mod logs;
mod project;
mod running;
mod testing;
mod viewing;

use project::{DUEL, Project};
