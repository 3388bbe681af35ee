//! Hunting for failures with random faults and actions, and shrinking what is found.

mod edits;
mod faults;
mod shrink;
mod tree;
mod variation;

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::Problem;

pub use faults::FaultKind;
pub use shrink::{Size, shrink};
pub use variation::Variations;

use crate::sweep::{Failure, attempt};
use crate::terminal;

/// How many seeds each thread is given at a time.
const BATCH: u64 = 32;

/// The seeds that failed in one way, and the first of them.
pub struct Find {
    pub seed: u64,
    pub failure: Failure,
    pub count: u64,
}

/// What a hunt came to.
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
) -> Result<Hunt, Problem> {
    let bar = terminal::progress(seeds.end - seeds.start);
    let run = |seed| -> Result<Option<Failure>, Problem> {
        let (_, scenario): (Draft, Scenario<M>) = variations.of(seed)?;
        let failure = attempt(&scenario, seed, &mut ()).1;
        bar.inc(1);
        Ok(failure)
    };
    let (mut finds, mut next) = (BTreeMap::new(), seeds.start);
    while next < seeds.end && (keeps_going || finds.is_empty()) {
        let batch =
            next..seeds.end.min(next.saturating_add(BATCH * rayon::current_num_threads() as u64));
        let results: Vec<_> = batch.clone().into_par_iter().map(run).collect();
        for (seed, result) in batch.zip(results) {
            next = seed + 1;
            if let Some(failure) = result? {
                finds
                    .entry(failure.cause.clone())
                    .or_insert(Find { seed, failure, count: 0 })
                    .count += 1;
                if !keeps_going {
                    break;
                }
            }
        }
    }
    bar.finish_and_clear();
    let mut finds: Vec<Find> = finds.into_values().collect();
    finds.sort_by_key(|find| find.seed);
    Ok(Hunt { runs: next - seeds.start, finds })
}
