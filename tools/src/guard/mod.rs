//! Outliving a run that hangs, or that kills its process.
//!
//! A thread cannot be stopped, and an abort cannot be caught. So a command that makes many runs
//! starts itself again as a worker, and [`supervise`]s that. When a run hangs or the worker dies,
//! another worker starts the command afresh. A history file tells it which runs to fail without making
//! them, and holds what the command has [saved](Guard::save), so that little is done twice.

mod history;
mod options;
mod supervisor;
mod watchdog;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use waylay::kernel::Time;
use waylay::log::Sink;

pub use history::RunId;
pub use options::Options;
pub use supervisor::{is_worker, supervise, worker_status};

use self::history::{Entry, History, HistoryWriter};
use self::watchdog::Watchdog;
use crate::failure::{RunResult, catch_panic_quietly};
use crate::model::AnyScenario;

/// The least time that a run is given, unless `--timeout` says otherwise.
const TIMEOUT: Time = Time::from_secs(60);

/// Makes a worker's runs. The default has no supervisor, and catches only panics.
#[derive(Default)]
pub struct Guard {
    /// What the workers before this one found out.
    past: History,
    writer: HistoryWriter,
    timeout: Option<Time>,
    watchdog: Option<Arc<Watchdog>>,
    /// Locked for writing during a suspect's run, and for reading during any other.
    turn: RwLock<()>,
    begun: AtomicU64,
}

impl Guard {
    /// Makes a run, unless it is known to be fatal. `describe` names it, should it prove so.
    pub fn run(
        &self,
        scenario: &dyn AnyScenario,
        run: RunId,
        sink: &mut dyn Sink,
        describe: impl Fn() -> String + Send + 'static,
    ) -> RunResult {
        if let Some(failure) = self.past.fatal.get(&run) {
            return failure.clone().into();
        }
        let is_suspect = self.past.suspects.contains(&run);
        let _alone = is_suspect.then(|| self.turn.write().unwrap_or_else(PoisonError::into_inner));
        let _among =
            (!is_suspect).then(|| self.turn.read().unwrap_or_else(PoisonError::into_inner));

        let name = is_suspect.then(&describe);
        let timeout = self.timeout.unwrap_or(TIMEOUT.max(scenario.settings().duration));
        let watched = self.watchdog.as_ref().map(|dog| dog.watch(run, timeout, Box::new(describe)));
        let is_traced = self.traces_another() || is_suspect;
        if is_traced {
            self.writer.try_write(&Entry::Began(run, name));
        }
        let result = catch_panic_quietly(|| scenario.run(run.seed, sink));
        if is_traced {
            self.writer.try_write(&Entry::Ended(run));
        }
        drop(watched);
        result.map_or_else(RunResult::from, RunResult::from)
    }

    /// Only a worker's first runs are traced, since it starts close to what killed the last.
    fn traces_another(&self) -> bool {
        let begun = self.begun.fetch_add(1, Relaxed);
        if begun == self.past.to_trace {
            self.writer.try_write(&Entry::TracingEnded);
        }
        begun < self.past.to_trace
    }

    /// `seeds`, up to the first on which `case` is known to be fatal. Each more would cost a
    /// process, or a timeout.
    pub fn until_fatal(&self, case: &str, seeds: Range<u64>) -> Range<u64> {
        let runs = RunId::new(case, seeds.start)..RunId::new(case, seeds.end);
        seeds.start..self.past.fatal.range(runs).next().map_or(seeds.end, |(run, _)| run.seed + 1)
    }

    /// Whether no worker came before this one.
    pub fn is_first(&self) -> bool {
        self.past.to_trace == 0
    }

    /// Leaves `value` for later workers.
    pub fn save(&self, name: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            self.writer.try_write(&Entry::Saved(name.to_owned(), json));
        }
    }

    /// What an earlier worker last saved under `name`.
    pub fn saved<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.past.saved.get(name)?).ok()
    }

    /// The result of `job`, which is not done again if an earlier worker got to its end.
    pub fn once<T: Serialize + DeserializeOwned, E>(
        &self,
        name: &str,
        job: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.saved(name).map_or_else(|| job().inspect(|value| self.save(name, value)), Ok)
    }
}
