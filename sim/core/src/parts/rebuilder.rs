//! Rebuilding a game's state from a log.

use crate::kernel::{ConfirmedTick, Failure};
use crate::picture::{Picture, Viewpoint};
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

    /// The first of the game's own invariants that the last tick broke, and how.
    fn violation(&self) -> Option<(&str, &str)> {
        None
    }

    /// Draws the state, for the page of a log that holds only ticks.
    fn picture(&self, _: Viewpoint<'_>, _: &mut Picture) {}
}
