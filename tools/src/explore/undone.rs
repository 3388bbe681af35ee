//! Steps that a run never does. Where `explore`'s own faults or its shrinking are to blame they are
//! no find, and the file that it writes is rid of them, so that it fails in one way only.

use waylay::checks::Violation;
use waylay::log::{LoggedEvent, Outcome, Record, SCRIPT_EVENT, Sink};
use waylay::run::{NAMES_DECLARED, SCRIPT_DONE};
use waylay::scenario::Draft;
use waylay::value::{Problem, Span, Value};

use super::tree::{at, children, flattened, put_script, script};
use crate::failure::{Failure, RunResult};
use crate::simulator::Simulator;

/// The longest script that is made of the steps that a run took.
const MAX_UNROLLED: usize = 10_000;

/// Hands each event to a function.
pub struct Events<F>(pub F);

impl<F: FnMut(&LoggedEvent)> Sink for Events<F> {
    fn record(&mut self, record: &Record) {
        if let Record::Event(event) = record {
            self.0(event);
        }
    }

    fn wants_everything(&self) -> bool {
        false
    }
}

/// How a run failed, leaving aside any step that was not done, or name that was never used.
pub fn finding_in(result: &RunResult) -> Option<Failure> {
    match &result.outcome {
        Some(outcome) => Failure::all_of(outcome)
            .find(|failure| ![SCRIPT_DONE, NAMES_DECLARED].contains(&&*failure.cause)),
        None => result.failure.clone(),
    }
}

/// What a run says of the steps with a time that it never did.
pub fn undone_in(result: &RunResult) -> Option<&Violation> {
    let Outcome { violations, .. } = result.outcome.as_ref()?;
    violations.iter().find(|violation| violation.invariant == SCRIPT_DONE)
}

/// Each step that is done on `seed`, recorded inputs included, at the time when it is done.
pub fn steps_done(draft: &Draft, seed: u64, sim: &Simulator<'_>) -> Result<Vec<Value>, Problem> {
    let mut done = Vec::new();
    let mut events = Events(|event: &LoggedEvent| {
        if event.name() == SCRIPT_EVENT && done.len() < MAX_UNROLLED {
            let what = Value::parse(&event.text, Span::NOWHERE).ok();
            let action = what.and_then(|mut what| what.take_field("action"));
            done.extend(action.map(|action| at(event.time, action)));
        }
    });
    sim.run(draft, seed, &mut events)?;
    Ok(done)
}

/// `draft` less the steps that are not done on `seed`, as far as it still fails from `cause`.
pub fn without_undone(mut draft: Draft, (seed, cause): (u64, &str), sim: &Simulator<'_>) -> Draft {
    // If it fails from that cause: the lines that name its undone steps.
    let undone = |draft: &Draft| {
        let result = sim.run(draft, seed, &mut ()).ok()?;
        finding_in(&result).filter(|failure| failure.cause == cause)?;
        let lines =
            undone_in(&result).into_iter().flat_map(|it| it.details.iter().chain([&it.message]));
        Some(Vec::from_iter(lines.cloned()))
    };
    let mut lines = undone(&draft).unwrap_or_default();
    while !lines.is_empty() {
        let steps = flattened(script(&draft.tree));
        let is_named = |&at: &usize| {
            let mut action = &steps[at];
            while ["At", "Every", "After"].contains(&action.name()) {
                action = children(action)[1];
            }
            lines.iter().any(|line| line.starts_with(&format!("{action} ")))
        };
        // Several steps may read alike, and only some of them be undone.
        let without = |at: usize| {
            let mut shorter = draft.clone();
            put_script(&mut shorter.tree, [&steps[..at], &steps[at + 1..]].concat());
            Some((undone(&shorter).filter(|left| *left != lines)?, shorter))
        };
        let without_inputs = || {
            let mut unrolled = draft.clone();
            unrolled.tree.take_field("inputs")?;
            put_script(&mut unrolled.tree, steps_done(&draft, seed, sim).ok()?);
            Some((undone(&unrolled)?, unrolled))
        };
        match (0..steps.len()).rev().filter(is_named).find_map(without).or_else(without_inputs) {
            Some(next) => (lines, draft) = next,
            None => break,
        }
    }
    draft
}
