//! A process together with those that it starts, which all end when Waylay says so, or ends.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::thread::JoinHandle;

use process_wrap::std::ChildWrapper;

use crate::{job, stderr};

pub struct Family {
    head: Box<dyn ChildWrapper>,
    guard: Option<Child>,
    errors: Option<JoinHandle<Option<String>>>,
    /// Once it is killed: why it ended, by its standard error.
    pub reason: Option<String>,
}

impl Family {
    /// Starts `command` with pipes for its input and output. Its standard error is passed on.
    pub fn start(mut command: Command) -> io::Result<(Family, ChildStdin, ChildStdout)> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut head = job::start(command)?;
        let (input, output) =
            head.stdin().take().zip(head.stdout().take()).expect("both are piped");
        let mut family = Family { head, guard: None, errors: None, reason: None };
        family.errors = family.head.stderr().take().map(stderr::forward).transpose()?;
        match guard(family.head.id()) {
            Ok(guard) => family.guard = guard,
            // Some systems let nothing join the group of a process that has already exited.
            Err(_) if family.status().is_some() => {}
            Err(error) => return Err(io::Error::other(format!("/bin/sh: {error}"))),
        }
        Ok((family, input, output))
    }

    /// How the first process ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.head.inner_mut().try_wait().ok().flatten()
    }

    /// The id of the first process, while it runs.
    pub fn id(&mut self) -> Option<u32> {
        self.status().is_none().then(|| self.head.id())
    }

    /// Ends every process, and waits until that is done.
    pub fn kill(&mut self) {
        // Each of these fails only if the process is gone already.
        let _ = self.head.start_kill();
        let _ = self.guard.take().map(|mut guard| guard.wait());
        let _ = self.head.wait();
        self.reason = self.errors.take().and_then(stderr::finish).or(self.reason.take());
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Starts a shell in the process group of `head`, which kills that group when its own input
/// closes. Waiting for it closes that, and so does any end of Waylay, even by a signal that
/// cannot be caught.
#[cfg(unix)]
fn guard(head: u32) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;

    Command::new("/bin/sh")
        .args(["-c", "trap '' HUP INT TERM TSTP TTIN TTOU; read -r line; kill -s KILL 0"])
        .process_group(head.cast_signed())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(Some)
}

/// On Windows the job object does all that.
#[cfg(not(unix))]
fn guard(_: u32) -> io::Result<Option<Child>> {
    Ok(None)
}
