//! `--slurm N`: two calls of `sbatch`, for an array of shards and for the merge that follows it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use waylay::run::Model;

use super::Plan;
use super::store::check_replaceable;
use crate::disk::cannot_write;
use crate::terminal::command_line;
use crate::{Disk, Error};

/// The jobs that were submitted.
#[derive(Serialize)]
pub struct Submission {
    pub array_job: String,
    pub merge_job: String,
    /// Where the shards and the jobs' logs go.
    pub folder: String,
}

impl Submission {
    /// Submits `count` shards of `plan`. `sweep` is the arguments that describe it, and `options`
    /// go to `sbatch`. Each task has `jobs` cores, or else uses those that it is given.
    pub fn submit<M: Model>(
        (disk, plan, output): (&Disk, &Plan<'_, M>, &Path),
        (count, jobs): (u32, Option<usize>),
        sweep: &[String],
        options: &[String],
    ) -> Result<Submission, Error> {
        disk.check_output(output)?;
        check_replaceable(output, (plan.origin, &plan.columns, &plan.runs))?;
        let failed = |error| cannot_write(output, error);
        let output = std::path::absolute(output).map_err(failed)?;
        let folder = PathBuf::from(format!("{}.shards-{count}", output.display()));
        std::fs::create_dir_all(&folder).map_err(failed)?;
        let (program, folder) =
            (std::env::current_exe().map_err(failed)?, folder.to_string_lossy());
        let program = program.to_string_lossy();
        let (place, logs) = (command_line([&*folder]), folder.replace('%', "%%"));

        let words = [&*program, "sweep"].into_iter().chain(sweep.iter().map(String::as_str));
        let task = format!(
            "exec {} --jobs {} --shard \"$SLURM_ARRAY_TASK_ID/{count}\" -o {place}/\"$SLURM_ARRAY_TASK_ID.csv\"",
            command_line(words),
            jobs.map_or("\"${SLURM_CPUS_ON_NODE:-1}\"".to_owned(), |jobs| jobs.to_string()),
        );
        let mut array = vec![
            "--job-name=waylay-sweep".to_owned(),
            format!("--array=0-{}", count - 1),
            format!("--output={logs}/%a.log"),
        ];
        array.extend(jobs.map(|jobs| format!("--cpus-per-task={jobs}")));
        let array_job = sbatch(&[&array, options].concat(), &task)?;

        // It follows the array however that ends: a failed run is a row, and a lost shard is named.
        let merge = [
            "--job-name=waylay-merge".to_owned(),
            format!("--dependency=afterany:{array_job}"),
            format!("--output={logs}/merge.log"),
        ];
        let start = command_line([&*program, "merge", "-o", &output.to_string_lossy()]);
        let merge_job =
            sbatch(&[options, &merge].concat(), &format!("exec {start} {place}/*.csv"))?;
        Ok(Submission { array_job, merge_job, folder: folder.into_owned() })
    }
}

/// Submits a line of shell, and returns the job's id.
fn sbatch(options: &[String], line: &str) -> Result<String, Error> {
    let failed = |reason: &dyn std::fmt::Display| Error::file(Path::new("sbatch"), reason);
    let mut command = Command::new("sbatch");
    command.arg("--parsable").args(options).arg(format!("--wrap={line}"));
    let answer = command.stderr(Stdio::inherit()).output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            failed(&"it is not on the PATH; without Slurm, use --shard and `merge`")
        }
        _ => failed(&error),
    })?;
    // On a federation of clusters, the answer is `id;cluster`.
    let printed = String::from_utf8_lossy(&answer.stdout);
    let id = printed.lines().last().and_then(|line| line.trim().split(';').next());
    match id.filter(|id| answer.status.success() && id.parse::<u64>().is_ok()) {
        Some(id) => Ok(id.to_owned()),
        None => Err(failed(&format_args!("it gave no job's id ({})", answer.status))),
    }
}
