//! The lockstep: steady play, membership under faults, and its invariants.

#[path = "../common/mod.rs"]
mod common;

mod adaptive_delay;
mod attributes;
mod checksums;
mod exact_inputs;
mod first_tick;
mod hash_tables;
mod held;
mod last_bit;
mod lasting_faults;
mod membership;
mod planted_bugs;
mod recipes;
mod rollback;
mod settings;
mod shown;
mod stall_causes;
mod steady_play;
mod unhashable;
