//! `waylay test`

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use rayon::prelude::*;
use serde_json::json;
use waylay::run::Model;
use waylay::value::{Problem, plain};

use super::{Held, Shell};
use crate::arguments::{expand, seeds};
use crate::audit::Audit;
use crate::disk::check_folder;
use crate::output_kind::OutputKind;
use crate::overrides::Overrides;
use crate::terminal::{self, print_json, slashed};
use crate::testing::{Snapshot, TestResult, Tester, find_scenarios, labels};
use crate::{Error, exec, guard};

/// Run scenario files against their expectations and snapshots
///
/// A scenario's snapshot is in the folder `snapshots`, beside the scenarios' own. With --seeds or
/// --set the story is another one, so only expectations and invariants are checked.
///
/// A real match's recording (.waylog) is a test too: it must still play as it did. With --seeds or
/// --set it is run again under a simulated network.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  waylay test scenarios --junit results.xml\n  waylay test scenarios/coop_raid.ron --seeds 0..1000"
)]
pub struct Arguments {
    /// Scenario files and logs, or folders to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Run each scenario on all of these seeds. B is left out
    #[arg(long, value_name = "A..B", value_parser = seeds)]
    seeds: Option<Range<u64>>,
    #[command(flatten)]
    overrides: Overrides,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where the logs of failed runs go, each with its page
    #[arg(long, value_name = "DIR", default_value = "waylay-artifacts")]
    artifacts: PathBuf,
    /// Write each snapshot that is missing or differs
    #[arg(long, conflicts_with_all = ["seeds", "set"])]
    update: bool,
    /// Look for nondeterminism too, and name its likely cause: rerun here and in a fresh process,
    /// and save, restore and step again at every tick
    #[arg(long, conflicts_with = "seeds")]
    audit: bool,
    /// Hold the snapshots of unmodified programs to their output, traffic and digest too, which
    /// are the same only on one system image
    #[arg(long, conflicts_with_all = ["seeds", "set"])]
    digest: bool,
    #[command(flatten)]
    guard: guard::Options,
}

struct Tested {
    path: PathBuf,
    result: Result<TestResult, Error>,
    took: Duration,
}

impl Tested {
    /// What went wrong, if anything did.
    fn failure_message(&self) -> Option<String> {
        self.result
            .as_ref()
            .map_or_else(|error| Some(error.to_string()), TestResult::failure_message)
    }

    fn note_lines(&self) -> Vec<String> {
        self.result.as_ref().map(TestResult::note_lines).unwrap_or_default()
    }
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let has_programs = shell.model.name == exec::Programs::NAME;
    if arguments.digest && !has_programs {
        let problem = Problem::new("--digest has no effect without --exec or --exec-file");
        return Err(problem.hint("every other snapshot holds its digest already").into());
    }
    let guard = &arguments.guard.start()?;
    let paths = find_scenarios(&expand(&arguments.paths))?;
    let has_snapshots = arguments.seeds.is_none() && arguments.overrides.set.is_empty();
    let labels = labels(&paths, has_snapshots)?;
    paths.iter().for_each(|path| shell.disk.protect(path));
    arguments.junit.iter().try_for_each(|path| shell.disk.check_output(path, OutputKind::Junit))?;
    check_folder(&arguments.artifacts)?;

    let program = terminal::program();
    let runs = arguments.seeds.as_ref().map_or(1, |seeds| seeds.end - seeds.start);
    let progress = terminal::progress(runs.saturating_mul(paths.len() as u64));
    let tester = Tester {
        model: shell.model,
        disk: shell.disk,
        overrides: &arguments.overrides,
        artifacts: &arguments.artifacts,
        program: &[&program],
        progress: &progress,
        guard,
        is_portable: has_programs && !arguments.digest,
    };
    let check = |snapshot: &Snapshot, story: &str| match has_snapshots {
        true => snapshot.check(story, arguments.update, shell.disk),
        false => Ok(Default::default()),
    };
    let test = |(path, label): (PathBuf, String)| {
        let start = Instant::now();
        let result = guard.once(&label, || match &arguments.seeds {
            Some(seeds) => tester.on_seeds(&path, &label, seeds.clone()),
            None => tester.once(&path, &label, &check),
        });
        Tested { path, result, took: start.elapsed() }
    };
    let mut tested: Vec<Tested> = paths.into_par_iter().zip(labels).map(test).collect();
    if arguments.audit {
        audit(&mut tested, &tester);
    }
    progress.finish_and_clear();

    if shell.json {
        print_json(shell.out, &to_json(&tested))?
    } else {
        print(shell.out, &tested)?
    }
    if let Some(path) = &arguments.junit {
        shell.disk.write(path, junit(&tested, path)?.as_bytes())?;
    }
    let held = tested.iter().all(|tested| tested.failure_message().is_none());
    let mut errors: Vec<Error> =
        tested.into_iter().filter_map(|tested| tested.result.err()).collect();
    let last = errors.pop();
    errors.into_iter().for_each(terminal::say);
    last.map_or(Ok(held), Err)
}

fn audit(tested: &mut [Tested], tester: &Tester<'_>) {
    let begin = |tested: &Tested| {
        let can_run = tested.result.as_ref().is_ok_and(|it| !it.is_fatal);
        can_run.then(|| Audit::begin(tester.model, tester.disk, tester.overrides, &tested.path))
    };
    let begun: Vec<_> = tested.par_iter().map(begin).collect();
    tested.par_iter_mut().zip(begun).for_each(|(tested, begun)| {
        match (begun.map(|audit| audit?.finish()), &mut tested.result) {
            (Some(Ok(findings)), Ok(it)) => it.audit = findings,
            (Some(Err(error)), result) => *result = Err(error),
            _ => {}
        }
    });
}

fn print(out: &mut dyn Write, tested: &[Tested]) -> io::Result<()> {
    for one @ Tested { path, result, .. } in tested {
        let path = slashed(path);
        let path = plain(&path);
        match result.as_ref().map(|it| (it, it.failure_message())) {
            Ok((_, Some(message))) => {
                writeln!(out, "FAILED   {path}\n    {}\n", message.replace('\n', "\n    "))?;
                continue;
            }
            Ok((it, None)) if it.is_updated => writeln!(out, "updated  {path}")?,
            Ok((TestResult { runs: 1, .. }, None)) => writeln!(out, "ok       {path}")?,
            Ok((TestResult { runs, .. }, None)) => writeln!(out, "ok       {path} ({runs} seeds)")?,
            Err(_) => writeln!(out, "ERROR    {path}")?,
        }
        one.note_lines().iter().try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    let failed = tested.iter().filter(|tested| tested.failure_message().is_some()).count();
    writeln!(out, "{} passed, {failed} failed", tested.len() - failed)
}

fn to_json(tested: &[Tested]) -> serde_json::Value {
    let scenarios = tested.iter().map(|tested| {
        let it = tested.result.as_ref().ok();
        json!({
            "path": slashed(&tested.path),
            "passed": tested.failure_message().is_none(),
            "error": tested.result.as_ref().err().map(Error::to_string),
            "runs": it.map(|it| it.runs),
            "failed_runs": it.map(|it| it.failed_runs),
            "failures": it.map(|it| &it.failures),
            "audit": it.map(|it| &it.audit),
            "notes": it.map(|it| &it.notes),
            "updated": it.is_some_and(|it| it.is_updated),
        })
    });
    json!({ "passed": tested.iter().all(|tested| tested.failure_message().is_none()), "scenarios": Vec::from_iter(scenarios) })
}

fn junit(tested: &[Tested], path: &Path) -> Result<String, Error> {
    let mut suite = TestSuite::new("scenarios");
    for tested in tested {
        let status = tested.failure_message().map_or(TestCaseStatus::success(), |message| {
            let mut status = TestCaseStatus::non_success(if tested.result.is_ok() {
                NonSuccessKind::Failure
            } else {
                NonSuccessKind::Error
            });
            status
                .set_message(message.lines().next().unwrap_or_default())
                .set_description(message.as_str());
            status
        });
        let mut case = TestCase::new(slashed(&tested.path), status);
        case.set_classname("waylay").set_time(tested.took);
        let notes = tested.note_lines();
        if !notes.is_empty() {
            case.set_system_out(notes.join("\n"));
        }
        suite.add_test_case(case);
    }
    Report::new("waylay")
        .add_test_suite(suite)
        .to_string()
        .map_err(|error| Error::file(path, error))
}
