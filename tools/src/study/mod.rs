//! What to vary, from flags or an experiment file, and the settings that this comes to.

mod arguments;
mod axis;
mod effect;
mod experiment;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use waylay::kernel::Stream;
use waylay::scenario::Draft;
use waylay::value::Problem;

pub use arguments::StudyArguments;
pub use axis::Axis;
pub use experiment::is_experiment;

use crate::overrides::{Overrides, apply};
use crate::terminal;

/// The most settings in one sweep.
const MAX_SETTINGS: usize = 50_000;

/// Scenarios, and what to vary in them.
#[derive(Default)]
pub struct Study {
    pub scenarios: Vec<PathBuf>,
    pub seeds: Option<Range<u64>>,
    /// What holds for every run.
    pub overrides: Overrides,
    pub axes: Vec<Axis>,
    /// How many settings to draw at random, in place of every combination.
    pub samples: Option<usize>,
    /// Patterns for the metrics that are wanted.
    pub metrics: Vec<String>,
}

/// One scenario, with a value for each varied path.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub index: usize,
    pub scenario: String,
    pub set: Vec<String>,
    /// Each varied path, and its value.
    pub values: Vec<(String, String)>,
}

impl Setting {
    /// Each varied path with its value, as `PATH=VALUE`.
    pub fn changes(&self) -> Vec<String> {
        self.values.iter().map(|(path, value)| format!("{path}={value}")).collect()
    }

    /// Its scenario's `draft`, with each `--set` and these values.
    pub fn vary(&self, draft: &Draft) -> Result<Draft, Problem> {
        let (set, varied) = (self.set.iter().map(|change| ("--set", change)), self.changes());
        apply(draft.clone(), set.chain(varied.iter().map(|change| ("--vary", change))))
    }

    /// The command that runs it on `seed`.
    pub fn command(&self, seed: u64) -> String {
        let overrides = Overrides { set: [self.set.clone(), self.changes()].concat() };
        overrides.run_command(&[&terminal::program()], Path::new(&self.scenario), seed)
    }
}

/// The path of a `PATH=VALUE`.
fn path_of(change: &str) -> Option<&str> {
    Some(change.split_once('=')?.0.trim())
}

impl Study {
    /// The varied paths.
    pub fn paths(&self) -> Vec<String> {
        self.axes.iter().map(|axis| axis.path.clone()).collect()
    }

    /// The setting numbered `index`, which gives `scenario` these values.
    pub fn setting(&self, index: usize, scenario: &Path, values: Vec<String>) -> Setting {
        let scenario = scenario.strip_prefix(".").unwrap_or(scenario).to_string_lossy();
        let values = self.paths().into_iter().zip(values).collect();
        Setting { index, scenario: scenario.into_owned(), set: self.overrides.set.clone(), values }
    }

    /// Every setting: by scenario, and then with the last path changing fastest.
    pub fn settings(&self) -> Result<Vec<Setting>, Problem> {
        let combinations = match self.samples {
            Some(count) => self.sampled(count)?,
            None => self.grid()?,
        };
        let pairs = self
            .scenarios
            .iter()
            .flat_map(|scenario| combinations.iter().map(move |values| (scenario, values.clone())));
        Ok(pairs
            .zip(0..)
            .map(|((path, values), index)| self.setting(index, path, values))
            .collect())
    }

    fn grid(&self) -> Result<Vec<Vec<String>>, Problem> {
        self.axes.iter().try_fold(vec![Vec::new()], |grid: Vec<Vec<String>>, axis| {
            let values = axis.values()?;
            self.check_size(grid.len().saturating_mul(values.len()))?;
            let longer = grid.iter().flat_map(|start| {
                values.iter().map(|value| start.iter().chain([value]).cloned().collect())
            });
            Ok(longer.collect())
        })
    }

    /// `count` different combinations, or fewer if there are hardly any more. The draws depend on
    /// the paths alone, so every shard makes the same ones.
    fn sampled(&self, count: usize) -> Result<Vec<Vec<String>>, Problem> {
        if count == 0 || self.axes.is_empty() {
            return Err(Problem::new("there is nothing to sample")
                .hint("give --samples a number above zero, and something to --vary"));
        }
        self.check_size(count)?;
        let mut streams: Vec<Stream> =
            self.axes.iter().map(|axis| Stream::named(0, "samples", &axis.path)).collect();
        let draw = |_| -> Vec<String> {
            self.axes.iter().zip(&mut streams).map(|(axis, luck)| axis.draw(luck)).collect()
        };
        let mut seen = BTreeSet::new();
        let draws = (0..count * 20).map(draw).filter(|values| seen.insert(values.clone()));
        Ok(draws.take(count).collect())
    }

    fn check_size(&self, combinations: usize) -> Result<(), Problem> {
        if combinations.saturating_mul(self.scenarios.len()) > MAX_SETTINGS {
            return Err(Problem::new(format!("a sweep has at most {MAX_SETTINGS} settings")).hint(
                "take fewer values, draw some with --samples N, or search them with `tune`",
            ));
        }
        Ok(())
    }
}
