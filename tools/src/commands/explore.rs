//! `waylay explore`

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, Problem, plain};

use super::{Held, Shell};
use crate::arguments::seeds;
use crate::attempt::Failure;
use crate::disk::check_folder;
use crate::explore::{
    Additions, FaultKind, Find, LeftOut, Size, Variations, failure_in, hunt, shrink, try_out,
    without_undone,
};
use crate::export::export;
use crate::guard::{self, Guard};
use crate::overrides::Overrides;
use crate::product::Product;
use crate::terminal::{self, counted, print_json};
use crate::{Disk, Error};

/// Add random faults and actions to a scenario, find a failure, and shrink it
///
/// Each seed gives other faults and actions. The network then heals, and the invariants are checked.
/// With --expect, so are the scenario's expectations. A failure is written as a small scenario file.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  waylay explore raid.ron --seeds 0..10000\n  waylay explore raid.ron --shrink --seed 417 --set network.loss=0.2"
)]
pub struct Arguments {
    /// The scenario's file
    scenario: PathBuf,
    /// Try these seeds. B is left out
    #[arg(long, value_name = "A..B", value_parser = seeds, required_unless_present = "shrink")]
    seeds: Option<Range<u64>>,
    /// Add nothing, and shrink a run that is known to fail: put `explore --shrink` in place of the
    /// `run` that reproduces it
    #[arg(long, conflicts_with_all = ["seeds", "faults", "no_faults", "no_actions", "keep_going", "no_shrink", "expect", "self_checked"])]
    shrink: bool,
    /// The seed that fails [default: the scenario's own]
    #[arg(long, value_name = "N", conflicts_with = "seeds")]
    seed: Option<u64>,
    #[command(flatten)]
    overrides: Overrides,
    /// Add only these kinds of fault [default: all]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    faults: Vec<FaultKind>,
    /// Add no faults
    #[arg(long, conflicts_with_all = ["faults", "no_actions"])]
    no_faults: bool,
    /// Add no players' actions
    #[arg(long)]
    no_actions: bool,
    /// Hold the scenario's expectations too, once the faults have healed, and add no actions.
    /// --expect=1,3 holds just those [default: all that faults need not break]
    #[arg(long, value_name = "NUMBERS", num_args = 0..=1, require_equals = true, value_delimiter = ',', conflicts_with = "no_faults")]
    expect: Option<Vec<usize>>,
    /// The peers check themselves, so it is enough that none fails, though the model has no invariant
    #[arg(long)]
    self_checked: bool,
    /// Try every seed, and shrink the first failure of each cause
    #[arg(long)]
    keep_going: bool,
    /// Write a failure as it was found
    #[arg(long)]
    no_shrink: bool,
    /// Where the failure's scenario goes [default: NAME-seedN.ron among the artifacts]
    #[arg(short, long, value_name = "FILE.ron", conflicts_with_all = ["keep_going", "artifacts"])]
    output: Option<PathBuf>,
    /// The folder for the failures' scenarios
    #[arg(long, value_name = "DIR", default_value = "waylay-artifacts")]
    artifacts: PathBuf,
    #[command(flatten)]
    guard: guard::Options,
}

/// What it came to, as `--json` gives it.
#[derive(Default, Serialize)]
struct Report {
    passed: bool,
    runs: u64,
    /// The names of the model's checks.
    checks: Vec<&'static str>,
    /// The expectations that were held.
    expectations: Vec<String>,
    left_out: Vec<LeftOut>,
    failures: Vec<Filed>,
}

/// A failure that has been written down.
#[derive(Serialize)]
struct Filed {
    #[serde(flatten)]
    failure: Failure,
    /// Whether the scenario fails so with nothing added.
    as_written: bool,
    count: u64,
    seed: u64,
    found: Size,
    shrunk: Size,
    /// Whether the file, read back and run, failed in the same way.
    recurs: bool,
    file: String,
    reproduce: String,
    #[serde(skip)]
    text: String,
}

pub fn execute<M: Model>(arguments: Arguments, shell: Shell<'_>) -> Held {
    let guard = &arguments.guard.start()?;
    let files = CachedFiles::new(shell.disk);
    super::check_scenario(&arguments.scenario)?;
    let draft = arguments.overrides.draft(shell.disk, &arguments.scenario)?;
    let scenario = Scenario::<M>::load(&draft, &files)?;
    arguments.output.iter().try_for_each(|path| shell.disk.check_output(path, Product::Find))?;
    check_folder(&arguments.artifacts)?;
    let filer = Filer { arguments: &arguments, disk: shell.disk, files: &files, guard };

    let mut report = match arguments.seeds.clone() {
        Some(seeds) => explore(&filer, draft, &scenario, seeds)?,
        None => {
            let seed = arguments.seed.unwrap_or(scenario.settings.seed);
            let failure = try_out(&draft, &scenario, seed, &mut (), guard).failure.ok_or_else(|| {
                let reason = format!("seed {seed} passes, so there is nothing to shrink; give the --set that it failed with");
                Error::file(&arguments.scenario, reason)
            })?;
            let filed = filer.file::<M>(draft, None, Find { seed, failure, count: 1 })?;
            Report { runs: 1, failures: vec![filed], ..Report::default() }
        }
    };
    report.passed = report.failures.is_empty();
    match shell.json {
        true => print_json(shell.out, &report)?,
        false => print(shell.out, &report)?,
    }
    Ok(report.passed)
}

/// Tries `seeds` on `scenario`, which is `draft` loaded, and writes down what fails.
fn explore<M: Model>(
    filer: &Filer<'_>,
    draft: Draft,
    scenario: &Scenario<M>,
    seeds: Range<u64>,
) -> Result<Report, Error> {
    let Filer { arguments, files, guard, .. } = *filer;
    let mut variations = Variations::<M>::new(draft, arguments.additions(), files, guard)?;
    let hunt = hunt(&variations, seeds, arguments.keep_going, guard)?;
    let mut report = Report { runs: hunt.runs, ..Report::default() };
    for find in hunt.finds {
        let fewest = variations.with_fewest_faults(&find, guard)?;
        report.failures.push(filer.file::<M>(variations.of(find.seed)?.0, fewest, find)?);
    }
    if let Some((draft, find)) = variations.as_written.take() {
        let is_new = report.failures.iter().all(|filed| filed.failure.cause != find.failure.cause);
        if report.failures.is_empty() || arguments.keep_going && is_new {
            report.runs += 1;
            report.failures.push(filer.file_as_written::<M>(draft, find)?);
        }
    }
    report.checks = scenario.model.checks(0).iter().map(|check| check.name()).collect();
    report.expectations = variations.expectations();
    report.left_out = variations.left_out;

    // The lockstep's checks are made even for a model that leaves them out.
    let is_checked =
        variations.has_lockstep || !report.checks.is_empty() || !report.expectations.is_empty();
    if report.failures.is_empty() && !is_checked && !arguments.self_checked {
        let runs = counted(report.runs, "run");
        let message = format!(
            "no peer failed in {runs}, but nothing else was checked: the model has no invariant"
        );
        let hint = "pass --expect to hold the scenario's expectations, give the model a `Check`, or \
                    pass --self-checked if its peers report their own faults";
        return Err(Problem::new(message).hint(hint).into());
    }
    Ok(report)
}

impl Arguments {
    fn additions(&self) -> Additions {
        let is_wanted = |kind: &FaultKind| {
            self.faults.contains(kind) || self.faults.is_empty() && !self.no_faults
        };
        Additions {
            kinds: FaultKind::value_variants().iter().copied().filter(is_wanted).collect(),
            has_actions: !self.no_actions && self.expect.is_none(),
            expect: self.expect.clone(),
        }
    }
}

/// Shrinks failures, and writes them down.
struct Filer<'a> {
    arguments: &'a Arguments,
    disk: &'a Disk,
    files: &'a CachedFiles<'a>,
    guard: &'a Guard,
}

impl Filer<'_> {
    /// Shrinks the failure of `draft`, unless there is a `smaller` one already, and writes it down.
    fn file<M: Model>(
        &self,
        draft: Draft,
        smaller: Option<Draft>,
        find: Find,
    ) -> Result<Filed, Error> {
        let Filer { arguments, files, guard, .. } = *self;
        let (seed, cause) = (find.seed, find.failure.cause.as_str());
        let found = Size::of(&draft, &Scenario::<M>::load(&draft, files)?);
        // Each step towards a smaller hang would take a whole timeout.
        if cause == Failure::HUNG {
            return self.write::<M>(draft, found, find, "");
        }
        let is_small = arguments.no_shrink || smaller.is_some();
        let draft = smaller.filter(|_| !arguments.no_shrink).unwrap_or(draft);
        let mut draft = without_undone::<M>(draft, (seed, cause), files, guard);
        if !is_small {
            let news = format!("seed {seed} fails: {cause}; shrinking it");
            if guard.kept::<()>(&news).is_none() {
                terminal::say(&news);
                guard.keep(&news, &());
            }
            let shrunk = shrink::<M>(draft.clone(), (seed, cause), files, guard)?;
            draft = shrunk.unwrap_or(draft);
        }
        self.write::<M>(draft, found, find, "")
    }

    /// Writes down a scenario that fails with nothing added.
    fn file_as_written<M: Model>(&self, draft: Draft, find: Find) -> Result<Filed, Error> {
        let found = Size::of(&draft, &Scenario::<M>::load(&draft, self.files)?);
        let filed = self.write::<M>(draft, found, find, "-as-written")?;
        Ok(Filed { as_written: true, ..filed })
    }

    /// Writes `draft`, and reads it back. `suffix` ends the name that its file has by default.
    fn write<M: Model>(
        &self,
        mut draft: Draft,
        found: Size,
        Find { seed, failure, count }: Find,
        suffix: &str,
    ) -> Result<Filed, Error> {
        let Filer { arguments, disk, files, guard } = *self;
        // A smaller scenario fails at another time, and perhaps on another peer.
        let again = |draft: &Draft| {
            let scenario = Scenario::<M>::load(draft, files)?;
            let attempt = try_out(draft, &scenario, seed, &mut (), guard);
            Ok::<_, Problem>((failure_in(&attempt, &failure.cause), Size::of(draft, &scenario)))
        };
        draft.set(&format!("seed={seed}"))?;
        let latest = if failure.is_fatal() { None } else { again(&draft)?.0 };
        let Failure { cause, detail } = latest.as_ref().unwrap_or(&failure);
        let stem = arguments.scenario.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-seed{seed}{suffix}.ron");
        let path = arguments.output.clone().unwrap_or_else(|| arguments.artifacts.join(name));
        let comments = [format!("{} {cause}", Product::FIND), detail.clone()];
        export::<M>(&draft, files, &comments, disk, &path)?;

        let written = Draft::read(&Disk::default(), &path)?;
        let (recurrence, shrunk) = again(&written)?;
        Ok(Filed {
            recurs: recurrence.is_some(),
            failure: latest.unwrap_or(failure),
            as_written: false,
            count,
            seed,
            found,
            shrunk,
            file: path.to_string_lossy().into_owned(),
            reproduce: Overrides::default().run_command(&[&terminal::program()], &path, seed),
            text: format!("{:#}", written.tree),
        })
    }
}

fn print(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    /// The most lines of a scenario that are printed.
    const SHORT: usize = 40;
    let size = |Size { steps, peers, duration }: &Size| {
        format!(
            "{}, {} and {duration}",
            counted(*steps as u64, "step"),
            counted(*peers as u64, "peer")
        )
    };
    let Report { runs, checks, expectations, left_out, failures: filed, .. } = report;
    for Filed { failure, as_written, count, seed, found, shrunk, recurs, file, reproduce, text } in
        filed
    {
        writeln!(
            out,
            "FAILED  {}: {}, first on seed {seed}",
            failure.cause,
            counted(*count, "run")
        )?;
        writeln!(out, "  {}", failure.detail)?;
        match as_written {
            true => writeln!(out, "  the scenario fails as it is written, with nothing added")?,
            false => writeln!(out, "  from {} to {}", size(found), size(shrunk))?,
        }
        if !as_written && text.lines().count() <= SHORT {
            writeln!(out, "\n    {}\n", text.replace('\n', "\n    "))?;
        }
        if !recurs {
            writeln!(out, "  a second run came out otherwise: the game is not deterministic")?;
        }
        writeln!(out, "  file:       {}\n  reproduce:  {reproduce}\n", plain(file))?;
    }
    if !checks.is_empty() {
        let short = |name: &&str| name.split('<').next()?.rsplit("::").next().map(str::to_owned);
        writeln!(out, "checks:    {}", Vec::from_iter(checks.iter().filter_map(short)).join(", "))?;
    }
    expectations.iter().try_for_each(|held| writeln!(out, "expects:   {}", plain(held)))?;
    for LeftOut { number, expectation, reason } in left_out {
        writeln!(out, "left out:  number {number}, {}, since {reason}", plain(expectation))?;
    }
    writeln!(
        out,
        "{}, {} failed",
        counted(*runs, "run"),
        filed.iter().map(|filed| filed.count).sum::<u64>()
    )
}
