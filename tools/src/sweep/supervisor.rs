//! Outliving a run that kills its process.
//!
//! `sweep` starts itself again as a worker, and waits. If the worker dies, the next one resumes the
//! file with care: a run at a time, each written before the next begins. If that one dies too, the
//! culprit is the first run that the file lacks, and a third worker writes it down as failed.

use std::env;
use std::path::Path;
use std::process::{self, Command, ExitStatus};

use crate::{Error, terminal};

/// A worker's shift, and the id of the process that waits for it.
const SHIFT: &str = "WAYLAY_SWEEP_SHIFT";
const SUPERVISOR: &str = "WAYLAY_SWEEP_SUPERVISOR";

/// A worker's exit statuses, which a game that calls `exit` is unlikely to use.
const HELD: i32 = 210;
const NOT_HELD: i32 = 211;
const WRONG: i32 = 212;
const HANDED_OVER: i32 = 213;

/// What one worker is to do.
#[derive(Clone, PartialEq)]
pub enum Shift {
    /// The first to open the file.
    First,
    /// Go on at full speed.
    Next,
    /// Go on a run at a time, far enough to meet the one that killed the last worker.
    Careful,
    /// Fail the first missing run, which ended a process in this way, and go on at full speed.
    Blame(String),
}

impl Shift {
    fn read(text: &str) -> Shift {
        let plain = [Shift::First, Shift::Next, Shift::Careful];
        let known = plain.into_iter().find(|shift| shift.word() == text);
        known.unwrap_or_else(|| Shift::Blame(text.to_owned()))
    }

    fn word(&self) -> &str {
        match self {
            Shift::First => "first",
            Shift::Next => "next",
            Shift::Careful => "careful",
            Shift::Blame(ending) => ending,
        }
    }
}

/// Has `work` done in other processes, until the file at `output` is whole. Returns whether all held.
pub fn supervise(
    output: &Path,
    work: impl FnOnce(&Shift) -> Result<bool, Error>,
) -> Result<bool, Error> {
    if let Ok(shift) = env::var(SHIFT) {
        end(work(&Shift::read(&shift)).map(|held| if held { HELD } else { NOT_HELD }));
    }
    let length = || output.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let mut shift = Shift::First;
    loop {
        let before = length();
        let status =
            start(&shift).map_err(|error| Error::file(Path::new(&terminal::program()), error))?;
        let has_grown = length() != before;
        let ending = status.to_string().replace(" (core dumped)", "");
        shift = match (status.code(), shift, blame(status)) {
            (Some(HELD), ..) => return Ok(true),
            (Some(NOT_HELD), ..) => return Ok(false),
            // The worker has said what was wrong.
            (Some(WRONG), ..) => process::exit(2),
            _ if length().is_none() => return Err(stopped(output, &ending)),
            (Some(HANDED_OVER), ..) => Shift::Next,
            (_, _, Blame::Outside) => return Err(stopped(output, &ending)),
            (_, Shift::Blame(_), _) if !has_grown => return Err(stopped(output, &ending)),
            (_, Shift::Careful, Blame::Either) if has_grown => Shift::Careful,
            (_, Shift::Careful, _) => Shift::Blame(ending),
            _ => Shift::Careful,
        };
    }
}

fn start(shift: &Shift) -> std::io::Result<ExitStatus> {
    let mut worker = Command::new(env::current_exe()?);
    // The commands that it prints start as this one did.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(&mut worker, terminal::program());
    worker.args(env::args_os().skip(1));
    worker.env(SHIFT, shift.word()).env(SUPERVISOR, process::id().to_string()).status()
}

fn stopped(output: &Path, ending: &str) -> Error {
    Error::file(
        output,
        format_args!("the sweep was stopped ({ending}); the same command will go on from here"),
    )
}

/// Whose doing it is that a process ended.
#[derive(Clone, Copy)]
enum Blame {
    Run,
    Outside,
    /// It was killed outright: by someone, or for taking too much memory.
    Either,
}

fn blame(status: ExitStatus) -> Blame {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal = status.code().and(None);
    match signal {
        // SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
        None | Some(4..=8 | 11) => Blame::Run,
        Some(9) => Blame::Either,
        Some(_) => Blame::Outside,
    }
}

/// Ends this worker, and has another go on unless there was an error.
pub fn hand_over(result: Result<(), Error>) -> ! {
    end(result.map(|()| HANDED_OVER))
}

fn end(status: Result<i32, Error>) -> ! {
    process::exit(status.unwrap_or_else(|error| {
        terminal::say(error);
        WRONG
    }))
}

/// Ends this worker if the process that waits for it has been killed.
pub fn end_if_orphaned() {
    #[cfg(unix)]
    if env::var(SUPERVISOR).is_ok_and(|id| id != std::os::unix::process::parent_id().to_string()) {
        process::exit(WRONG);
    }
}
