//! `waylay explore`

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, plain};

use super::{Held, Shell};
use crate::arguments::seeds;
use crate::attempt::Failure;
use crate::disk::check_folder;
use crate::explore::{FaultKind, Find, Size, Variations, hunt, shrink, try_out};
use crate::export::export;
use crate::guard::{self, Guard};
use crate::overrides::Overrides;
use crate::product::Product;
use crate::terminal::{self, counted, print_json};
use crate::{Disk, Error};

/// Add random faults and actions to a scenario, find a failure, and shrink it
///
/// Each seed gives other faults and actions. The network then heals, and the invariants are checked;
/// the scenario's expectations are not. A failure is written as a small scenario file.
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
    #[arg(long, conflicts_with_all = ["seeds", "faults", "no_faults", "no_actions", "keep_going", "no_shrink"])]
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

/// A failure that has been written down.
#[derive(Serialize)]
struct Filed {
    #[serde(flatten)]
    failure: Failure,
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
    let file = |draft, find| arguments.file::<M>(draft, find, shell.disk, &files, guard);

    let (runs, filed): (u64, Vec<Filed>) = match arguments.seeds.clone() {
        Some(seeds) => {
            let variations = Variations::<M>::new(
                draft,
                arguments.kinds(),
                !arguments.no_actions,
                &files,
                guard,
            )?;
            let hunt = hunt(&variations, seeds, arguments.keep_going, guard)?;
            let filed = hunt.finds.into_iter().map(|find| file(variations.of(find.seed)?.0, find));
            (hunt.runs, filed.collect::<Result<_, _>>()?)
        }
        None => {
            let seed = arguments.seed.unwrap_or(scenario.settings.seed);
            let failure = try_out(&draft, &scenario, seed, &mut (), guard).failure.ok_or_else(|| {
                let reason = format!("seed {seed} passes, so there is nothing to shrink; give the --set that it failed with");
                Error::file(&arguments.scenario, reason)
            })?;
            (1, vec![file(draft, Find { seed, failure, count: 1 })?])
        }
    };
    match shell.json {
        true => print_json(
            shell.out,
            &json!({ "passed": filed.is_empty(), "runs": runs, "failures": filed }),
        )?,
        false => print(shell.out, runs, &filed)?,
    }
    Ok(filed.is_empty())
}

impl Arguments {
    fn kinds(&self) -> Vec<FaultKind> {
        let is_wanted = |kind: &FaultKind| {
            self.faults.contains(kind) || self.faults.is_empty() && !self.no_faults
        };
        FaultKind::value_variants().iter().copied().filter(is_wanted).collect()
    }

    /// Shrinks the failure of `draft`, and writes it down.
    fn file<M: Model>(
        &self,
        draft: Draft,
        Find { seed, failure, count }: Find,
        disk: &Disk,
        files: &CachedFiles<'_>,
        guard: &Guard,
    ) -> Result<Filed, Error> {
        let found = Size::of(&draft, &Scenario::<M>::load(&draft, files)?);
        // Each step towards a smaller hang would take a whole timeout.
        let shrunk = match self.no_shrink || failure.cause == Failure::HUNG {
            true => None,
            false => {
                let news = format!("seed {seed} fails: {}; shrinking it", failure.cause);
                if guard.kept::<()>(&news).is_none() {
                    terminal::say(&news);
                    guard.keep(&news, &());
                }
                shrink::<M>(draft.clone(), seed, files, guard)?
            }
        };
        let (mut draft, failure) = shrunk.unwrap_or((draft, failure));
        draft.set(&format!("seed={seed}"))?;
        let stem = self.scenario.file_stem().unwrap_or_default().to_string_lossy();
        let path = self
            .output
            .clone()
            .unwrap_or_else(|| self.artifacts.join(format!("{stem}-seed{seed}.ron")));
        export::<M>(
            &draft,
            files,
            &[format!("{} {}", Product::FIND, failure.cause), failure.detail.clone()],
            disk,
            &path,
        )?;

        let written = Draft::read(&Disk::default(), &path)?;
        let scenario = Scenario::<M>::load(&written, files)?;
        Ok(Filed {
            recurs: try_out(&written, &scenario, seed, &mut (), guard)
                .failure
                .is_some_and(|again| again.cause == failure.cause),
            failure,
            count,
            seed,
            found,
            shrunk: Size::of(&written, &scenario),
            file: path.to_string_lossy().into_owned(),
            reproduce: Overrides::default().run_command(
                &[&terminal::program()],
                Path::new(&path),
                seed,
            ),
            text: format!("{:#}", written.tree),
        })
    }
}

fn print(out: &mut dyn Write, runs: u64, filed: &[Filed]) -> io::Result<()> {
    /// The most lines of a scenario that are printed.
    const SHORT: usize = 40;
    let size = |Size { steps, peers, duration }: &Size| {
        format!(
            "{}, {} and {duration}",
            counted(*steps as u64, "step"),
            counted(*peers as u64, "peer")
        )
    };
    for Filed { failure, count, seed, found, shrunk, recurs, file, reproduce, text } in filed {
        writeln!(
            out,
            "FAILED  {}: {}, first on seed {seed}",
            failure.cause,
            counted(*count, "run")
        )?;
        writeln!(out, "  {}\n  from {} to {}", failure.detail, size(found), size(shrunk))?;
        if text.lines().count() <= SHORT {
            writeln!(out, "\n    {}\n", text.replace('\n', "\n    "))?;
        }
        if !recurs {
            writeln!(out, "  a second run came out otherwise: the game is not deterministic")?;
        }
        writeln!(out, "  file:       {}\n  reproduce:  {reproduce}\n", plain(file))?;
    }
    writeln!(
        out,
        "{}, {} failed",
        counted(runs, "run"),
        filed.iter().map(|filed| filed.count).sum::<u64>()
    )
}
