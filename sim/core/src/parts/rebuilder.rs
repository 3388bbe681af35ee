//! Rebuilding a game's state from a log.

use crate::kernel::{ConfirmedTick, Failure};
use crate::value::{Problem, Value};

/// A strict state that is rebuilt from a log's ticks, with no network.
pub trait Rebuilder {
    /// Plays the next tick, and returns the checksum after it.
    fn step(&mut self, tick: &ConfirmedTick) -> Result<Option<u64>, Failure>;

    /// The state, as a tree.
    fn state(&self) -> Result<Value, Problem>;

    /// The state's checksum.
    fn checksum(&self) -> Result<u64, Failure>;

    /// A hash of the state that, unlike its checksum, shows the order of its hash tables.
    fn order(&self) -> Result<u64, Failure>;

    /// The state in its saved form.
    fn save(&self) -> Result<Vec<u8>, Failure>;

    /// Takes over a state that was saved.
    fn restore(&mut self, saved: &[u8]) -> Result<(), Failure>;
}
