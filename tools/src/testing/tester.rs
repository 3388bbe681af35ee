//! Testing one scenario file, and leaving behind what it takes to look into a failure.

use std::collections::BTreeMap;
use std::io::Seek;
use std::ops::Range;
use std::path::Path;

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;
use waylay::log::{Header, Sink, Story, Writer};
use waylay::value::{Problem, plain};

use super::logs;
use super::snapshot::{Snapshot, SnapshotResult};
use crate::disk::{cannot_write, peek_log};
use crate::failure::{Failure, RunResult, catch_panic_quietly};
use crate::guard::{Guard, RunId};
use crate::model::{AnyModel, AnyScenario, Loaded};
use crate::overrides::Overrides;
use crate::{Disk, Error, desync, notes, programs, terminal, view};

/// How many of a scenario's failed seeds are explained, and leave logs.
const EXPLAINED: usize = 3;

/// How many different notes of a scenario are kept, the first in alphabetical order.
const MAX_NOTES: usize = 20;

/// A log goes to disk once it is larger than this, though the run may yet pass.
const LOG_IN_MEMORY: usize = 16 << 20;

const NOT_DETERMINISTIC: &str = "a second run of this seed, the one in the log, came out otherwise: the game is not deterministic";

/// Holds a story to its snapshot.
pub type CheckSnapshot<'a> = &'a dyn Fn(&Snapshot, &str) -> Result<SnapshotResult, Error>;

pub struct Tester<'a> {
    pub model: AnyModel,
    pub disk: &'a Disk,
    pub overrides: &'a Overrides,
    pub artifacts: &'a Path,
    /// The words that start the `waylay` command of this model.
    pub program: &'a [&'a str],
    pub progress: &'a ProgressBar,
    pub guard: &'a Guard,
    /// Whether a snapshot holds the [portable](Story::portable) story.
    pub is_portable: bool,
}

/// How one scenario did.
#[derive(Default, Serialize, Deserialize)]
pub struct TestResult {
    pub runs: u64,
    pub failed_runs: u64,
    /// The first few.
    pub failures: Vec<FailedRun>,
    /// Whether its snapshot was written.
    pub is_updated: bool,
    /// Whether it panicked as it loaded, or its one run hung or killed the process.
    pub is_fatal: bool,
    /// What an audit found.
    pub audit: Vec<String>,
    pub notes: Notes,
}

/// Each note, such as a trigger that never fired, and how many runs have it.
#[derive(Default, Serialize, Deserialize)]
pub struct Notes(BTreeMap<String, u64>);

impl Notes {
    /// Those of one run, and those that its scenario was loaded with.
    fn of(result: &RunResult, header: &Header) -> Notes {
        let remarks = result.outcome.iter().flat_map(|outcome| &outcome.remarks);
        Notes(remarks.chain(notes::on_settings(header)).map(|remark| (remark.clone(), 1)).collect())
    }

    fn and(mut self, more: Notes) -> Notes {
        more.0.into_iter().for_each(|(note, runs)| *self.0.entry(note).or_default() += runs);
        while self.0.len() > MAX_NOTES {
            self.0.pop_last();
        }
        self
    }
}

#[derive(Serialize, Deserialize)]
pub struct FailedRun {
    seed: u64,
    reasons: Vec<String>,
    /// A run that hangs or kills the process leaves none.
    log: Option<String>,
    /// The page beside the log, if one could be made.
    page: Option<String>,
    reproduce: String,
}

impl TestResult {
    /// A line for each note.
    pub fn note_lines(&self) -> Vec<String> {
        let line = |(note, runs): (&String, &u64)| match self.runs {
            1 => format!("note    {}", plain(note)),
            all => format!("note    on {runs} of {all} seeds, {}", plain(note)),
        };
        self.notes.0.iter().map(line).collect()
    }

    /// What went wrong, if anything did.
    pub fn failure_message(&self) -> Option<String> {
        if self.failed_runs == 0 && self.audit.is_empty() {
            return None;
        }
        let mut paragraphs = Vec::new();
        if self.runs > 1 {
            paragraphs.push(format!("{} of {} seeds failed", self.failed_runs, self.runs));
        }
        for FailedRun { reasons, log, page, reproduce, .. } in &self.failures {
            let mut lines = reasons.clone();
            lines.extend(log.iter().map(|log| format!("log:        {}", plain(log))));
            lines.extend(page.iter().map(|page| format!("page:       {}", plain(page))));
            lines.push(format!("reproduce:  {reproduce}"));
            paragraphs.push(lines.join("\n"));
        }
        if !self.audit.is_empty() {
            paragraphs.push(Vec::from_iter(self.audit.iter().map(|line| plain(line))).join("\n"));
        }
        Some(paragraphs.join("\n\n"))
    }
}

impl Tester<'_> {
    /// Runs the scenario on its own seed. A failure's files are named after `label`.
    pub fn once(
        &self,
        path: &Path,
        label: &str,
        check: CheckSnapshot<'_>,
    ) -> Result<TestResult, Error> {
        if let Some(log) = peek_log(path).filter(|_| self.overrides.set.is_empty()) {
            return self.log(path, log.header().seed);
        }
        let scenario = match self.load(path) {
            Ok(loaded) => loaded?,
            Err(tested) => return Ok(tested),
        };
        let seed = scenario.settings().seed;
        // The log is of the very run that fails, since a bug that reads the clock may not recur.
        let mut story = if self.is_portable { Story::portable() } else { Story::default() };
        let mut log = new_log();
        let result = self.run(&*scenario, path, seed, &mut (&mut story, &mut log));
        let mut reasons = reasons_of(&result);
        reasons.extend(self.rerun(path, seed, &result));
        self.progress.inc(1);

        let (is_fatal, notes) = (is_fatal(&result), Notes::of(&result, &scenario.header(seed)));
        let mut tested = TestResult { runs: 1, is_fatal, notes, ..TestResult::default() };
        if story.is_whole() {
            let SnapshotResult { was_written, message } =
                check(&Snapshot::of(path)?, &story.to_string())?;
            tested.is_updated = was_written;
            reasons.extend(message);
        }
        if !reasons.is_empty() {
            let log = (!tested.is_fatal).then_some(log);
            tested.failures.push(self.failure(path, label, seed, reasons, log)?);
            tested.failed_runs = 1;
        }
        Ok(tested)
    }

    /// Runs the scenario on each of `seeds`, on all cores, up to one that hangs or kills the
    /// process. Only the runs that fail are logged.
    pub fn on_seeds(
        &self,
        path: &Path,
        label: &str,
        seeds: Range<u64>,
    ) -> Result<TestResult, Error> {
        let scenario = match self.load(path) {
            Ok(loaded) => loaded?,
            Err(tested) => return Ok(tested),
        };
        let seeds = self.guard.until_fatal(&path.to_string_lossy(), seeds);
        let (runs, header) = (seeds.end - seeds.start, scenario.header(0));
        let results = seeds.into_par_iter().map(|seed| {
            let result = self.run(&*scenario, path, seed, &mut ());
            self.progress.inc(1);
            let failure = result.failure.iter();
            let failed =
                Vec::from_iter(failure.map(|_| (seed, reasons_of(&result), is_fatal(&result))));
            (failed.len() as u64, failed, Notes::of(&result, &header))
        });
        let (failed_runs, first, notes) =
            results.reduce(Default::default, |(count, first, notes), (more, later, others)| {
                let failures = first.into_iter().chain(later).enumerate();
                let told =
                    failures.filter(|&(place, (.., is_fatal))| place < EXPLAINED || is_fatal);
                (count + more, told.map(|(_, failure)| failure).collect(), notes.and(others))
            });

        let explain = |(seed, mut reasons, is_fatal): (u64, Vec<String>, bool)| {
            let mut log = new_log();
            let result = self.run(&*scenario, path, seed, &mut log);
            if reasons_of(&result) != reasons {
                reasons.push(NOT_DETERMINISTIC.to_owned());
            }
            reasons.extend(self.rerun(path, seed, &result));
            self.failure(path, label, seed, reasons, (!is_fatal).then_some(log))
        };
        let failures = first.into_iter().map(explain).collect::<Result<_, _>>()?;
        Ok(TestResult { runs, failed_runs, failures, notes, ..TestResult::default() })
    }

    /// Holds today's code to the log of a match on `seed`.
    fn log(&self, path: &Path, seed: u64) -> Result<TestResult, Error> {
        let (reasons, flags) = logs::check(self.model, path, self.disk)?;
        self.progress.inc(1);
        let (path, children) = (terminal::operand(path), programs::arguments());
        let words =
            self.program.iter().copied().chain(["replay", &path]).chain(flags.iter().copied());
        let reproduce = terminal::command_line(words.chain(children.iter().map(String::as_str)));
        let reasons = Vec::from_iter(reasons.iter().map(|line| plain(line).into_owned()));
        let failure = (!reasons.is_empty()).then_some(FailedRun {
            seed,
            reasons,
            log: None,
            page: None,
            reproduce,
        });
        let failures = Vec::from_iter(failure);
        Ok(TestResult {
            runs: 1,
            failed_runs: failures.len() as u64,
            failures,
            ..TestResult::default()
        })
    }

    /// What loading gives or, if it panics, the scenario's failure.
    fn load(&self, path: &Path) -> Result<Result<Loaded, Problem>, TestResult> {
        catch_panic_quietly(|| self.overrides.load(self.model, self.disk, path)).map_err(|panic| {
            let reasons = vec![format!("FAILED  while it loads, {panic}")];
            let reproduce = self.overrides.run_command(self.program, path, 0);
            let failures = vec![FailedRun { seed: 0, reasons, log: None, page: None, reproduce }];
            TestResult {
                runs: 1,
                failed_runs: 1,
                failures,
                is_fatal: true,
                ..TestResult::default()
            }
        })
    }

    fn run(
        &self,
        scenario: &dyn AnyScenario,
        path: &Path,
        seed: u64,
        sink: &mut dyn Sink,
    ) -> RunResult {
        let name = path.to_owned();
        let describe = move || plain(&name.to_string_lossy()).into_owned();
        self.guard.run(scenario, RunId::new(&path.to_string_lossy(), seed), sink, describe)
    }

    fn rerun(&self, path: &Path, seed: u64, result: &RunResult) -> Option<String> {
        let outcome = result.outcome.as_ref()?;
        let found = desync::rerun(self.model, self.disk, self.overrides, path, seed, outcome)?;
        Some(format!("        {}", plain(&found)))
    }

    fn failure(
        &self,
        scenario: &Path,
        label: &str,
        seed: u64,
        reasons: Vec<String>,
        log: Option<Writer<SpooledTempFile>>,
    ) -> Result<FailedRun, Error> {
        let reproduce = self.overrides.run_command(self.program, scenario, seed);
        let mut failure = FailedRun { seed, reasons, log: None, page: None, reproduce };
        let Some(log) = log else { return Ok(failure) };

        let path = self.artifacts.join(format!("{label}-seed{seed}.waylog"));
        let bytes = log.finish().and_then(|mut bytes| bytes.rewind().map(|()| bytes));
        self.disk.write(&path, bytes.map_err(|error| cannot_write(&path, error))?)?;
        failure.log = Some(path.to_string_lossy().into_owned());
        match view::page_of_failure(self.model, &path, self.disk) {
            Ok(page) => failure.page = Some(page.to_string_lossy().into_owned()),
            Err(error) => failure.reasons.push(format!("no page was made: {error}")),
        }
        Ok(failure)
    }
}

fn new_log() -> Writer<SpooledTempFile> {
    Writer::new(SpooledTempFile::new(LOG_IN_MEMORY))
}

/// What did not hold in one run, a line each.
fn reasons_of(RunResult { outcome, failure }: &RunResult) -> Vec<String> {
    match (failure, outcome) {
        (None, _) => Vec::new(),
        (Some(_), Some(outcome)) => outcome.verdict_lines(false),
        (Some(failure), None) => vec![format!("FAILED  {failure}")],
    }
}

fn is_fatal(result: &RunResult) -> bool {
    result.failure.as_ref().is_some_and(Failure::is_fatal)
}
