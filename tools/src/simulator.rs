//! What `sweep`, `tune` and `explore` load and run their many scenarios with.

use rayon::prelude::*;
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

    /// Whether the peers declare their names as they run, as unmodified programs do.
    pub fn learns_names(&self) -> bool {
        self.model.name == exec::Programs::NAME
    }

    /// Runs each of `drafts` once, if that is the only way to know their names.
    /// If those pass, other seeds make the runs up to `least`, for the names that are seldom used.
    /// The seeds follow from the scenarios alone, so every shard of a sweep learns the same.
    pub fn learn_names(&self, drafts: impl Iterator<Item = Draft>, least: usize) {
        if !self.learns_names() {
            return;
        }
        let loaded = Vec::from_iter(drafts.filter_map(|draft| self.load(&draft).ok()));
        let passes = |trial: usize| {
            let scenario = &loaded[trial % loaded.len()];
            let seed = scenario.settings().seed.wrapping_add((trial / loaded.len()) as u64);
            let run = RunId::new(&format!("trial {trial}"), seed);
            self.guard.run(&**scenario, run, &mut (), || "a trial run".to_owned()).failure.is_none()
        };
        exec::learn_names(|| {
            let first: Vec<bool> = (0..loaded.len()).into_par_iter().map(passes).collect();
            if !first.is_empty() && !first.contains(&false) {
                (first.len()..least).into_par_iter().for_each(|trial| _ = passes(trial));
            }
        });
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
