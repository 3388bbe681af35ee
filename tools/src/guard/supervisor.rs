//! The process that starts workers, one after another, until one gets to the command's end.
//!
//! After a death, the next worker traces each run as it begins and ends. Those that are under way
//! when it dies too are suspects. A suspect is made alone, and is fatal if it kills another worker.
//! That is told from here, since a worker may die of its next run in the middle of a sentence.

use std::env;
use std::fs::File;
use std::io::{self, Seek};
#[cfg(unix)]
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus};

#[cfg(unix)]
use rustix::process::Signal;
use tempfile::NamedTempFile;
use waylay::value::Problem;

use super::history::{History, RunId};
use crate::failure::Failure;
use crate::{Error, job, terminal};

/// The path of a worker's history, and the id of the process that waits for it.
const HISTORY: &str = "WAYLAY_HISTORY";
const SUPERVISOR: &str = "WAYLAY_SUPERVISOR";

/// A worker adds this to its exit status, to be told from a game that calls `exit`.
const WORKER: u8 = 210;

/// The status of a worker that makes way for another.
pub(super) const HANDED_OVER: u8 = 3;

/// glibc would give back the memory of each run as it ends, and the next would fault it in again.
/// That costs the showcase a twelfth of its time.
const KEEP_MEMORY: [(&str, &str); 2] =
    [("MALLOC_TRIM_THRESHOLD_", "67108864"), ("MALLOC_MMAP_THRESHOLD_", "33554432")];

/// The signals that a process brings on itself. Their numbers differ from one system to another.
#[cfg(unix)]
const CRASHES: [Signal; 7] =
    [Signal::ILL, Signal::TRAP, Signal::ABORT, Signal::BUS, Signal::FPE, Signal::SEGV, Signal::SYS];

/// Whether a supervisor started this process.
pub fn is_worker() -> bool {
    env::var_os(HISTORY).is_some()
}

/// What a worker exits with, for its supervisor to exit with `status`.
pub fn worker_status(status: u8) -> u8 {
    WORKER + status
}

/// Has workers carry out this process's command line, and returns its exit status. `advice` ends
/// the complaint if they are stopped.
pub fn supervise(advice: &str) -> Result<u8, Error> {
    let mut history = History::default();
    // How a worker ended, until that is put down to a run.
    let mut unexplained: Option<String> = None;
    loop {
        let known = history.fatal.len();
        let status;
        (status, history) = run_worker(history)?;
        let ending = status.to_string().replace(" (core dumped)", "");
        let code = status.code().and_then(|code| u8::try_from(code).ok()?.checked_sub(WORKER));
        let blame = |RunId { seed, .. }, name: &str| {
            terminal::say(format_args!("seed {seed} {} ({ending}): {name}", Failure::KILLED));
        };
        match code {
            Some(status @ 0..HANDED_OVER) => return Ok(conclude(status, unexplained)),
            Some(HANDED_OVER) => history.hand_over(),
            _ if may_be_caused_by_a_run(status) && history.record_death(&ending, blame) => {
                // Someone may have killed it outright, which says nothing about the game.
                unexplained = (!was_killed(status)).then_some(ending).or(unexplained);
            }
            _ => return Err(Problem::new(format!("it was stopped ({ending}){advice}")).into()),
        }
        unexplained.take_if(|_| history.fatal.len() > known);
    }
}

/// A crash is a failure, even if every run passed when it was made again.
fn conclude(status: u8, unexplained: Option<String>) -> u8 {
    let Some(ending) = unexplained.filter(|_| status < 2) else { return status };
    terminal::say(format_args!(
        "FAILED  a run killed the process ({ending}), and none did so again: the game is not deterministic"
    ));
    1
}

/// Starts a worker with `history`, and returns how it ended and, if it may be needed, what it left.
fn run_worker(history: History) -> Result<(ExitStatus, History), Error> {
    let no_file = |error| crate::disk::cannot_write(&env::temp_dir(), error);
    let mut file = NamedTempFile::with_prefix("waylay").map_err(no_file)?;
    history.write(file.as_file()).map_err(no_file)?;

    let program = terminal::program();
    let status =
        start(file.path(), &program).map_err(|error| Error::file(program.as_ref(), error))?;
    if (0..HANDED_OVER).any(|end| status.code() == Some(worker_status(end).into())) {
        return Ok((status, History::default()));
    }
    file.rewind().map_err(no_file)?;
    Ok((status, History::read(file.as_file())))
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn start(history: &Path, program: &str) -> io::Result<ExitStatus> {
    let mut worker = Command::new(env::current_exe()?);
    // The commands that it prints start as this one did.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut worker, program);
    worker.args(env::args_os().skip(1)).envs(KEEP_MEMORY);
    worker.env(HISTORY, history).env(SUPERVISOR, process::id().to_string());
    job::start(worker)?.inner_mut().wait()
}

/// Whether one of `signals` ended a process.
#[cfg(unix)]
fn ended_by(status: ExitStatus, signals: &[Signal]) -> bool {
    signals.iter().any(|signal| status.signal() == Some(signal.as_raw()))
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn was_killed(status: ExitStatus) -> bool {
    #[cfg(unix)]
    return ended_by(status, &[Signal::KILL]);
    #[cfg(not(unix))]
    false
}

/// Whether a worker exited, crashed, or was killed, perhaps for taking too much memory.
fn may_be_caused_by_a_run(status: ExitStatus) -> bool {
    #[cfg(unix)]
    if ended_by(status, &CRASHES) {
        return true;
    }
    status.code().is_some() || was_killed(status)
}

/// This worker's history, if it is one.
pub(super) fn open_history() -> Result<Option<File>, Error> {
    let Some(path) = env::var_os(HISTORY) else { return Ok(None) };
    let file = File::options().read(true).append(true).open(&path);
    // The supervisor has it open too. With no name, it is not left behind if both are killed.
    let _ = std::fs::remove_file(&path);
    file.map(Some).map_err(|error| Error::file(path.as_ref(), error))
}

/// Whether the process that waits for this worker has been killed. On Windows that ends the
/// worker too, by its job object.
pub(super) fn is_orphaned() -> bool {
    #[cfg(unix)]
    return env::var(SUPERVISOR)
        .is_ok_and(|id| id.parse() != Ok(std::os::unix::process::parent_id()));
    #[cfg(not(unix))]
    false
}
