//! The `waylay` command, run as a user runs it.

mod logs;
mod project;
mod running;
mod testing;

use project::{DUEL, Project};
