//! The flags of `--exec`, and what they stand for while a command runs.

use std::path::PathBuf;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use waylay::kernel::Time;
use waylay::value::Problem;
use waylay_exec::System;

use super::commands::Command;
use crate::Disk;
use crate::arguments::timeout;
use crate::cast::Part;

const DEFAULT_TIMEOUT: Time = Time::from_secs(10);

#[derive(clap::Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Unmodified programs")]
pub struct Options {
    /// Run this Linux program on virtual time as PEER, or as every other peer. {PEER} in it is
    /// that peer's address
    #[arg(long, value_name = "[PEER=]COMMAND", value_parser = Part::parse, conflicts_with = "program")]
    exec: Vec<Part>,
    /// Take commands from this file, with their folders and environments
    #[arg(long, value_name = "FILE", conflicts_with = "program")]
    exec_file: Option<PathBuf>,
    /// How much real time a program may compute for, with no system call [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    exec_timeout: Option<Time>,
    /// Run no program ahead of the others. It is slower, and gives the same bytes
    #[arg(long)]
    no_lookahead: bool,
}

/// The programs of the command that is running.
pub struct Session {
    pub commands: Vec<Command>,
    pub system: System,
    pub timeout: Duration,
    pub runs_ahead: bool,
    options: Options,
}

static SESSION: RwLock<Option<Arc<Session>>> = RwLock::new(None);

pub fn session() -> Option<Arc<Session>> {
    SESSION.read().expect("no thread panics while it holds this").clone()
}

fn set_session(session: Option<Session>) {
    *SESSION.write().expect("no thread panics while it holds this") = session.map(Arc::new);
}

impl Options {
    /// Whether none of these flags is given.
    pub fn is_empty(&self) -> bool {
        self.arguments().is_empty()
    }

    /// Does `job` with these programs at hand, and then removes their files.
    pub fn during<T>(self, job: impl FnOnce() -> T) -> Result<T, Problem> {
        let refusal = |error| Problem::new(format!("--exec cannot run here: {error}"));
        let here = std::env::current_dir().map_err(refusal)?;
        let mut commands =
            Vec::from_iter(self.exec.iter().map(|it| Command::plain(it.clone(), &here)));
        if let Some(path) = &self.exec_file {
            commands.extend(Command::read_all(&Disk::default(), path)?);
        }
        if commands.is_empty() {
            let flag = &self.arguments()[0];
            return Err(Problem::new(format!(
                "{flag} has no effect without --exec or --exec-file"
            )));
        }
        let timeout = self.exec_timeout.unwrap_or(DEFAULT_TIMEOUT).as_micros().unsigned_abs();
        set_session(Some(Session {
            commands,
            system: System::new().map_err(refusal)?,
            timeout: Duration::from_micros(timeout),
            runs_ahead: !self.no_lookahead,
            options: self,
        }));
        let result = job();
        set_session(None);
        Ok(result)
    }

    fn arguments(&self) -> Vec<String> {
        let commands = self.exec.iter().map(|part| ("--exec", part.written.clone()));
        let file =
            self.exec_file.iter().map(|path| ("--exec-file", crate::terminal::operand(path)));
        let timeout = self.exec_timeout.map(|time| ("--exec-timeout", time.to_string()));
        let pairs =
            commands.chain(file).chain(timeout).flat_map(|(flag, value)| [flag.into(), value]);
        pairs.chain(self.no_lookahead.then(|| "--no-lookahead".to_owned())).collect()
    }
}

/// The arguments that give another command the same programs.
pub fn arguments() -> Vec<String> {
    session().map(|session| session.options.arguments()).unwrap_or_default()
}

/// The file of commands, the files that those name, and those that homes are filled from.
pub fn files() -> Vec<PathBuf> {
    let Some(session) = session() else { return Vec::new() };
    let named = session.commands.iter().flat_map(|command| command.part.files(&command.folder));
    let homes = session.commands.iter().filter_map(|command| command.home.as_deref());
    named
        .chain(homes.flat_map(super::sources::files_in))
        .chain(session.options.exec_file.clone())
        .collect()
}
