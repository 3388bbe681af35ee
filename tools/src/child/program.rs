//! A program that plays peers: how to start it, what it declares, and its idle processes.

use std::ffi::OsString;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use waylay::checks::Vocabulary;
use waylay::kernel::{Failure, Time};
use waylay::value::{Problem, Value};

use super::manifest::{Action, Manifest};
use super::process::Process;
use super::protocol::{Call, Lines, Request, VERSION};

/// A program that has answered `hello`. Any number of scenarios and threads can share it, and
/// its processes end when it is dropped.
pub struct Program {
    launcher: Launcher,
    pub(super) manifest: Manifest,
    /// Processes that wait for a `start`.
    idle: Mutex<Vec<Process>>,
}

struct Launcher {
    executable: OsString,
    arguments: Vec<OsString>,
    timeout: Time,
}

impl Program {
    /// Starts `executable`, with no shell, and asks what it is. Each of its replies may take up
    /// to `timeout` of real time.
    pub fn start(
        executable: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        timeout: Time,
    ) -> Result<Program, Failure> {
        let arguments = arguments.into_iter().map(Into::into).collect();
        let executable = executable.into();
        // `Command` tries only `.exe` there, and `npx` and its like are `.cmd` files.
        #[cfg(windows)]
        let executable = which::which(&executable).map_or(executable, OsString::from);
        let launcher = Launcher { executable, arguments, timeout };
        let (process, manifest) = launcher.launch()?;
        Ok(Program { launcher, manifest, idle: Mutex::new(vec![process]) })
    }

    /// Declares its events, metrics and lanes.
    pub fn declare(&self, vocabulary: &mut Vocabulary) {
        self.manifest.declare(vocabulary);
    }

    /// Reads one of its actions from a script.
    pub fn action(&self, written: &Value) -> Result<Action, Problem> {
        self.manifest.read_action(written)
    }

    /// A process that waits for a `start`.
    pub(super) fn take(&self) -> Result<Process, Failure> {
        if let Some(process) = self.idle().pop() {
            return Ok(process);
        }
        let (process, manifest) = self.launcher.launch()?;
        if manifest != self.manifest {
            return Err(HELLO.blame("gave another answer than it did at first", ""));
        }
        Ok(process)
    }

    /// Takes back a process whose peer has stopped.
    pub(super) fn retire(&self, process: Process) {
        if self.manifest.reusable {
            self.idle().push(process);
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.idle.lock().expect("no thread panics while it holds this")
    }
}

impl Drop for Program {
    /// They all exit side by side.
    fn drop(&mut self) {
        self.idle().iter_mut().for_each(Process::dismiss);
    }
}

const HELLO: Call<'static> = Call::Hello { protocol: VERSION };

impl Launcher {
    fn launch(&self) -> Result<(Process, Manifest), Failure> {
        let mut command = Command::new(&self.executable);
        command.args(&self.arguments);
        let mut process = Process::start(command, self.timeout).map_err(|error| {
            Failure::new(format_args!("the program cannot be started: {error}"))
        })?;
        match greet(&mut process) {
            Ok(manifest) => Ok((process, manifest)),
            Err(failure) => {
                process.kill();
                Err(failure)
            }
        }
    }
}

fn greet(process: &mut Process) -> Result<Manifest, Failure> {
    let request = Request { id: 0, call: HELLO, clocks: None };
    let manifest: Manifest = Lines::default().ask(process, &request)?;
    manifest.check().map_err(|reason| HELLO.blame("declared what cannot be: ", reason))?;
    Ok(manifest)
}
