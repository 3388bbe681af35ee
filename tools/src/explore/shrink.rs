//! Shrinking: trying simpler scenarios, and keeping each that still fails the same way.

use rayon::prelude::*;
use serde::Serialize;
use waylay::kernel::Time;
use waylay::run::{Model, SCRIPT_DONE, Scenario};
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, Kind, Problem, Value};

use super::edits::{Edit, PASSES, fewer_steps};
use super::tree::{flattened, put, put_script, script, text};
use super::try_out;
use super::undone::{find_in, steps_done, undone_in};
use crate::attempt::{Attempt, Failure};
use crate::guard::{self, Guard};

/// The most edits that are tried.
const MAX_TRIES: usize = 20_000;

/// How many seeds are tried in looking for one that meets an expectation.
const CONTROLS: u64 = 32;

/// How large a scenario is.
#[derive(Serialize)]
pub struct Size {
    pub steps: usize,
    pub peers: usize,
    pub duration: Time,
}

impl Size {
    pub fn of<M: Model>(draft: &Draft, scenario: &Scenario<M>) -> Size {
        let (steps, settings) = (flattened(script(&draft.tree)).len(), &scenario.settings);
        Size { steps, peers: settings.roster().count(), duration: settings.duration }
    }
}

struct Shrinker<'a> {
    draft: Draft,
    files: &'a CachedFiles<'a>,
    guard: &'a Guard,
    seed: u64,
    failure: Failure,
    /// Whether the cause alone says too little, so that the message must read alike as well.
    reads_alike: bool,
    /// A seed on which an expectation holds. It must go on holding there, or else an empty script
    /// would "fail the same way" for want of anything happening.
    control: Option<u64>,
    /// Whether it has a step that is never done. If not, it may not gain one.
    has_undone: bool,
    tries: usize,
}

/// The simplest scenario found that fails on `seed` from `cause`. It is `None`
/// if `draft` does not. The result does not depend on the number of threads.
pub fn shrink<M: Model>(
    mut draft: Draft,
    (seed, cause): (u64, &str),
    files: &CachedFiles<'_>,
    guard: &Guard,
) -> Result<Option<Draft>, Problem> {
    let scenario = Scenario::<M>::load(&draft, files)?;
    let attempt = |seed| try_out(&draft, &scenario, seed, &mut (), guard);
    let first = attempt(seed);
    let Some(failure) = failure_in(&first, cause) else { return Ok(None) };
    let mut missed = first.outcome.iter().flat_map(|outcome| &outcome.verdicts);
    let is_expectation = missed.any(|it| Failure::new(&it.expectation, "").cause == failure.cause);
    let passes = |&other: &u64| attempt(other).failure.is_none();
    let others = Vec::from_iter((1..=CONTROLS).map(|more| seed.wrapping_add(more)));
    let control = is_expectation.then(|| others.into_par_iter().find_first(passes)).flatten();
    put(&mut draft.tree, "duration", text(scenario.settings.duration));
    put(&mut draft.tree, "seed", Kind::Int(seed.into()).into());
    let mut shrinker = Shrinker {
        draft,
        files,
        guard,
        seed,
        reads_alike: is_expectation || ["node.failed", SCRIPT_DONE].contains(&cause),
        has_undone: undone_in(&first).is_some(),
        control,
        failure,
        tries: 0,
    };
    shrinker.run::<M>();
    Ok(Some(shrinker.draft))
}

impl Shrinker<'_> {
    fn run<M: Model>(&mut self) {
        let flat = flattened(script(&self.draft.tree));
        self.try_script::<M>(flat);
        loop {
            let before = self.draft.tree.clone();
            for pass in PASSES {
                let mut next = 0;
                // The edits before one that worked were of no use just now, so it goes on from there.
                while let Some(worked) =
                    self.try_edits::<M>(pass(&self.draft.tree).get(next..).unwrap_or_default())
                {
                    next += worked;
                }
            }
            self.unroll::<M>();
            if self.draft.tree == before {
                return;
            }
        }
    }

    /// Puts each step at the time when it was done, so that it no longer needs what set it off.
    fn unroll<M: Model>(&mut self) {
        let steps = script(&self.draft.tree);
        let Ok(scenario) = Scenario::<M>::load(&self.draft, self.files) else { return };
        if steps.iter().all(|step| step.name() == "At") {
            return;
        }
        let done = steps_done(&self.draft, &scenario, self.seed, self.guard);
        // A step that repeats reads better as it is, unless a few of its turns are enough.
        let (before, failure, count) = (self.draft.clone(), self.failure.clone(), steps.len());
        if self.try_script::<M>(done) {
            while self.try_edits::<M>(&fewer_steps(&self.draft.tree)).is_some() {}
            if script(&self.draft.tree).len() > count.max(5) {
                (self.draft, self.failure) = (before, failure);
            }
        }
    }

    fn try_script<M: Model>(&mut self, steps: Vec<Value>) -> bool {
        self.try_edits::<M>(&[Box::new(move |tree| put_script(tree, steps.clone()))]).is_some()
    }

    /// Makes the first of `edits` after which it still fails, and returns its place.
    fn try_edits<M: Model>(&mut self, edits: &[Edit]) -> Option<usize> {
        let edits = &edits[..edits.len().min(MAX_TRIES - self.tries)];
        let batches = edits.chunks(rayon::current_num_threads());
        let found =
            batches.zip((0..).step_by(rayon::current_num_threads())).find_map(|(batch, first)| {
                let edited = |(at, edit)| Some((first + at, self.edited::<M>(edit)?));
                batch.par_iter().enumerate().find_map_first(edited)
            });
        self.tries += found.as_ref().map_or(edits.len(), |(at, _)| at + 1);
        let (at, kept) = found?;
        (self.draft, self.failure) = kept;
        Some(at)
    }

    /// The draft after `edit`, if it is another one, loads, and fails in the same way.
    fn edited<M: Model>(&self, edit: &Edit) -> Option<(Draft, Failure)> {
        let mut draft = self.draft.clone();
        edit(&mut draft.tree);
        if draft.tree == self.draft.tree {
            return None;
        }
        let name = format!("{} {:x}", self.failure.cause, guard::case(&draft.tree.to_string()));
        let failure = self.guard.once(&name, || self.failure_of::<M>(&draft));
        Some((draft, failure.ok()??))
    }

    /// How `draft` fails, if that is in the same way.
    fn failure_of<M: Model>(&self, draft: &Draft) -> Result<Option<Failure>, Problem> {
        let scenario = Scenario::<M>::load(draft, self.files)?;
        let attempt = |seed| try_out(draft, &scenario, seed, &mut (), self.guard);
        let own = attempt(self.seed);
        Ok(failure_in(&own, &self.failure.cause).filter(|Failure { detail, .. }| {
            (self.has_undone || undone_in(&own).is_none())
                && (!self.reads_alike || wording(detail).eq(wording(&self.failure.detail)))
                && self.control.is_none_or(|seed| attempt(seed).failure.is_none())
        }))
    }
}

/// How a run failed, if it was from `cause`. A step that was not done counts only if that is the cause.
pub fn failure_in(attempt: &Attempt, cause: &str) -> Option<Failure> {
    let failure = if cause == SCRIPT_DONE { attempt.failure.clone() } else { find_in(attempt) };
    failure.filter(|failure| failure.cause == cause)
}

/// A message, less its figures and the peer that it opens with.
fn wording(detail: &str) -> impl Iterator<Item = &str> {
    detail
        .split_whitespace()
        .filter(|word| !word.contains(|c: char| c.is_ascii_digit()) && !word.ends_with(':'))
}
