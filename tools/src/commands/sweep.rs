//! `waylay sweep`

use std::path::{Path, PathBuf};

use waylay::value::plain;

use super::{Held, Shell};
use crate::results::{Format, Shard, Sweep};
use crate::simulator::Simulator;
use crate::study::{Study, StudyArguments};
use crate::sweep::{Estimate, Plan, Request, Submission, complete};
use crate::terminal::{self, print_json};
use crate::{guard, programs};

/// Run seeds × settings on all cores, with a row for each run
///
/// If it is stopped, the same command goes on from where it was. So does one with more seeds.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  waylay sweep raid.ron --seeds 0..100 --vary network.latency=20ms,80ms --vary lockstep.input_delay=0..=8 -o raid.csv\n  waylay sweep scenarios/experiments/input_delay_against_stalls.ron -o stalls.csv"
)]
pub struct Arguments {
    #[command(flatten)]
    study: StudyArguments,
    /// Draw this many settings at random, in place of every combination
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// The metrics to keep: names, patterns such as 'motion.*' or '*[ana]', or all [default: all
    /// but those of single peers and entities]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    metrics: Vec<String>,
    /// The file of rows: CSV, or JSON Lines if its name ends in .jsonl
    #[arg(short, long, value_name = "FILE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    #[command(flatten)]
    guard: guard::Options,
    /// Make only this share of the runs, for `merge` to join. Shards count from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Estimate the time and the disk that it would take, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Submit it to Slurm as an array of N shards, and a merge
    #[arg(long, value_name = "N", conflicts_with_all = ["shard", "dry_run"], value_parser = clap::value_parser!(u32).range(1..=i64::from(Shard::MAX)))]
    slurm: Option<u32>,
    /// Pass an option to sbatch, as in --sbatch=--partition=short
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let output = arguments.output.as_deref().unwrap_or(Path::new(""));
    let format = Format::of(output)?;
    let sim = Simulator::start(shell.model, shell.disk, &arguments.guard)?;
    super::check_file(&arguments.study.scenario)?;
    let mut study = Study::read(&arguments.study, &sim.files)?;
    study.samples = arguments.samples.or(study.samples);
    if !arguments.metrics.is_empty() {
        study.metrics.clone_from(&arguments.metrics);
    }
    let plan = Plan::load(&study, arguments.shard, &sim)?;

    if let Some(count) = arguments.slurm {
        return submit(&arguments, &plan.sweep, count, output, shell);
    } else if arguments.dry_run {
        let estimate = Estimate::of(&plan, format);
        match shell.json {
            true => print_json(shell.out, &estimate)?,
            false => writeln!(shell.out, "{estimate}")?,
        }
        return Ok(true);
    }
    let summary = complete(&plan, shell.disk, output)?;
    sim.notes.say();
    match shell.json {
        true => print_json(shell.out, &summary)?,
        false => summary.print(shell.out, false)?,
    }
    Ok(summary.passed)
}

fn submit(
    arguments: &Arguments,
    sweep: &Sweep,
    count: u32,
    output: &Path,
    shell: Shell<'_>,
) -> Held {
    let (jobs, options) = (arguments.guard.jobs, &arguments.sbatch);
    let request = Request { count, jobs, arguments: &arguments.words(), options };
    let submission = Submission::submit(shell.disk, sweep, output, request)?;
    if shell.json {
        print_json(shell.out, &submission)?;
    } else {
        let Submission { array_jobs, merge_job, folder, .. } = &submission;
        let (arrays, on_cluster) = (submission.arrays(), submission.on_cluster());
        let run = if array_jobs.len() == 1 { "runs" } else { "run" };
        let place = format!("{folder}{on_cluster}");
        writeln!(shell.out, "{arrays} {run} {count} shards into {}", plain(&place))?;
        writeln!(
            shell.out,
            "job {merge_job} then merges them into {}",
            plain(&output.to_string_lossy())
        )?;
    }
    Ok(true)
}

impl Arguments {
    /// Whether it makes any run itself.
    pub fn makes_runs(&self) -> bool {
        self.slurm.is_none()
    }

    /// The arguments that say what is to be run, for each shard to be given.
    fn words(&self) -> Vec<String> {
        let StudyArguments { scenario, seeds, vary, overrides } = &self.study;
        let mut words = vec![terminal::operand(scenario)];
        words.extend(seeds.iter().map(|seeds| format!("--seeds={seeds:?}")));
        words.extend(vary.iter().map(|axis| format!("--vary={axis}")));
        words.extend(overrides.set.iter().map(|setting| format!("--set={setting}")));
        words.extend(self.samples.map(|samples| format!("--samples={samples}")));
        words.extend(self.metrics.iter().map(|metric| format!("--metrics={metric}")));
        words.extend(self.guard.timeout.map(|timeout| format!("--timeout={timeout}")));
        words.extend(programs::arguments());
        words
    }
}
