//! Recorded motion: tables of positions and angles, as engines and demo parsers write them.

mod columns;
mod entries;
mod guess;
mod recording;
mod roles;
mod rotation;
mod settings;
mod unreal;
mod vectors;

pub use columns::Columns;
pub use recording::{ReadOptions, Recording};
pub use settings::{Lap, MotionSettings, Mover, Recordings};
