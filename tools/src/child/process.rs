//! A process that answers each line with a line, and is ended if it takes too long.
//!
//! An exchange is one blocking write and one blocking read. It reads no clock and sets no timer:
//! a watchdog thread notices when the count of exchanges stands still.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use waylay::kernel::Time;

use super::affinity;
use super::family::Family;

/// The longest line that a process may print.
const MAX_LINE: usize = 1 << 20;

/// The time between the watchdog's looks.
const PATROL: Duration = Duration::from_millis(50);

/// How long a process has to exit by itself, once one of its pipes has closed.
const GRACE: Duration = Duration::from_millis(500);

/// Why there is no answer. Each reads as "the program ...".
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("ended ({0}){1}")]
    Ended(ExitStatus, String),
    #[error("closed its standard input or output")]
    Closed,
    #[error("printed no whole line for {0}")]
    Silent(Time),
    #[error("printed a line of more than {} MiB", MAX_LINE >> 20)]
    Endless,
}

impl Trouble {
    /// What might mend it, to end a sentence with.
    pub fn hint(&self) -> &'static str {
        match self {
            Trouble::Silent(_) => "; flush after each reply, or raise --program-timeout",
            _ => "",
        }
    }
}

pub struct Process {
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    timeout: Time,
    processor: Option<usize>,
    watched: Arc<Watched>,
    /// The watchdog stops when this is dropped.
    _leash: Sender<()>,
}

struct Watched {
    family: Mutex<Family>,
    /// Goes up before and after each exchange, so it is odd during one.
    progress: AtomicU64,
    has_timed_out: AtomicBool,
}

impl Process {
    pub fn start(command: Command, timeout: Time) -> io::Result<Process> {
        affinity::unpin();
        let (family, input, output) = Family::start(command)?;
        let watched = Arc::new(Watched {
            family: Mutex::new(family),
            progress: AtomicU64::new(0),
            has_timed_out: AtomicBool::new(false),
        });
        let (leash, held) = mpsc::channel();
        let shared = watched.clone();
        thread::Builder::new().spawn(move || shared.patrol(&held, timeout))?;
        let output = BufReader::with_capacity(64 << 10, output);
        Ok(Process { input: Some(input), output, timeout, processor: None, watched, _leash: leash })
    }

    /// Brings the process to this thread's processor, until [`affinity::unpin`].
    pub fn bring_near(&mut self) {
        let processor = affinity::pin();
        if self.processor.replace(processor) != Some(processor)
            && let Some(id) = self.watched.family().id()
        {
            affinity::move_process(id, processor);
        }
    }

    /// Writes `request`, which is a whole line, and puts the next line of output in `reply`.
    pub fn exchange(&mut self, request: &[u8], reply: &mut Vec<u8>) -> Result<(), Trouble> {
        reply.clear();
        self.watched.progress.fetch_add(1, Relaxed);
        // If the write fails, what the process printed first, or else how it ended, says why.
        let _ = self.input.as_mut().map(|input| input.write_all(request));
        let _ = (&mut self.output).take(MAX_LINE as u64 + 1).read_until(b'\n', reply);
        self.watched.progress.fetch_add(1, Relaxed);

        if reply.ends_with(b"\n") {
            Ok(())
        } else if reply.len() > MAX_LINE {
            Err(Trouble::Endless)
        } else if self.watched.has_timed_out.load(Relaxed) {
            Err(Trouble::Silent(self.timeout))
        } else {
            let status = self.await_exit().ok_or(Trouble::Closed)?;
            let mut family = self.watched.family();
            family.kill();
            Err(Trouble::Ended(status, family.reason.iter().map(|it| format!(": {it}")).collect()))
        }
    }

    /// Closes the process's input, which tells it to exit.
    pub fn dismiss(&mut self) {
        self.input = None;
    }

    /// Ends the process at once. Dropping it dismisses it, and gives it a moment to exit.
    pub fn kill(self) {
        self.watched.family().kill();
    }

    fn await_exit(&self) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            let status = self.watched.family().status();
            if status.is_some() || start.elapsed() > GRACE {
                return status;
            }
            thread::sleep(Duration::from_micros(100) + start.elapsed() / 8);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.dismiss();
        self.await_exit();
        self.watched.family().kill();
    }
}

impl Watched {
    fn family(&self) -> MutexGuard<'_, Family> {
        self.family.lock().expect("no thread panics while it holds this")
    }

    /// Killing the family closes its pipes, which ends the exchange that waits on them. Looks are
    /// counted, not timed, so that a laptop's sleep is not taken for a hang.
    fn patrol(&self, leash: &Receiver<()>, timeout: Time) {
        let timeout = Duration::from_micros(timeout.as_micros().unsigned_abs());
        let (mut seen, mut stuck) = (0, Duration::ZERO);
        while leash.recv_timeout(PATROL) == Err(RecvTimeoutError::Timeout) {
            let progress = self.progress.load(Relaxed);
            stuck =
                if progress == seen && progress % 2 == 1 { stuck + PATROL } else { Duration::ZERO };
            seen = progress;

            let mut family = self.family();
            let has_ended = family.status().is_some();
            // A process that has ended may have left a helper that holds the pipes open.
            if has_ended || stuck >= timeout {
                self.has_timed_out.store(!has_ended, Relaxed);
                return family.kill();
            }
        }
    }
}
