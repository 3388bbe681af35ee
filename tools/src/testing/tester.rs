//! Testing one scenario file, and leaving behind what it takes to look into a failure.

use std::io::Seek;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use tempfile::SpooledTempFile;
use waylay::log::{Outcome, Story, Writer};
use waylay::run::Model;
use waylay::value::plain;

use super::snapshot::{Checked, Snapshot};
use crate::arguments::Overrides;
use crate::disk::cannot_write;
use crate::{Disk, Error, desync, view};

/// How many of a scenario's failed seeds are explained, and leave logs.
const EXPLAINED: usize = 3;

/// A log goes to disk once it is larger than this, though the run may yet pass.
const LOG_IN_MEMORY: usize = 16 << 20;

/// Holds a story to its snapshot.
pub type CheckSnapshot<'a> = &'a dyn Fn(&Snapshot, &str) -> Result<Checked, Error>;

pub struct Tester<'a> {
    pub disk: &'a Disk,
    pub overrides: &'a Overrides,
    pub artifacts: &'a Path,
    /// The words that start the `waylay` command of this model.
    pub program: &'a [&'a str],
    pub progress: &'a ProgressBar,
}

/// How one scenario did.
pub struct Judged {
    pub runs: u64,
    pub failed_runs: u64,
    /// The first few.
    pub failures: Vec<Failure>,
    pub snapshot: Checked,
    /// What an audit found.
    pub audit: Vec<String>,
}

#[derive(Serialize)]
pub struct Failure {
    seed: u64,
    reasons: Vec<String>,
    log: String,
    /// The page beside the log, if one could be made.
    page: Option<String>,
    reproduce: String,
}

impl Judged {
    /// What went wrong, if anything did.
    pub fn complaint(&self) -> Option<String> {
        let count =
            (self.runs > 1).then(|| format!("{} of {} seeds failed", self.failed_runs, self.runs));
        let failures =
            self.failures.iter().map(|Failure { reasons, log, page, reproduce, .. }| {
                let page = page
                    .as_ref()
                    .map_or(String::new(), |page| format!("\npage:       {}", plain(page)));
                format!(
                    "{}\nlog:        {}{page}\nreproduce:  {reproduce}",
                    reasons.join("\n"),
                    plain(log)
                )
            });
        let audit = (!self.audit.is_empty())
            .then(|| self.audit.iter().map(|line| plain(line)).collect::<Vec<_>>().join("\n"));
        (self.failed_runs > 0 || audit.is_some()).then(|| {
            count.into_iter().chain(failures).chain(audit).collect::<Vec<_>>().join("\n\n")
        })
    }
}

impl Tester<'_> {
    /// Runs the scenario on its own seed.
    pub fn once<M: Model>(&self, path: &Path, check: CheckSnapshot<'_>) -> Result<Judged, Error> {
        let scenario = self.overrides.load::<M>(self.disk, path)?;
        let seed = scenario.settings.seed;
        // The log is of the very run that fails, since a bug that reads the clock may not recur.
        let (mut story, mut log) = (Story::default(), new_log());
        let ran = catching(|| scenario.run(seed, &mut (&mut story, &mut log)));
        let mut reasons = faults(&ran);
        reasons.extend(self.rerun::<M>(path, seed, &ran));
        self.progress.inc(1);
        let mut snapshot = if story.is_whole() {
            check(&Snapshot::of(path)?, &story.to_string())?
        } else {
            Checked::default()
        };
        reasons.extend(snapshot.complaint.take());
        let failures = if reasons.is_empty() {
            Vec::new()
        } else {
            vec![self.failure::<M>(path, seed, reasons, log)?]
        };
        Ok(Judged {
            runs: 1,
            failed_runs: failures.len() as u64,
            failures,
            snapshot,
            audit: Vec::new(),
        })
    }

    /// Runs the scenario on each of `seeds`, on all cores. Only the runs that fail are logged.
    pub fn on_seeds<M: Model>(&self, path: &Path, seeds: Range<u64>) -> Result<Judged, Error> {
        let scenario = self.overrides.load::<M>(self.disk, path)?;
        let runs = seeds.end - seeds.start;
        let failed = seeds
            .into_par_iter()
            .map(|seed| (seed, faults(&catching(|| scenario.run(seed, &mut ())))))
            .inspect(|_| self.progress.inc(1));
        let failed =
            failed.filter(|(_, reasons)| !reasons.is_empty()).map(|failure| (1, vec![failure]));
        let (failed_runs, first) =
            failed.reduce(Default::default, |(count, first), (more, later)| {
                (count + more, first.into_iter().chain(later).take(EXPLAINED).collect())
            });
        let explain = |(seed, mut reasons): (u64, Vec<String>)| {
            let mut log = new_log();
            let ran = catching(|| scenario.run(seed, &mut log));
            if faults(&ran) != reasons {
                reasons.push("a second run of this seed, the one in the log, came out otherwise: the game is not deterministic".to_owned());
            }
            reasons.extend(self.rerun::<M>(path, seed, &ran));
            self.failure::<M>(path, seed, reasons, log)
        };
        let failures = first.into_iter().map(explain).collect::<Result<_, _>>()?;
        Ok(Judged { runs, failed_runs, failures, snapshot: Checked::default(), audit: Vec::new() })
    }

    fn rerun<M: Model>(
        &self,
        path: &Path,
        seed: u64,
        ran: &Result<Outcome, String>,
    ) -> Option<String> {
        let found = desync::rerun::<M>(self.disk, self.overrides, path, seed, ran.as_ref().ok()?)?;
        Some(format!("        {}", plain(&found)))
    }

    fn failure<M: Model>(
        &self,
        scenario: &Path,
        seed: u64,
        mut reasons: Vec<String>,
        log: Writer<SpooledTempFile>,
    ) -> Result<Failure, Error> {
        let path =
            self.artifacts.join(format!("{}-seed{seed}.waylog", Snapshot::of(scenario)?.label()));
        let bytes = log.finish().and_then(|mut bytes| bytes.rewind().map(|()| bytes));
        self.disk.write(&path, bytes.map_err(|error| cannot_write(&path, error))?)?;
        let reproduce = self.overrides.run_command(self.program, scenario, seed);
        let page = view::page_of_failure::<M>(&path, self.disk)
            .inspect_err(|error| reasons.push(format!("no page was made: {error}")));
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Ok(Failure {
            seed,
            reasons,
            log: text(&path),
            page: page.ok().as_deref().map(text),
            reproduce,
        })
    }
}

fn new_log() -> Writer<SpooledTempFile> {
    Writer::new(SpooledTempFile::new(LOG_IN_MEMORY))
}

/// What did not hold in one run, a line each.
fn faults(ran: &Result<Outcome, String>) -> Vec<String> {
    match ran {
        Ok(outcome) if outcome.passed() => Vec::new(),
        Ok(outcome) => outcome.verdict_lines(false),
        Err(message) => vec![format!("PANIC   {}", plain(message))],
    }
}

/// What `job` returns, or the message that it panics with.
pub fn catching<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        message.unwrap_or("a panic with no message").to_owned()
    })
}
