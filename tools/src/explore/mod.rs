//! Looking for failures with random faults and actions, and shrinking what is found.

mod edits;
mod expectations;
mod faults;
mod finding;
mod outages;
mod shrink;
mod tree;
mod undone;
mod variation;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use waylay::value::Problem;

pub use expectations::LeftOut;
pub use faults::FaultKind;
pub use finding::Finding;
pub use shrink::{Size, failure_in, shrink};
pub use undone::without_undone;
pub use variation::{Additions, Variations};

use crate::failure::Failure;
use crate::guard::RunId;
use crate::simulator::Simulator;
use crate::terminal;

/// How many seeds each thread is given at a time.
const BATCH: u64 = 32;

/// The name under which a worker keeps how far it has got.
const PROGRESS: &str = "exploration";

/// The runs so far, and what they found.
#[derive(Default, Serialize, Deserialize)]
pub struct Exploration {
    pub runs: u64,
    /// In order of seed.
    pub findings: Vec<Finding>,
}

/// Runs the variation of each seed, up to the first that fails unless it `keeps_going`.
pub fn try_seeds(
    variations: &Variations<'_>,
    seeds: Range<u64>,
    keeps_going: bool,
    sim: &Simulator<'_>,
) -> Result<Exploration, Problem> {
    let guard = &sim.guard;
    let mut found: Exploration = guard.saved(PROGRESS).unwrap_or_default();
    let bar = terminal::progress(seeds.end - seeds.start).with_position(found.runs);
    let size = BATCH * rayon::current_num_threads() as u64;
    let run = |seed| -> Result<Option<Failure>, Problem> {
        let (_, scenario) = variations.of(seed)?;
        let describe = || "with its random faults and actions".to_owned();
        let result = guard.run(&*scenario, RunId::new(PROGRESS, seed), &mut (), describe);
        sim.notes.add_run(&scenario.settings().name, &result);
        bar.inc(1);
        Ok(undone::finding_in(&result))
    };
    let goes_on = |found: &Exploration| keeps_going || found.findings.is_empty();
    while seeds.start + found.runs < seeds.end && goes_on(&found) {
        let first = seeds.start + found.runs;
        let batch = first..seeds.end.min(first.saturating_add(size));
        let batch = if keeps_going { batch } else { guard.until_fatal(PROGRESS, batch) };
        let results: Vec<_> = batch.clone().into_par_iter().map(run).collect();
        for (seed, result) in batch.zip(results) {
            if goes_on(&found) {
                found.add(seed, result?);
            }
        }
        guard.save(PROGRESS, &found);
    }
    bar.finish_and_clear();
    Ok(found)
}

impl Exploration {
    fn add(&mut self, seed: u64, failure: Option<Failure>) {
        self.runs += 1;
        let Some(failure) = failure else { return };
        match self.findings.iter_mut().find(|finding| finding.failure.cause == failure.cause) {
            Some(finding) => finding.count += 1,
            None => self.findings.push(Finding { seed, failure, count: 1 }),
        }
    }
}
