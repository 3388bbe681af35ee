//! One run's row, and the columns that the rows of a file share.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use waylay::checks::Direction;

use super::{Directions, Key, Runs};
use crate::failure::Failure;
use crate::study::Setting;

/// The format that is written. To format 1 it adds `other_causes`, `directions` and `format`.
pub const FORMAT: u64 = 2;

/// What a file's rows must have in common to be of one sweep.
pub struct Sweep {
    pub origin: Origin,
    pub columns: Columns,
    pub runs: Runs,
}

/// Hashes of what a sweep's rows depend on: its scenarios and settings, its data, and the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin(pub [u32; 3]);

impl Origin {
    /// What `other` came from, if it is not the same as this.
    pub fn difference(self, other: Origin) -> Option<&'static str> {
        let reasons = ["another scenario or other settings", "other data files", "another build"];
        (0..3).find(|&part| self.0[part] != other.0[part]).map(|part| reasons[part])
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [scenario, data, build] = self.0;
        write!(f, "{scenario:08x}-{data:08x}-{build:08x}")
    }
}

impl FromStr for Origin {
    type Err = ();

    fn from_str(text: &str) -> Result<Origin, ()> {
        let hash = |part: &str| u32::from_str_radix(part, 16).ok().filter(|_| part.len() == 8);
        let parts: Option<Vec<u32>> = text.split('-').map(hash).collect();
        parts.and_then(|parts| parts.try_into().ok()).map(Origin).ok_or(())
    }
}

/// One run.
#[derive(Clone, Debug)]
pub struct Row {
    pub seed: u64,
    pub setting: Arc<Setting>,
    /// `None` if the run never ended.
    pub digest: Option<u64>,
    pub metrics: Vec<Option<f64>>,
    pub failure: Option<Failure>,
    /// Each invariant and expectation that it broke, besides that of `failure`.
    pub other_causes: Vec<String>,
    /// The shard that it was run for.
    pub shard: Option<Runs>,
    pub origin: Origin,
}

/// Reads a cell of `column`.
pub fn read<T: FromStr>(column: &str, cell: &str) -> Result<T, String> {
    cell.parse().map_err(|_| format!("{cell:?} is not a value of `{column}`"))
}

/// Reads a digest. A spreadsheet may have taken it for a number, and then it is lost.
pub fn digest(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16)
}

/// Refuses a row that says it is in a format which this release does not know.
pub fn check_format(format: u64) -> Result<(), String> {
    match format {
        1..=FORMAT => Ok(()),
        _ => Err(format!(
            "it is in format {format}, and this release reads formats 1 to {FORMAT}: upgrade Waylay"
        )),
    }
}

impl Row {
    pub fn key(&self) -> Key {
        (self.seed, self.setting.index)
    }
}

/// The columns that differ from one sweep to another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    pub paths: Vec<String>,
    pub metrics: Vec<String>,
    pub has_shard: bool,
    /// `None` in format 1. Shards in that format are merged into it too.
    pub directions: Option<Directions>,
}

impl Columns {
    /// The direction of each of `metrics` that has one.
    pub fn directions_of(&self, metrics: &[String]) -> BTreeMap<String, Direction> {
        let directions = self.directions.clone().unwrap_or_else(Directions::of_format_1);
        metrics.iter().filter_map(|name| Some((name.clone(), directions.of(name)?))).collect()
    }

    /// Whether it has the columns of `other` and no more, though its metrics may be in another order.
    pub fn has_those_of(&self, other: &Columns) -> bool {
        let sorted = |columns: &'_ Columns| BTreeSet::from_iter(columns.metrics.clone());
        self == other
            || (&self.paths, &self.directions) == (&other.paths, &other.directions)
                && sorted(self) == sorted(other)
    }
}
