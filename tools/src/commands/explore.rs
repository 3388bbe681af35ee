//! `waylay explore`

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;
use waylay::scenario::Draft;
use waylay::value::{Problem, plain};

use super::{Held, Shell};
use crate::arguments::seeds;
use crate::disk::check_folder;
use crate::explore::{
    Additions, FaultKind, Finding, LeftOut, Size, Variations, failure_in, shrink, try_seeds,
    without_undone,
};
use crate::export::export;
use crate::failure::Failure;
use crate::model::AnyScenario;
use crate::output_kind::OutputKind;
use crate::overrides::Overrides;
use crate::simulator::Simulator;
use crate::terminal::{self, counted, print_json};
use crate::{Disk, Error, guard};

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
    failures: Vec<Written>,
}

/// A failure that has been written down.
#[derive(Serialize)]
struct Written {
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

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let sim = &Simulator::start(shell.model, shell.disk, &arguments.guard)?;
    super::check_scenario(&arguments.scenario)?;
    let draft = arguments.overrides.draft(shell.disk, &arguments.scenario)?;
    if sim.has_programs() {
        sim.learn_names([draft.clone()].into_iter(), 1);
    }
    let scenario = sim.load(&draft)?;
    arguments
        .output
        .iter()
        .try_for_each(|path| shell.disk.check_output(path, OutputKind::Finding))?;
    check_folder(&arguments.artifacts)?;
    let writer = Writer { arguments: &arguments, disk: shell.disk, sim };

    let mut report = match arguments.seeds.clone() {
        Some(seeds) => explore(&writer, draft, &*scenario, seeds)?,
        None => {
            let seed = arguments.seed.unwrap_or(scenario.settings().seed);
            let failure = sim.run(&draft, seed, &mut ())?.failure.ok_or_else(|| {
                let reason = format!("seed {seed} passes, so there is nothing to shrink; give the --set that it failed with");
                Error::file(&arguments.scenario, reason)
            })?;
            let written = writer.file(draft, None, Finding { seed, failure, count: 1 })?;
            Report { runs: 1, failures: vec![written], ..Report::default() }
        }
    };
    sim.notes.say();
    report.passed = report.failures.is_empty();
    match shell.json {
        true => print_json(shell.out, &report)?,
        false => print(shell.out, &report)?,
    }
    Ok(report.passed)
}

/// Tries `seeds` on `scenario`, which is `draft` loaded, and writes down what fails.
fn explore(
    writer: &Writer<'_>,
    draft: Draft,
    scenario: &dyn AnyScenario,
    seeds: Range<u64>,
) -> Result<Report, Error> {
    let Writer { arguments, sim, .. } = *writer;
    let mut variations = Variations::new(draft.clone(), arguments.additions(), sim)?;
    let found = try_seeds(&variations, seeds, arguments.keep_going, sim)?;
    let mut report = Report { runs: found.runs, ..Report::default() };
    for finding in found.findings {
        let fewest = variations.with_fewest_faults(&finding);
        report.failures.push(writer.file(variations.of(finding.seed)?.0, fewest, finding)?);
    }
    if let Some((draft, finding)) = variations.as_written.take() {
        let is_new =
            report.failures.iter().all(|written| written.failure.cause != finding.failure.cause);
        if report.failures.is_empty() || arguments.keep_going && is_new {
            report.runs += 1;
            report.failures.push(writer.file_as_written(draft, finding)?);
        }
    }
    report.checks = scenario.checks().iter().map(|&(name, _)| name).collect();
    report.expectations = variations.expectations();
    report.left_out = variations.left_out;

    let is_checked =
        variations.has_lockstep || has_invariant(scenario) || !report.expectations.is_empty();
    let compares_checksums = || {
        let run = sim.run(&draft, scenario.settings().seed, &mut ()).ok();
        run.and_then(|run| run.outcome?.metric("checksum.compared"))
            .is_some_and(|count| count > 0.0)
    };
    if report.failures.is_empty() && !is_checked && !arguments.self_checked && !compares_checksums()
    {
        let runs = counted(report.runs, "run");
        let message = format!(
            "no peer failed in {runs}, but nothing else was checked: the model has no invariant"
        );
        let hint = "pass --expect to hold the scenario's expectations, give the model a `Check` whose \
                    `is_invariant` is true, or pass --self-checked if its peers report their own faults";
        return Err(Problem::new(message).hint(hint).into());
    }
    Ok(report)
}

/// Whether some check can fail a run. One that does not say so may be only a measure, unless the
/// model declares no metric for it to measure.
fn has_invariant(scenario: &dyn AnyScenario) -> bool {
    let has_metrics = scenario.metrics().keys().any(|name| !name.starts_with("net."));
    // Every peer that is made of parts has this marker, which checks nothing.
    let mut checks =
        scenario.checks().into_iter().filter(|(name, _)| !name.ends_with("::ChecksPresent"));
    checks.any(|(_, is_invariant)| is_invariant || !has_metrics)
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
struct Writer<'a> {
    arguments: &'a Arguments,
    disk: &'a Disk,
    sim: &'a Simulator<'a>,
}

impl Writer<'_> {
    /// Shrinks the failure of `draft`, unless there is a `smaller` one already, and writes it down.
    fn file(
        &self,
        draft: Draft,
        smaller: Option<Draft>,
        finding: Finding,
    ) -> Result<Written, Error> {
        let Writer { arguments, sim, .. } = *self;
        let (seed, cause) = (finding.seed, finding.failure.cause.as_str());
        let found = Size::of(&draft, &*sim.load(&draft)?);
        // Each step towards a smaller hang would take a whole timeout.
        if cause == Failure::HUNG {
            return self.write(draft, found, finding, "");
        }
        let is_small = arguments.no_shrink || smaller.is_some();
        let draft = smaller.filter(|_| !arguments.no_shrink).unwrap_or(draft);
        let mut draft = without_undone(draft, (seed, cause), sim);
        if !is_small {
            let news = format!("seed {seed} fails: {cause}; shrinking it");
            if sim.guard.saved::<()>(&news).is_none() {
                terminal::say(&news);
                sim.guard.save(&news, &());
            }
            let shrunk = shrink(draft.clone(), (seed, cause), sim)?;
            draft = shrunk.unwrap_or(draft);
        }
        self.write(draft, found, finding, "")
    }

    /// Writes down a scenario that fails with nothing added.
    fn file_as_written(&self, draft: Draft, finding: Finding) -> Result<Written, Error> {
        let found = Size::of(&draft, &*self.sim.load(&draft)?);
        let written = self.write(draft, found, finding, "-as-written")?;
        Ok(Written { as_written: true, ..written })
    }

    /// Writes `draft`, and reads it back. `suffix` ends the name that its file has by default.
    fn write(
        &self,
        mut draft: Draft,
        found: Size,
        Finding { seed, failure, count }: Finding,
        suffix: &str,
    ) -> Result<Written, Error> {
        let Writer { arguments, disk, sim } = *self;
        // A smaller scenario fails at another time, and perhaps on another peer.
        let again = |draft: &Draft| {
            let result = sim.run(draft, seed, &mut ())?;
            Ok::<_, Problem>(failure_in(&result, &failure.cause))
        };
        draft.set(&format!("seed={seed}"))?;
        let latest = if failure.is_fatal() { None } else { again(&draft)? };
        let Failure { cause, detail } = latest.as_ref().unwrap_or(&failure);
        let stem = arguments.scenario.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-seed{seed}{suffix}.ron");
        let path = arguments.output.clone().unwrap_or_else(|| arguments.artifacts.join(name));
        let comments = [format!("{} {cause}", OutputKind::FINDING), detail.clone()];
        export(&draft, sim, &comments, disk, &path)?;

        let written = Draft::read(&Disk::default(), &path)?;
        Ok(Written {
            recurs: again(&written)?.is_some(),
            failure: latest.unwrap_or(failure),
            as_written: false,
            count,
            seed,
            found,
            shrunk: Size::of(&written, &*sim.load(&written)?),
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
    let Report { runs, checks, expectations, left_out, failures: written, .. } = report;
    for Written {
        failure,
        as_written,
        count,
        seed,
        found,
        shrunk,
        recurs,
        file,
        reproduce,
        text,
    } in written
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
        written.iter().map(|written| written.count).sum::<u64>()
    )
}
