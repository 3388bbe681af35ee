//! `--program`: which program plays which peer.
//!
//! A model is loaded from a scenario alone, and no scenario or log may name a program. So what
//! the command line says is kept here, for as long as the command runs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use waylay::kernel::{Roster, Time};
use waylay::value::{Problem, Spanned, plain};

use super::Program;
use crate::arguments::timeout;

const DEFAULT_TIMEOUT: Time = Time::from_secs(10);

#[derive(clap::Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Peers in any language")]
pub struct Options {
    /// Run every peer, or just PEER, as this program, such as "python3 peer.py"
    #[arg(long, value_name = "[PEER=]COMMAND", value_parser = Part::parse)]
    program: Vec<Part>,
    /// How much real time a program may take over one reply [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = timeout, requires = "program")]
    program_timeout: Option<Time>,
}

/// One `--program`.
#[derive(Clone)]
struct Part {
    written: String,
    /// With none, it plays each peer that no other does.
    peer: Option<String>,
    executable: String,
    arguments: Vec<String>,
    /// It is started when a scenario first needs it, and only once even if that fails.
    started: Option<Result<Arc<Program>, String>>,
}

static OPTIONS: Mutex<Options> = Mutex::new(Options::NONE);

fn options() -> MutexGuard<'static, Options> {
    OPTIONS.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Options {
    const NONE: Options = Options { program: Vec::new(), program_timeout: None };

    /// Whether any program is named.
    pub fn is_empty(&self) -> bool {
        self.program.is_empty()
    }

    /// Does `job` with these programs at hand, and then ends their processes.
    pub fn during<T>(self, job: impl FnOnce() -> T) -> T {
        *options() = self;
        let result = job();
        *options() = Options::NONE;
        result
    }
}

/// The arguments that give another command the same programs.
pub fn arguments() -> Vec<String> {
    let options = options();
    let programs = options.program.iter().map(|part| ["--program".into(), part.written.clone()]);
    let timeout =
        options.program_timeout.map(|time| ["--program-timeout".into(), time.to_string()]);
    programs.chain(timeout).flatten().collect()
}

/// The files that the programs' commands name, such as a script.
pub fn files() -> Vec<PathBuf> {
    let options = options();
    let words =
        options.program.iter().flat_map(|part| part.arguments.iter().chain([&part.executable]));
    // A word may be `--flag=FILE`.
    let paths = words
        .flat_map(|word| word.split_once('=').map(|(_, path)| path).into_iter().chain([&**word]));
    paths.map(PathBuf::from).filter(|path| path.is_file()).collect()
}

/// The program of each peer.
pub fn cast(roster: &Roster) -> Result<Vec<Arc<Program>>, Problem> {
    let Options { program: parts, program_timeout } = &mut *options();
    for (place, part) in parts.iter().enumerate() {
        let peer = part.peer.as_deref();
        if let Some(Err(problem)) = peer.map(|peer| roster.find(&Spanned::<&str>::from(peer))) {
            return Err(part.problem(problem.to_line()));
        } else if parts[..place].iter().any(|earlier| earlier.peer == part.peer) {
            let whom = peer.unwrap_or("every peer");
            return Err(part.problem(format!("there is already a program for {whom}")));
        }
    }

    let program = |name: &str| {
        let place = |peer| parts.iter().position(|part| part.peer.as_deref() == peer);
        let place = place(Some(name)).or(place(None)).ok_or_else(|| {
            Problem::new(format!("no program plays {name:?}"))
                .hint(format!("add --program '{name}=COMMAND', or --program COMMAND for the rest"))
        })?;
        parts[place].start(name, program_timeout.unwrap_or(DEFAULT_TIMEOUT))
    };
    roster.names().iter().map(program).collect()
}

impl Part {
    fn parse(written: &str) -> Result<Part, String> {
        // An `=` further on belongs to the command: `python3 peer.py --rate=60`.
        let named = written.split_once('=').filter(|(peer, _)| !peer.contains([' ', '/', '\\']));
        let (peer, command) = named.map_or((None, written), |(peer, rest)| (Some(peer), rest));
        // On Windows a backslash is part of a path.
        let command = if cfg!(windows) { command.replace('\\', r"\\") } else { command.to_owned() };
        let mut words = shlex::split(&command).ok_or("a quote is not closed")?.into_iter();
        Ok(Part {
            written: written.to_owned(),
            peer: peer.map(str::to_owned),
            executable: words.next().ok_or("it names no program")?,
            arguments: words.collect(),
            started: None,
        })
    }

    fn start(&mut self, peer: &str, timeout: Time) -> Result<Arc<Program>, Problem> {
        let started = self.started.get_or_insert_with(|| {
            let program = Program::start(&self.executable, &self.arguments, timeout);
            program.map(Arc::new).map_err(|failure| failure.to_string())
        });
        started.clone().map_err(|reason| self.problem(format!("{peer}, before the run: {reason}")))
    }

    fn problem(&self, message: String) -> Problem {
        Problem::new(plain(&format!("--program {:?}: {message}", self.written)))
    }
}
