//! Shrinking: trying simpler scenarios, and keeping each that still fails the same way.

use rayon::prelude::*;
use serde::Serialize;
use waylay::kernel::Time;
use waylay::run::SCRIPT_DONE;
use waylay::scenario::Draft;
use waylay::value::{Kind, Problem, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::edits::{Edit, PASSES, fewer_steps};
use super::tree::{flattened, put, put_script, script, text};
use super::undone::{finding_in, steps_done, undone_in};
use crate::failure::{Failure, RunResult};
use crate::model::AnyScenario;
use crate::simulator::Simulator;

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
    pub fn of(draft: &Draft, scenario: &dyn AnyScenario) -> Size {
        let (steps, settings) = (flattened(script(&draft.tree)).len(), scenario.settings());
        Size { steps, peers: settings.roster().count(), duration: settings.duration }
    }
}

struct Shrinker<'a> {
    draft: Draft,
    sim: &'a Simulator<'a>,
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
pub fn shrink(
    mut draft: Draft,
    (seed, cause): (u64, &str),
    sim: &Simulator<'_>,
) -> Result<Option<Draft>, Problem> {
    let first = sim.run(&draft, seed, &mut ())?;
    let Some(failure) = failure_in(&first, cause) else { return Ok(None) };
    let mut missed = first.outcome.iter().flat_map(|outcome| &outcome.verdicts);
    let is_expectation = missed.any(|it| Failure::new(&it.expectation, "").cause == failure.cause);
    let is_control = |&other: &u64| passes(&draft, other, sim);
    let others = Vec::from_iter((1..=CONTROLS).map(|more| seed.wrapping_add(more)));
    let control = is_expectation.then(|| others.into_par_iter().find_first(is_control)).flatten();
    let duration = sim.load(&draft)?.settings().duration;
    put(&mut draft.tree, "duration", text(duration));
    put(&mut draft.tree, "seed", Kind::Int(seed.into()).into());
    let mut shrinker = Shrinker {
        draft,
        sim,
        seed,
        reads_alike: is_expectation || ["node.failed", SCRIPT_DONE].contains(&cause),
        has_undone: undone_in(&first).is_some(),
        control,
        failure,
        tries: 0,
    };
    shrinker.run();
    Ok(Some(shrinker.draft))
}

impl Shrinker<'_> {
    fn run(&mut self) {
        let flat = flattened(script(&self.draft.tree));
        self.try_script(flat);
        loop {
            let before = self.draft.tree.clone();
            for pass in PASSES {
                let mut next = 0;
                // The edits before one that worked were of no use just now, so it goes on from there.
                while let Some(worked) =
                    self.try_edits(pass(&self.draft.tree).get(next..).unwrap_or_default())
                {
                    next += worked;
                }
            }
            self.unroll();
            if self.draft.tree == before {
                return;
            }
        }
    }

    /// Puts each step at the time when it was done, so that it no longer needs what set it off.
    fn unroll(&mut self) {
        let steps = script(&self.draft.tree);
        if steps.iter().all(|step| step.name() == "At") {
            return;
        }
        let Ok(done) = steps_done(&self.draft, self.seed, self.sim) else { return };
        // A step that repeats reads better as it is, unless a few of its turns are enough.
        let (before, failure, count) = (self.draft.clone(), self.failure.clone(), steps.len());
        if self.try_script(done) {
            while self.try_edits(&fewer_steps(&self.draft.tree)).is_some() {}
            if script(&self.draft.tree).len() > count.max(5) {
                (self.draft, self.failure) = (before, failure);
            }
        }
    }

    fn try_script(&mut self, steps: Vec<Value>) -> bool {
        self.try_edits(&[Box::new(move |tree| put_script(tree, steps.clone()))]).is_some()
    }

    /// Makes the first of `edits` after which it still fails, and returns its place.
    fn try_edits(&mut self, edits: &[Edit]) -> Option<usize> {
        let edits = &edits[..edits.len().min(MAX_TRIES - self.tries)];
        let batches = edits.chunks(rayon::current_num_threads());
        let found =
            batches.zip((0..).step_by(rayon::current_num_threads())).find_map(|(batch, first)| {
                let edited = |(at, edit)| Some((first + at, self.edited(edit)?));
                batch.par_iter().enumerate().find_map_first(edited)
            });
        self.tries += found.as_ref().map_or(edits.len(), |(at, _)| at + 1);
        let (at, kept) = found?;
        (self.draft, self.failure) = kept;
        Some(at)
    }

    /// The draft after `edit`, if it is another one, loads, and fails in the same way.
    fn edited(&self, edit: &Edit) -> Option<(Draft, Failure)> {
        let mut draft = self.draft.clone();
        edit(&mut draft.tree);
        if draft.tree == self.draft.tree {
            return None;
        }
        let name =
            format!("{} {:x}", self.failure.cause, xxh3_64(draft.tree.to_string().as_bytes()));
        let failure = self.sim.guard.once(&name, || self.failure_of(&draft));
        Some((draft, failure.ok()??))
    }

    /// How `draft` fails, if that is in the same way.
    fn failure_of(&self, draft: &Draft) -> Result<Option<Failure>, Problem> {
        let own = self.sim.run(draft, self.seed, &mut ())?;
        Ok(failure_in(&own, &self.failure.cause).filter(|Failure { detail, .. }| {
            (self.has_undone || undone_in(&own).is_none())
                && (!self.reads_alike || wording(detail).eq(wording(&self.failure.detail)))
                && self.control.is_none_or(|seed| passes(draft, seed, self.sim))
        }))
    }
}

fn passes(draft: &Draft, seed: u64, sim: &Simulator<'_>) -> bool {
    sim.run(draft, seed, &mut ()).is_ok_and(|result| result.failure.is_none())
}

/// How a run failed, if it was from `cause`. A step that was not done counts only if that is the cause.
pub fn failure_in(result: &RunResult, cause: &str) -> Option<Failure> {
    let failure = if cause == SCRIPT_DONE { result.failure.clone() } else { finding_in(result) };
    failure.filter(|failure| failure.cause == cause)
}

/// A message, less its figures and the peer that it opens with.
fn wording(detail: &str) -> impl Iterator<Item = &str> {
    detail
        .split_whitespace()
        .filter(|word| !word.contains(|c: char| c.is_ascii_digit()) && !word.ends_with(':'))
}
