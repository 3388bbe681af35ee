//! Running a program to its end, natively or under the shim.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use waylay_exec::{Folder, Machine, PRIVATE, Process, Program, Report, System, Turn};

use crate::guest::FLAG;
use crate::raw::MADE;

pub const SECOND: i64 = 1_000_000;

/// The wall clock at uptime 0.
pub const WALL_ORIGIN: i64 = 1_500_000_000 * SECOND;

/// The uptime at which a program that has not ended is given up.
const END: i64 = 100 * SECOND;

const ENVIRONMENT: [(&str, &str); 1] = [("PATH", "/usr/bin:/bin")];

/// The command line that runs a guest.
pub fn guest(name: &str) -> Vec<String> {
    let own = std::env::current_exe().unwrap();
    vec![own.to_str().unwrap().to_owned(), FLAG.to_owned(), name.to_owned()]
}

/// What a command prints in an empty folder. It has to succeed.
pub fn natively(command: &[String]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut native = Command::new(&command[0]);
    native.args(&command[1..]).current_dir(&folder).env_clear().envs(ENVIRONMENT);
    let output = native.stdin(Stdio::piped()).output().unwrap();
    let errors = complaints(&String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "natively it ends with {}:\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

fn complaints(errors: &str) -> String {
    Vec::from_iter(errors.lines().filter(|line| !line.starts_with(MADE))).join("\n")
}

/// A program under the shim, as the first of two peers, and all that it has done.
pub struct Run {
    pub process: Process,
    pub reports: Vec<(i64, Report)>,
    /// The real time that it may take between two calls.
    pub timeout: Duration,
    /// When it next has something to do.
    pub next: Option<i64>,
    now: i64,
    folder: Folder,
    _system: System,
}

impl Run {
    pub fn start(command: &[String], seed: u64) -> Run {
        let system = System::new().unwrap();
        let folder = system.folder(None).unwrap();
        let program = Program {
            path: PathBuf::from(&command[0]),
            arguments: command.iter().map(Into::into).collect(),
            environment: ENVIRONMENT.map(|(name, value)| (name.into(), value.into())).into(),
            folder: Path::new(PRIVATE).join("home"),
        };
        let machine = Machine { peers: &["ana", "ben"], peer: 0, private: folder.as_ref(), seed };
        let process = system.start(&program, &machine).unwrap();
        let (reports, timeout) = (Vec::new(), Duration::from_secs(600));
        Run { process, reports, timeout, next: Some(0), now: 0, folder, _system: system }
    }

    /// Runs a command to its end in one turn.
    pub fn of(command: &[String], seed: u64) -> Run {
        Run::start(command, seed).finish()
    }

    /// Gives it one turn, from where the last ended.
    pub fn until(&mut self, until: i64) {
        let from = std::mem::replace(&mut self.now, until);
        let turn = Turn { from, until, wall_origin: WALL_ORIGIN, timeout: self.timeout };
        if self.ending().is_none() {
            let reports = &mut self.reports;
            self.next = self.process.run(&turn, &mut |time, it| reports.push((time, it)));
        }
    }

    pub fn finish(mut self) -> Run {
        self.until(END);
        self
    }

    /// Runs it to its end in turns of a microsecond, the shortest that there are.
    pub fn finish_in_steps(mut self) -> Run {
        while let Some(next) = self.next.filter(|&next| next < END) {
            self.now = next;
            self.until(next + 1);
        }
        self
    }

    pub fn ending(&self) -> Option<&(i64, Report)> {
        let is_end =
            |it: &Report| matches!(it, Report::Exited(_) | Report::Killed(_) | Report::Failed(_));
        self.reports.iter().find(|(_, report)| is_end(report))
    }

    /// Why it could not go on.
    #[track_caller]
    pub fn failure(&self) -> &str {
        match self.ending() {
            Some((_, Report::Failed(why))) => why,
            other => panic!("it has not failed, but ends with {other:?}"),
        }
    }

    pub fn stream(&self, stream: usize) -> String {
        let parts = self.reports.iter().filter_map(|(_, report)| match report {
            Report::Output(its, bytes) if *its == stream => Some(&bytes[..]),
            _ => None,
        });
        String::from_utf8(Vec::from_iter(parts).concat()).unwrap()
    }

    /// What it has printed. It has to have succeeded.
    #[track_caller]
    pub fn output(&self) -> String {
        let (ending, output) = (self.ending(), self.stream(0));
        let (last, errors) = (output.lines().last().unwrap_or(""), complaints(&self.stream(1)));
        assert!(
            matches!(ending, Some((_, Report::Exited(0)))),
            "under the shim it ends with {ending:?}, after:\n{last}\n{errors}"
        );
        output
    }

    /// A line for each report, with its time.
    pub fn history(&self) -> String {
        let line = |(time, report): &(i64, Report)| match report {
            Report::Output(_, bytes) => format!("{time}: {}\n", bytes.escape_ascii()),
            _ => format!("{time}: {report:?}\n"),
        };
        self.reports.iter().map(line).collect()
    }

    /// The real path of its home folder.
    pub fn home(&self) -> PathBuf {
        self.folder.as_ref().join("home")
    }
}

/// Fails with each line at which two texts differ.
#[track_caller]
pub fn assert_same_lines([(first, ours), (second, theirs)]: [(&str, &str); 2]) {
    let pairs = ours.lines().zip(theirs.lines()).filter(|(ours, theirs)| ours != theirs);
    let shown =
        pairs.take(20).map(|(ours, theirs)| format!("{first:>9}: {ours}\n{second:>9}: {theirs}\n"));
    let differences = String::from_iter(shown);
    assert!(differences.is_empty(), "these lines differ:\n{differences}");
    assert_eq!(ours.lines().count(), theirs.lines().count(), "one has more lines");
}
