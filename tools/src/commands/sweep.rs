//! `waylay sweep`

use std::path::{Path, PathBuf};

use waylay::kernel::Time;
use waylay::run::Model;
use waylay::value::{CachedFiles, Problem, plain};

use super::{Held, Shell};
use crate::arguments::word;
use crate::sweep::{
    Estimate, Jobs, Pace, Plan, Shard, Shift, Store, Study, StudyArguments, Submission, Summary,
    Tally, fill, supervise,
};
use crate::terminal::{self, print_json};
use crate::{Disk, Error};

/// The least time that a run is given, unless `--timeout` says otherwise.
const TIMEOUT: Time = Time::from_secs(60);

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
    jobs: Jobs,
    /// Make only this share of the runs, for `merge` to join. Shards count from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Fail a run that takes longer than this [default: a minute, or the scenario's duration if
    /// that is longer]
    #[arg(long, value_name = "TIME", value_parser = word::<Time>)]
    timeout: Option<Time>,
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

pub fn execute<M: Model>(arguments: Arguments, mut shell: Shell<'_>) -> Held {
    if arguments.timeout == Some(Time::ZERO) {
        return Err(Problem::new("a --timeout of zero would fail every run").into());
    }
    let output = arguments.output.as_deref().unwrap_or(Path::new(""));
    if arguments.dry_run {
        let estimate =
            arguments.with_plan::<M, _>(shell.disk, |plan| Ok(Estimate::of(plan, output)))?;
        match shell.json {
            true => print_json(shell.out, &estimate)?,
            false => writeln!(shell.out, "{estimate}")?,
        }
        return Ok(true);
    } else if let Some(count) = arguments.slurm {
        return submit::<M>(&arguments, (count, output), shell);
    }
    supervise(output, |shift| {
        let disk = shell.disk;
        let summary = arguments.with_plan::<M, _>(disk, |plan| {
            let timeout = arguments.timeout.unwrap_or(TIMEOUT.max(plan.longest));
            complete(plan, (disk, output), Pace { shift, timeout })
        })?;
        print(&summary, &mut shell)?;
        Ok(summary.passed)
    })
}

fn complete<M: Model>(
    plan: &Plan<'_, M>,
    (disk, output): (&Disk, &Path),
    pace: Pace<'_>,
) -> Result<Summary, Error> {
    let mut store = Store::open(disk, output, plan)?;
    if store.reused > 0 && *pace.shift == Shift::First {
        terminal::say(format_args!(
            "{} of {} runs are done already",
            store.reused,
            plan.runs.count()
        ));
    }
    // A file that is written in one go need not be read back.
    let mut tally = (store.reused == 0).then(|| Tally::new(&plan.columns, None));
    fill(plan, &mut store, tally.as_mut(), pace)?;
    store.finish(disk, &plan.columns)?;
    tally.map_or_else(|| Summary::read(disk, output, None), |tally| Ok(tally.summary()))
}

fn print(summary: &Summary, shell: &mut Shell<'_>) -> std::io::Result<()> {
    match shell.json {
        true => print_json(shell.out, summary)?,
        false => summary.print(shell.out, false)?,
    }
    shell.out.flush()
}

fn submit<M: Model>(
    arguments: &Arguments,
    (count, output): (u32, &Path),
    shell: Shell<'_>,
) -> Held {
    let submission = arguments.with_plan::<M, _>(shell.disk, |plan| {
        let size = (count, arguments.jobs.count());
        Submission::submit((shell.disk, plan, output), size, &arguments.words(), &arguments.sbatch)
    })?;
    if shell.json {
        print_json(shell.out, &submission)?;
    } else {
        let Submission { array_job, merge_job, folder } = &submission;
        writeln!(shell.out, "job {array_job} runs {count} shards into {}", plain(folder))?;
        writeln!(
            shell.out,
            "job {merge_job} then merges them into {}",
            plain(&output.to_string_lossy())
        )?;
    }
    Ok(true)
}

impl Arguments {
    fn with_plan<M: Model, T>(
        &self,
        disk: &Disk,
        job: impl FnOnce(&Plan<'_, M>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.jobs.start()?;
        let files = CachedFiles::new(disk);
        let mut study = Study::read(&self.study, &files)?;
        study.samples = self.samples.or(study.samples);
        if !self.metrics.is_empty() {
            study.metrics.clone_from(&self.metrics);
        }
        job(&Plan::load(&study, self.shard, &files)?)
    }

    /// The arguments that say what is to be run, for each shard to be given.
    fn words(&self) -> Vec<String> {
        let StudyArguments { scenario, seeds, vary, overrides } = &self.study;
        let scenario = if scenario.as_os_str().as_encoded_bytes().starts_with(b"-") {
            Path::new(".").join(scenario)
        } else {
            scenario.clone()
        };
        let mut words = vec![scenario.to_string_lossy().into_owned()];
        words.extend(seeds.iter().map(|seeds| format!("--seeds={seeds:?}")));
        words.extend(vary.iter().map(|axis| format!("--vary={axis}")));
        words.extend(overrides.set.iter().map(|setting| format!("--set={setting}")));
        words.extend(self.samples.map(|samples| format!("--samples={samples}")));
        words.extend(self.metrics.iter().map(|metric| format!("--metrics={metric}")));
        words.extend(self.timeout.map(|timeout| format!("--timeout={timeout}")));
        words.extend(crate::child::arguments());
        words
    }
}
