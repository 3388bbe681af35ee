//! Real matches: sessions on a network in memory, `play` on loopback, and what comes of their logs.

#[path = "../common/mod.rs"]
mod common;
#[path = "../../templates/rollback/src/lib.rs"]
mod sumo;

mod command;
mod lives;
mod lobby;
mod logs;
mod rig;
mod security;
mod tally;
