//! Shrinking: trying simpler scenarios, and keeping each that still fails the same way.

use rayon::prelude::*;
use serde::Serialize;
use waylay::kernel::Time;
use waylay::log::{LoggedEvent, SCRIPT_EVENT};
use waylay::run::{Model, Scenario};
use waylay::scenario::Draft;
use waylay::value::{CachedFiles, Kind, Problem, Span, Value};

use super::edits::{Edit, PASSES, fewer_steps};
use super::tree::{at, flattened, put, put_script, script, text};
use super::try_out;
use super::variation::Events;
use crate::attempt::{Attempt, Failure};
use crate::guard::{self, Guard};

/// The most edits that are tried.
const MAX_TRIES: usize = 20_000;

/// The longest script that is made of the steps that a run took.
const MAX_UNROLLED: usize = 10_000;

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
    tries: usize,
}

/// The simplest scenario found that fails on `seed` as `draft` does, and how it fails. It is `None`
/// if `draft` does not fail. The result does not depend on the number of threads.
pub fn shrink<M: Model>(
    mut draft: Draft,
    seed: u64,
    files: &CachedFiles<'_>,
    guard: &Guard,
) -> Result<Option<(Draft, Failure)>, Problem> {
    let scenario = Scenario::<M>::load(&draft, files)?;
    let attempt = |seed| try_out(&draft, &scenario, seed, &mut (), guard);
    let Attempt { outcome, failure: Some(failure) } = attempt(seed) else { return Ok(None) };
    let is_expectation = outcome.is_some_and(|outcome| outcome.violations.is_empty());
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
        reads_alike: is_expectation || failure.cause == "node.failed",
        control,
        failure,
        tries: 0,
    };
    shrinker.run::<M>();
    Ok(Some((shrinker.draft, shrinker.failure)))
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
        let mut done = Vec::new();
        let mut events = Events(|event: &LoggedEvent| {
            if event.name() == SCRIPT_EVENT && done.len() < MAX_UNROLLED {
                let action = Value::parse(&event.text, Span::NOWHERE)
                    .ok()
                    .and_then(|mut it| it.take_field("action"));
                done.extend(action.map(|action| at(event.time, action)));
            }
        });
        try_out(&self.draft, &scenario, self.seed, &mut events, self.guard);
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
        let failure = |seed| try_out(draft, &scenario, seed, &mut (), self.guard).failure;
        Ok(failure(self.seed).filter(|Failure { cause, detail }| {
            *cause == self.failure.cause
                && (!self.reads_alike || wording(detail).eq(wording(&self.failure.detail)))
                && self.control.is_none_or(|seed| failure(seed).is_none())
        }))
    }
}

/// A message, less its figures and the peer that it opens with.
fn wording(detail: &str) -> impl Iterator<Item = &str> {
    detail
        .split_whitespace()
        .filter(|word| !word.contains(|c: char| c.is_ascii_digit()) && !word.ends_with(':'))
}
