//! The search, and the `compare` command.

mod command;
mod search;
