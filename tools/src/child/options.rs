//! `--program`: which program plays which peer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use waylay::kernel::{Failure, Roster, Time};
use waylay::value::Problem;

use super::Program;
use crate::arguments::timeout;
use crate::cast::{Part, cast};

const FLAG: &str = "--program";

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
    #[arg(conflicts_with_all = ["exec", "exec_file"])]
    program_timeout: Option<Time>,
    /// By its place among those. Each is started when a scenario first needs it, and only once even
    /// if that fails.
    #[arg(skip)]
    started: BTreeMap<usize, Result<Arc<Program>, Failure>>,
}

static OPTIONS: Mutex<Options> = Mutex::new(Options::NONE);

fn options() -> MutexGuard<'static, Options> {
    OPTIONS.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Options {
    const NONE: Options =
        Options { program: Vec::new(), program_timeout: None, started: BTreeMap::new() };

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
    options().program.iter().flat_map(|part| part.files(Path::new(""))).collect()
}

/// The program of each peer.
pub fn programs(roster: &Roster) -> Result<Vec<Arc<Program>>, Problem> {
    let Options { program: parts, program_timeout, started } = &mut *options();
    let places = cast(&Vec::from_iter(&*parts), roster, FLAG)?;
    let program = |(peer, place): (&str, Result<usize, Problem>)| {
        let (place, timeout) = (place?, program_timeout.unwrap_or(DEFAULT_TIMEOUT));
        let part = &parts[place];
        let start = || Program::start(&part.words[0], &part.words[1..], timeout).map(Arc::new);
        let program = started.entry(place).or_insert_with(start).clone();
        program
            .map_err(|reason| part.problem(FLAG, format_args!("{peer}, before the run: {reason}")))
    };
    roster.names().iter().zip(places).map(program).collect()
}
