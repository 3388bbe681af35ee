//! The `waylay` command, run as a user runs it.

#[path = "../common/mod.rs"]
mod common;
mod conventions;
mod logs;
mod recordings;
mod running;
mod starting;
mod stored;
mod testing;
mod verdicts;
mod viewing;

use common::{DUEL, Project};
