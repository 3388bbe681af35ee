//! `--slurm N`: calls of `sbatch`, for arrays of shards and for the merge that follows them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use waylay::value::Problem;

use crate::disk::cannot_write;
use crate::results::{Sweep, check_replaceable};
use crate::{Disk, Error};

/// The most tasks in one array. By default Slurm's `MaxArraySize` allows no index over 1,000.
const ARRAY_SIZE: u32 = 1000;

/// What to submit.
pub struct Request<'a> {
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
#[derive(Default, Serialize)]
pub struct Submission {
    /// The first of `array_jobs`.
    pub array_job: String,
    pub array_jobs: Vec<String>,
    pub merge_job: String,
    /// The cluster that has them, if Slurm named one.
    pub cluster: Option<String>,
    /// Where the shards and the jobs' logs go.
    pub folder: String,
}

/// One array of tasks.
struct Array {
    /// The value of `--array`.
    indices: String,
    /// The shard of task 0, in thousands.
    thousands: u32,
    /// Whether it waits for the array before it, so that a limit on tasks holds over all of them.
    waits: bool,
}

impl Submission {
    /// Submits the shards of `sweep`, to be merged into `output`.
    pub fn submit(
        disk: &Disk,
        sweep: &Sweep,
        output: &Path,
        request: Request<'_>,
    ) -> Result<Submission, Error> {
        let Request { count, jobs, arguments, options } = request;
        let (indices, options) = take_array_option(options)?;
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
            "exec {} --jobs {} --shard \"$shard/{count}\" -o {place}/\"$shard.csv\"",
            command_line(words),
            jobs.map_or("\"${SLURM_CPUS_ON_NODE:-1}\"".to_owned(), |jobs| jobs.to_string()),
        );
        let start = command_line([&*program, "merge", "-o", &output.to_string_lossy()]);
        let merge = format!("{start} {place}/*.csv");

        let mut submission = Submission { folder: folder.to_string(), ..Submission::default() };
        for Array { indices, thousands, waits } in arrays(count, indices.as_deref()) {
            let log = if thousands == 0 { "%a".to_owned() } else { format!("{thousands}%3a") };
            let mut all = vec![
                "--job-name=waylay-sweep".to_owned(),
                format!("--array={indices}"),
                format!("--output={logs}/{log}.log"),
            ];
            all.extend(jobs.map(|jobs| format!("--cpus-per-task={jobs}")));
            all.extend_from_slice(&options);
            let before = submission.array_jobs.last().filter(|_| waits);
            all.extend(before.map(|job| format!("--dependency=afterany:{job}")));
            let line =
                format!("shard=$((SLURM_ARRAY_TASK_ID + {})); {task}", thousands * ARRAY_SIZE);
            let job = submission.sbatch(all, &line).map_err(|reason| {
                submission.refusal("an array", &reason, "then run this command again")
            })?;
            submission.array_jobs.push(job);
        }

        // It follows the arrays however they end: a failed run is a row, and a lost shard is named.
        let own = [
            "--job-name=waylay-merge".to_owned(),
            format!("--dependency=afterany:{}", submission.array_jobs.join(":")),
            format!("--output={logs}/merge.log"),
        ];
        submission.merge_job = submission
            .sbatch([&options[..], &own].concat(), &format!("exec {merge}"))
            .map_err(|reason| {
                submission.refusal(
                    "the merge",
                    &reason,
                    &format!("or wait, and then run `{merge}`"),
                )
            })?;
        submission.array_job.clone_from(&submission.array_jobs[0]);
        Ok(submission)
    }

    /// Its arrays, as in "job 41".
    pub fn arrays(&self) -> String {
        let plural = if self.array_jobs.len() > 1 { "s" } else { "" };
        format!("job{plural} {}", self.array_jobs.join(", "))
    }

    /// " on the cluster north", or nothing.
    pub fn on_cluster(&self) -> String {
        self.cluster.as_ref().map(|name| format!(" on the cluster {name}")).unwrap_or_default()
    }

    /// Submits a line of shell, and returns the job's id or the reason that there is none.
    fn sbatch(&mut self, mut options: Vec<String>, line: &str) -> Result<String, String> {
        // Given several clusters, Slurm chooses for each job, and an id means nothing on another.
        options.extend(self.cluster.iter().map(|name| format!("--clusters={name}")));
        let mut command = Command::new("sbatch");
        command.arg("--parsable").args(options).arg(format!("--wrap={line}"));
        // This would make an array of the merge.
        command.env_remove("SBATCH_ARRAY_INX").stderr(Stdio::inherit());
        let answer = command.output().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                "it is not on the PATH; without Slurm, use --shard and `merge`".to_owned()
            }
            _ => error.to_string(),
        })?;
        let printed = String::from_utf8_lossy(&answer.stdout);
        let last = printed.lines().last().unwrap_or_default().trim();
        let (id, cluster) = last.split_once(';').unwrap_or((last, ""));
        if !answer.status.success() || id.parse::<u64>().is_err() {
            return Err(format!("it gave no job's id ({})", answer.status));
        }
        if !cluster.is_empty() {
            self.cluster = Some(cluster.to_owned());
        }
        Ok(id.to_owned())
    }

    /// The error for a job that was not submitted. It names those that were, which go on.
    fn refusal(&self, job: &str, reason: &str, advice: &str) -> Error {
        if self.array_jobs.is_empty() {
            // Only an empty folder can be removed.
            let _ = std::fs::remove_dir(&self.folder);
            return Error::file(Path::new("sbatch"), reason);
        }
        let cluster = self.cluster.iter().map(|name| format!("--clusters={name}"));
        let cancel = Vec::from_iter(cluster.chain(self.array_jobs.iter().cloned())).join(" ");
        let (arrays, on_cluster) = (self.arrays(), self.on_cluster());
        Problem::new(format!(
            "sbatch refused {job}, with {arrays} already queued{on_cluster}: {reason}"
        ))
        .hint(format!("end the shards with `scancel {cancel}`, {advice}"))
        .into()
    }
}

/// Parts the user's `--array` from the options that suit the merge too, in any spelling that `sbatch`
/// takes. It refuses those that would leave Waylay without a job's id.
fn take_array_option(options: &[String]) -> Result<(Option<String>, Vec<String>), Problem> {
    let (mut indices, mut others, mut words) = (None, Vec::new(), options.iter());
    while let Some(word) = words.next() {
        let (name, value) = match word.split_at_checked(2) {
            Some(("--", _)) => word.split_once('=').unwrap_or((word, "")),
            Some(short) => short,
            None => (word.as_str(), ""),
        };
        let shortens = |option: &str, least| name.len() >= least && option.starts_with(name);
        if name == "-a" || shortens("--array", 4) {
            let value = Some(value).filter(|value| !value.is_empty());
            let value = value.or_else(|| words.next().map(String::as_str));
            let missing = || Problem::new(format!("`--sbatch={word}` needs the tasks' indices"));
            indices = Some(value.ok_or_else(missing)?.to_owned());
        } else if name == "-Q" || shortens("--quiet", 4) {
            return Err(Problem::new(format!("`--sbatch={word}` would hide the array's id"))
                .hint("leave it out, since the merge needs that id"));
        } else {
            others.push(word.clone());
        }
    }
    Ok((indices, others))
}

/// The arrays for `count` shards. `asked` may choose among them, or limit how many run at once.
fn arrays(count: u32, asked: Option<&str>) -> Vec<Array> {
    let asked = asked.unwrap_or_default();
    let (chosen, limit) = asked.split_at(asked.find('%').unwrap_or(asked.len()));
    if !chosen.is_empty() && chosen != format!("0-{}", count - 1) {
        return vec![Array { indices: asked.to_owned(), thousands: 0, waits: false }];
    }
    let array = |thousands: u32| {
        let last = (count - thousands * ARRAY_SIZE).min(ARRAY_SIZE) - 1;
        Array { indices: format!("0-{last}{limit}"), thousands, waits: !limit.is_empty() }
    };
    (0..count.div_ceil(ARRAY_SIZE)).map(array).collect()
}

fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    // Only a word with a zero byte cannot be quoted, and no argument has one.
    shlex::try_join(words).unwrap_or_default()
}
