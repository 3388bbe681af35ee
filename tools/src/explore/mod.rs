//! Hunting for failures with random faults and actions, and shrinking what is found.

mod edits;
mod expectations;
mod faults;
mod shrink;
mod tree;
mod undone;
mod variation;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use waylay::log::Sink;
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::Problem;

pub use expectations::LeftOut;
pub use faults::FaultKind;
pub use shrink::{Size, failure_in, shrink};
pub use undone::without_undone;
pub use variation::{Additions, Variations};

use crate::attempt::{Attempt, Failure};
use crate::guard::{self, Guard, RunId};
use crate::terminal;

/// How many seeds each thread is given at a time.
const BATCH: u64 = 32;

/// The name under which a worker keeps how far it has got.
const HUNT: &str = "hunt";

/// The seeds that failed in one way, and the first of them.
#[derive(Serialize, Deserialize)]
pub struct Find {
    pub seed: u64,
    pub failure: Failure,
    pub count: u64,
}

/// What a hunt came to.
#[derive(Default, Serialize, Deserialize)]
pub struct Hunt {
    pub runs: u64,
    /// In order of seed.
    pub finds: Vec<Find>,
}

/// Runs the variation of each seed, up to the first that fails unless it `keeps_going`.
pub fn hunt<M: Model>(
    variations: &Variations<'_, M>,
    seeds: Range<u64>,
    keeps_going: bool,
    guard: &Guard,
) -> Result<Hunt, Problem> {
    let mut hunt: Hunt = guard.kept(HUNT).unwrap_or_default();
    let bar = terminal::progress(seeds.end - seeds.start).with_position(hunt.runs);
    let (case, size) = (guard::case(HUNT), BATCH * rayon::current_num_threads() as u64);
    let run = |seed| -> Result<Option<Failure>, Problem> {
        let (_, scenario): (Draft, Scenario<M>) = variations.of(seed)?;
        let describe = || "with its random faults and actions".to_owned();
        let attempt = guard.attempt(&scenario, RunId { case, seed }, &mut (), describe);
        bar.inc(1);
        Ok(undone::find_in(&attempt))
    };
    let goes_on = |hunt: &Hunt| keeps_going || hunt.finds.is_empty();
    while seeds.start + hunt.runs < seeds.end && goes_on(&hunt) {
        let first = seeds.start + hunt.runs;
        let batch = first..seeds.end.min(first.saturating_add(size));
        let batch = if keeps_going { batch } else { guard.until_fatal(case, batch) };
        let results: Vec<_> = batch.clone().into_par_iter().map(run).collect();
        for (seed, result) in batch.zip(results) {
            if goes_on(&hunt) {
                hunt.add(seed, result?);
            }
        }
        guard.keep(HUNT, &hunt);
    }
    bar.finish_and_clear();
    Ok(hunt)
}

impl Hunt {
    fn add(&mut self, seed: u64, failure: Option<Failure>) {
        self.runs += 1;
        let Some(failure) = failure else { return };
        match self.finds.iter_mut().find(|find| find.failure.cause == failure.cause) {
            Some(find) => find.count += 1,
            None => self.finds.push(Find { seed, failure, count: 1 }),
        }
    }
}

/// Runs `scenario`, which is `draft` loaded, on `seed`.
pub fn try_out<M: Model>(
    draft: &Draft,
    scenario: &Scenario<M>,
    seed: u64,
    sink: &mut dyn Sink,
    guard: &Guard,
) -> Attempt {
    let run = RunId { case: guard::case(&draft.tree.to_string()), seed };
    guard.attempt(scenario, run, sink, || "the scenario, or a simpler one".to_owned())
}
