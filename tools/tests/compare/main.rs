//! The search, and the `compare` command.

mod command;
#[path = "../common/mod.rs"]
mod common;
mod search;
