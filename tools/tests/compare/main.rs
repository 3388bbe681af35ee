//! The search, and the `compare` command.

mod search;
