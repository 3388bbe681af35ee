//! The whiteboard: alone, on the hex rules, on a second rule set, and in the built-in game.

mod committing;
mod game;
mod hidden;
mod invariants;
mod oracle;
mod orchard;
mod planning;
mod random;
mod recruits;
mod script;
mod sharing;
mod table;
