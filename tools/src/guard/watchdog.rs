//! The thread that gives up on a run that hangs, and then ends the worker to be rid of it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{io, process, thread};

use waylay::kernel::Time;

use super::history::{Entry, HistoryWriter, RunId};
use super::supervisor::{HANDED_OVER, is_orphaned, worker_status};
use crate::failure::Failure;
use crate::terminal;

/// How often it wakes. Time is counted in these, so that a sleeping laptop loses none.
const INTERVAL: Time = Time::from_millis(25);

#[derive(Default)]
pub struct Watchdog(Mutex<Runs>);

#[derive(Default)]
struct Runs {
    /// By the order in which they began.
    running: BTreeMap<u64, Running>,
    begun: u64,
    /// From then on no run begins, and the worker ends when none is under way.
    has_given_up: bool,
}

struct Running {
    run: RunId,
    age: Time,
    timeout: Time,
    describe: Box<dyn Fn() -> String + Send>,
}

/// A run is watched until this is dropped.
pub struct Watched<'a>(&'a Watchdog, u64);

impl Watchdog {
    pub fn start(writer: HistoryWriter) -> io::Result<Arc<Watchdog>> {
        let watchdog = Arc::new(Watchdog::default());
        let shared = watchdog.clone();
        thread::Builder::new().spawn(move || shared.poll(&writer)).map(|_| watchdog)
    }

    pub fn watch(
        &self,
        run: RunId,
        timeout: Time,
        describe: Box<dyn Fn() -> String + Send>,
    ) -> Watched<'_> {
        let mut runs = self.runs();
        if runs.has_given_up {
            wait_for_exit(runs);
        }
        runs.begun += 1;
        let number = runs.begun;
        runs.running.insert(number, Running { run, age: Time::ZERO, timeout, describe });
        Watched(self, number)
    }

    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().expect("no thread panics while it holds this")
    }

    fn poll(&self, writer: &HistoryWriter) {
        while !is_orphaned() {
            thread::sleep(Duration::from_micros(INTERVAL.as_micros().unsigned_abs()));
            let mut runs = self.runs();
            let before = runs.running.len();
            runs.running.retain(|_, run| run.age_by_an_interval(writer));
            runs.has_given_up |= runs.running.len() < before;
            if runs.has_given_up && runs.running.is_empty() {
                end(HANDED_OVER);
            }
        }
        end(2);
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        let mut runs = self.0.runs();
        // One that was only slow has been failed all the same.
        if runs.running.remove(&self.1).is_none() {
            wait_for_exit(runs);
        }
    }
}

impl Running {
    /// Returns false if it is given up.
    fn age_by_an_interval(&mut self, writer: &HistoryWriter) -> bool {
        self.age += INTERVAL;
        let Running { run, age, timeout, .. } = *self;
        let tell = |news: &str| {
            terminal::say(format_args!("seed {} {news}: {}", run.seed, (self.describe)()));
        };
        let long = (timeout / 6).max(Time::from_secs(1));
        if age > timeout {
            tell(&format!("hangs, and is given up after {timeout}"));
            let failure = Failure::new(Failure::HUNG, &format!("it was given up after {timeout}"));
            if let Err(error) = writer.write(&Entry::Fatal(run, failure)) {
                terminal::say(crate::disk::cannot_write(&std::env::temp_dir(), error));
                end(2);
            }
        } else if age >= long && age - INTERVAL < long {
            tell(&format!(
                "has taken {age} so far, and will be given up at the --timeout of {timeout}"
            ));
        }
        age <= timeout
    }
}

fn wait_for_exit(runs: MutexGuard<'_, Runs>) -> ! {
    drop(runs);
    loop {
        thread::park();
    }
}

fn end(status: u8) -> ! {
    terminal::clear_progress();
    process::exit(worker_status(status).into())
}
