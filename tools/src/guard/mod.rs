//! Outliving a run that hangs, or that kills its process.
//!
//! A thread cannot be stopped, and an abort cannot be caught. So a command that makes many runs
//! starts itself again as a worker, and [`supervise`]s that. When a run hangs or the worker dies,
//! another worker starts the command afresh. A journal tells it which runs to fail without making
//! them, and holds what the command has [kept](Guard::keep), so that little is done twice.

mod journal;
mod options;
mod supervisor;
mod watchdog;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use waylay::kernel::Time;
use waylay::log::Sink;
use waylay::run::{Model, Scenario};

pub use options::Options;
pub use supervisor::{is_worker, supervise, worker_status};

use self::journal::{Entry, Journal, Pen};
use self::watchdog::Watchdog;
use crate::attempt::{Attempt, attempt};

/// The least time that a run is given, unless `--timeout` says otherwise.
const TIMEOUT: Time = Time::from_secs(60);

/// What tells a run from the command's others, in every worker alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunId {
    /// Stands for the scenario: its number, or a [hash](case).
    pub case: u64,
    pub seed: u64,
}

/// The case of the scenario that `text` describes.
pub fn case(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// A worker's means of making runs. The default has no supervisor, and catches only panics.
#[derive(Default)]
pub struct Guard {
    /// What the workers before this one found out.
    past: Journal,
    pen: Pen,
    timeout: Option<Time>,
    watchdog: Option<Arc<Watchdog>>,
    /// A suspect holds this alone.
    turn: RwLock<()>,
    begun: AtomicU64,
}

impl Guard {
    /// Makes a run, unless it is known to be fatal. `describe` names it, should it prove so.
    pub fn attempt<M: Model>(
        &self,
        scenario: &Scenario<M>,
        run: RunId,
        sink: &mut dyn Sink,
        describe: impl Fn() -> String + Send + 'static,
    ) -> Attempt {
        if let Some(failure) = self.past.fatal.get(&run) {
            return failure.clone().into();
        }
        let is_suspect = self.past.suspects.contains(&run);
        let _alone = is_suspect.then(|| self.turn.write().unwrap_or_else(PoisonError::into_inner));
        let _among =
            (!is_suspect).then(|| self.turn.read().unwrap_or_else(PoisonError::into_inner));

        let name = is_suspect.then(&describe);
        let timeout = self.timeout.unwrap_or(TIMEOUT.max(scenario.settings.duration));
        let watched = self.watchdog.as_ref().map(|dog| dog.watch(run, timeout, Box::new(describe)));
        let is_noted = self.notes_another() || is_suspect;
        if is_noted {
            self.pen.note(&Entry::Began(run, name));
        }
        let attempt = attempt(scenario, run.seed, sink);
        if is_noted {
            self.pen.note(&Entry::Ended(run));
        }
        drop(watched);
        attempt
    }

    /// Only a worker's first runs are noted, since it starts close to what killed the last.
    fn notes_another(&self) -> bool {
        let begun = self.begun.fetch_add(1, Relaxed);
        if begun == self.past.to_note {
            self.pen.note(&Entry::NotingEnded);
        }
        begun < self.past.to_note
    }

    /// `seeds`, up to the first on which `case` is known to be fatal. Each more would cost a
    /// process, or a timeout.
    pub fn until_fatal(&self, case: u64, seeds: std::ops::Range<u64>) -> std::ops::Range<u64> {
        let runs = RunId { case, seed: seeds.start }..RunId { case, seed: seeds.end };
        seeds.start..self.past.fatal.range(runs).next().map_or(seeds.end, |(run, _)| run.seed + 1)
    }

    /// Whether no worker came before this one.
    pub fn is_first(&self) -> bool {
        self.past.to_note == 0
    }

    /// Leaves `value` for later workers.
    pub fn keep(&self, name: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            self.pen.note(&Entry::Kept(name.to_owned(), json));
        }
    }

    /// What an earlier worker last kept under `name`.
    pub fn kept<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.past.kept.get(name)?).ok()
    }

    /// The result of `job`, which is not done again if an earlier worker got to its end.
    pub fn once<T: Serialize + DeserializeOwned, E>(
        &self,
        name: &str,
        job: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.kept(name).map_or_else(|| job().inspect(|value| self.keep(name, value)), Ok)
    }
}
