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

    /// Unmodified programs declare their names as they run, so each of `drafts` is run once for them.
    pub fn learn_names(&self, drafts: impl Iterator<Item = Draft>) {
        if self.model.name == exec::Programs::NAME {
            let loaded = Vec::from_iter(drafts.filter_map(|draft| self.load(&draft).ok()));
            exec::learn_names(|| {
                loaded.par_iter().for_each(|it| drop(it.run(it.settings().seed, &mut ())))
            });
        }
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
