//! `--slurm N`: two calls of `sbatch`, for an array of shards and for the merge that follows it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;

use crate::disk::cannot_write;
use crate::results::{Sweep, check_replaceable};
use crate::{Disk, Error};

/// What to submit.
pub struct Order<'a> {
    /// How many shards.
    pub count: u32,
    /// The cores for each, or else it uses those that it is given.
    pub jobs: Option<u16>,
    /// The arguments that describe the sweep.
    pub arguments: &'a [String],
    /// More options for `sbatch`.
    pub options: &'a [String],
}

/// The jobs that were submitted.
#[derive(Serialize)]
pub struct Submission {
    pub array_job: String,
    pub merge_job: String,
    /// Where the shards and the jobs' logs go.
    pub folder: String,
}

impl Submission {
    /// Submits the shards of `sweep`, to be merged into `output`.
    pub fn submit(
        disk: &Disk,
        sweep: &Sweep,
        output: &Path,
        order: Order<'_>,
    ) -> Result<Submission, Error> {
        let Order { count, jobs, arguments, options } = order;
        disk.check_place(output)?;
        check_replaceable(output, sweep)?;
        let failed = |error| cannot_write(output, error);
        let output = std::path::absolute(output).map_err(failed)?;
        let folder = PathBuf::from(format!("{}.shards-{count}", output.display()));
        std::fs::create_dir_all(&folder).map_err(failed)?;
        let (program, folder) =
            (std::env::current_exe().map_err(failed)?, folder.to_string_lossy());
        let program = program.to_string_lossy();
        let (place, logs) = (command_line([&*folder]), folder.replace('%', "%%"));

        let words = [&*program, "sweep"].into_iter().chain(arguments.iter().map(String::as_str));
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
        // Only an empty folder can be removed.
        let array_job = sbatch(&[&array, options].concat(), &task)
            .inspect_err(|_| _ = std::fs::remove_dir(&*folder))?;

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

fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    // Only a word with a zero byte cannot be quoted, and no argument has one.
    shlex::try_join(words).unwrap_or_default()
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
