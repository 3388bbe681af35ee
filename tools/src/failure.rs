//! Why a run failed, and catching the panics that are one such reason.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use serde::{Deserialize, Serialize};
use waylay::checks::panic_message;
use waylay::log::Outcome;
use waylay::value::plain;

/// The most characters of a message that are kept.
const MAX_DETAIL: usize = 500;

/// How the last line of a command that a panic has ended begins.
pub const PANICKED: &str = "FAILED  panic: ";

/// How a run came out.
pub struct RunResult {
    /// `None` if it never ended.
    pub outcome: Option<Outcome>,
    pub failure: Option<Failure>,
}

/// Why a run failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// What runs that fail alike have in common: an invariant, an expectation, or a panic's place.
    pub cause: String,
    /// What was seen in this run.
    pub detail: String,
}

impl Failure {
    /// The cause of a run that took too long.
    pub const HUNG: &str = "hung";
    /// The cause of a run that aborted, overflowed its stack or exited.
    pub const KILLED: &str = "killed the process";

    pub fn new(cause: &str, detail: &str) -> Failure {
        Failure {
            cause: plain(cause).into_owned(),
            detail: plain(detail).chars().take(MAX_DETAIL).collect(),
        }
    }

    /// Whether the run cannot be made without losing the process.
    pub fn is_fatal(&self) -> bool {
        [Failure::HUNG, Failure::KILLED].contains(&&*self.cause)
    }

    /// Each invariant that was broken, and then each expectation that did not hold.
    pub fn all_of(outcome: &Outcome) -> impl Iterator<Item = Failure> {
        let broken = outcome.violations.iter().map(|broken| {
            Failure::new(&broken.invariant, &format!("at {}: {}", broken.time, broken.message))
        });
        let unmet = outcome.verdicts.iter().filter(|verdict| !verdict.held);
        broken.chain(unmet.map(|unmet| Failure::new(&unmet.expectation, &unmet.found)))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.cause, self.detail)
    }
}

impl From<Outcome> for RunResult {
    fn from(outcome: Outcome) -> RunResult {
        let failure = Failure::all_of(&outcome).next();
        RunResult { failure, outcome: Some(outcome) }
    }
}

impl From<Failure> for RunResult {
    fn from(failure: Failure) -> RunResult {
        RunResult { outcome: None, failure: Some(failure) }
    }
}

thread_local! {
    /// While this thread is in a run: where it has panicked, if it has.
    static PANIC_PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// What `job` returns, or where and why it panics, which is not printed.
pub fn catch_panic_quietly<T>(job: impl FnOnce() -> T) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(note_panics_in_runs);

    PANIC_PLACE.set(Some(String::new()));
    let result = catch_panic(job);
    let place = PANIC_PLACE.take().unwrap_or_default();
    result.map_err(|message| Failure::new(&format!("panic{place}"), &message))
}

fn note_panics_in_runs() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let is_in_run = PANIC_PLACE.with_borrow(Option::is_some);
        match panic.location().filter(|_| is_in_run && cfg!(panic = "unwind")) {
            Some(at) => PANIC_PLACE.set(Some(format!(" at {}:{}", at.file(), at.line()))),
            None => usual(panic),
        }
    }));
}

/// What `job` returns, or the message that it panics with, which is printed as usual too.
pub fn catch_panic<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| panic_message(&*panic).to_owned())
}
