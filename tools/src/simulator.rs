//! What `sweep`, `tune` and `explore` load and run their many scenarios with.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use waylay::checks::is_reported;
use waylay::log::Sink;
use waylay::run::Model;
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, Problem};

use crate::failure::RunResult;
use crate::guard::{self, Guard, RunId};
use crate::model::{AnyModel, Loaded};
use crate::notes::CommonNotes;
use crate::{Disk, Error, exec};

/// A model, the data files that its scenarios share, and the guard over their runs.
pub struct Simulator<'a> {
    model: AnyModel,
    pub files: CachedFiles<'a>,
    pub guard: Guard,
    pub notes: CommonNotes,
}

impl Simulator<'_> {
    pub fn start<'a>(
        model: AnyModel,
        disk: &'a Disk,
        options: &guard::Options,
    ) -> Result<Simulator<'a>, Error> {
        let (files, notes) = (CachedFiles::new(disk), CommonNotes::default());
        Ok(Simulator { model, files, guard: options.start()?, notes })
    }

    /// Whether a run may have metrics that its scenario does not declare.
    pub fn learns_names(&self) -> bool {
        self.model.reports
    }

    /// Whether the peers declare their names as they run, as unmodified programs do.
    pub fn has_programs(&self) -> bool {
        self.model.name == exec::Programs::NAME
    }

    /// Runs each of `drafts` once, if that is the only way to know their names, and returns the
    /// metrics that came of what peers reported. But for unmodified programs, a model that shows
    /// none in its first run gets no more.
    /// If those pass, other seeds make the runs up to `least`, for the names that are seldom used.
    /// The seeds follow from the scenarios alone, so every shard of a sweep learns the same.
    pub fn learn_names(
        &self,
        drafts: impl Iterator<Item = Draft>,
        least: usize,
    ) -> BTreeSet<String> {
        if !self.learns_names() {
            return BTreeSet::new();
        }
        let loaded = Vec::from_iter(drafts.filter_map(|draft| self.load(&draft).ok()));
        let reported = Mutex::new(BTreeSet::new());
        let names = || reported.lock().unwrap_or_else(PoisonError::into_inner);
        let passes = |trial: usize| {
            let scenario = &loaded[trial % loaded.len()];
            let seed = scenario.settings().seed.wrapping_add((trial / loaded.len()) as u64);
            let run = RunId::new(&format!("trial {trial}"), seed);
            let RunResult { outcome, failure } =
                self.guard.run(&**scenario, run, &mut (), || "a trial run".to_owned());
            let declared = scenario.metrics();
            let metrics = outcome.into_iter().flat_map(|outcome| outcome.metrics.into_keys());
            names()
                .extend(metrics.filter(|name| is_reported(name) && !declared.contains_key(name)));
            failure.is_none()
        };
        let each = |trials: Range<usize>| Vec::from_par_iter(trials.into_par_iter().map(passes));
        exec::learn_names(|| {
            let alone = usize::from(!self.has_programs()).min(loaded.len());
            let mut first = each(0..alone);
            // A run that fails may have ended before any peer could report.
            if first == [false] && names().is_empty() {
                passes(loaded.len());
            }
            if self.has_programs() || !names().is_empty() {
                first.extend(each(alone..loaded.len()));
                if !first.is_empty() && !first.contains(&false) {
                    each(first.len()..least);
                }
            }
        });
        std::mem::take(&mut names())
    }

    pub fn load(&self, draft: &Draft) -> Result<Loaded, Problem> {
        (self.model.load)(draft, &self.files)
    }

    /// Loads `draft`, and runs it once on `seed`.
    pub fn run(&self, draft: &Draft, seed: u64, sink: &mut dyn Sink) -> Result<RunResult, Problem> {
        let run = RunId::new(&draft.tree.to_string(), seed);
        let describe = || "the scenario, or a simpler one".to_owned();
        Ok(self.guard.run(&*self.load(draft)?, run, sink, describe))
    }
}
