//! The hex rules, with no simulator.

mod battle;
mod combat;
mod economy;
mod paths;
mod sight;
mod walks;
