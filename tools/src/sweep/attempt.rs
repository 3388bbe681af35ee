//! One run that may fail in any way, panics included, and the cause that it is filed under.

use std::cell::RefCell;
use std::sync::Once;

use serde::{Deserialize, Serialize};
use waylay::log::{Outcome, Sink};
use waylay::run::{Model, Scenario};
use waylay::value::plain;

use crate::testing::catching;

/// The most characters of a message that are kept.
const MAX_DETAIL: usize = 500;

/// Why a run failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// What runs that fail alike have in common: an invariant, an expectation, or a panic's place.
    pub cause: String,
    /// What was seen in this run.
    pub detail: String,
}

impl Failure {
    pub fn new(cause: &str, detail: &str) -> Failure {
        Failure {
            cause: plain(cause).into_owned(),
            detail: plain(detail).chars().take(MAX_DETAIL).collect(),
        }
    }

    /// The first invariant that was broken, or else the first expectation that did not hold.
    fn of(outcome: &Outcome) -> Option<Failure> {
        if let Some(broken) = outcome.violations.first() {
            let detail = format!("at {}: {}", broken.time, broken.message);
            return Some(Failure::new(&broken.invariant, &detail));
        }
        let unmet = outcome.verdicts.iter().find(|verdict| !verdict.held)?;
        Some(Failure::new(&unmet.expectation, &unmet.found))
    }
}

thread_local! {
    /// While this thread is in a run: where it has panicked, if it has.
    static PANIC_PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `scenario` on `seed`. A run that panics has no outcome, and prints nothing.
pub fn attempt<M: Model>(
    scenario: &Scenario<M>,
    seed: u64,
    sink: &mut dyn Sink,
) -> (Option<Outcome>, Option<Failure>) {
    static HOOK: Once = Once::new();
    HOOK.call_once(note_panics_in_runs);

    PANIC_PLACE.set(Some(String::new()));
    let result = catching(|| scenario.run(seed, sink));
    let place = PANIC_PLACE.take().unwrap_or_default();
    match result {
        Ok(outcome) => {
            let failure = Failure::of(&outcome);
            (Some(outcome), failure)
        }
        Err(message) => (None, Some(Failure::new(&format!("panic{place}"), &message))),
    }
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
