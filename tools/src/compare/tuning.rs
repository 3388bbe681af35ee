//! Finding the best settings on the first half of the motion.
//!
//! Each search space is searched by itself. The finalists of all are then compared on fresh lucks.

use std::ops::Range;

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::Strategy;

use super::case::Case;
use super::evaluation::Evaluation;
use super::params::{Params, tidy};
use super::spaces::{Space, named};
use super::{Benchmark, Limits};
use crate::search::{Score, Search, Tried};

/// Tuning keeps this far inside the delay allowed, since a receiver's clock settles a little
/// differently each time.
const GUARD: Time = Time::from_millis(2);

/// The search favours settings whose losses happened to fall while nothing moved. So the last
/// third of it goes on from this many of the best, with these other lucks.
const FINAL: (usize, Range<u32>) = (8, 1..6);

/// Even that is not enough: this many of the best, and the start, then go to a run-off.
const FINALISTS: usize = 2;

/// The rounds of that run-off: how many times the leader's error a space may have and still take
/// part, and the lucks. The less that has been seen, the more of a lead can be luck.
const ROUNDS: [(f64, Range<u32>); 3] = [(2.5, 100..108), (1.5, 108..116), (1.25, 116..124)];

/// The settings that tuning ended with.
pub(super) struct Tuned {
    pub name: &'static str,
    pub strategy: Strategy,
    /// The mean of the two links, in frames of movement.
    pub error: f64,
    /// For each entity, on the first half.
    pub bytes_per_s: f64,
}

/// A tuning within some limits.
pub(super) struct Tuning<'a> {
    bench: &'a Benchmark,
    budget: f64,
    within: Time,
    case: Case,
    effort: f64,
    progress: &'a (dyn Fn() + Sync),
    /// Whether the frames during outages of the link are left out of the error.
    pub skips_outages: bool,
}

/// Settings that a search has put forward.
struct Finalist<'a> {
    space: &'static Space,
    strategy: Strategy,
    evaluation: Evaluation<'a>,
    score: Score,
}

/// How many settings are tried with one luck, and how many after that with several.
fn trials_of(space: &Space, effort: f64) -> (usize, usize) {
    let trials = if space.trials == 1 { 1 } else { (space.trials as f64 * effort).ceil() as usize };
    let finals = trials / 4;
    (trials - 2 * finals, finals)
}

/// How many times at most progress is reported while `names` are tuned.
pub(super) fn trials(names: &[&str], effort: f64) -> u64 {
    let trials = named(names).map(|space| trials_of(space, effort));
    trials.map(|(first, finals)| (first + finals) as u64).sum()
}

impl<'a> Tuning<'a> {
    pub fn new(
        bench: &'a Benchmark,
        limits: Limits,
        effort: f64,
        progress: &'a (dyn Fn() + Sync),
    ) -> Tuning<'a> {
        let within = (limits.delay - GUARD).max(Time::ZERO);
        let case = Case::new(bench, limits, within);
        Tuning {
            bench,
            budget: limits.budget,
            within,
            case,
            effort,
            progress,
            skips_outages: false,
        }
    }

    /// The best settings of any of the strategies called `names`.
    pub fn best(&self, names: &[&str]) -> Option<Tuned> {
        let spaces: Vec<&'static Space> = named(names).collect();
        let finalists = |(index, space): (usize, &&'static Space)| {
            let namesakes = spaces[..index].iter().filter(|other| other.name == space.name);
            self.finalists(space, namesakes.count() as u64)
        };
        let mut finalists: Vec<Finalist<'_>> =
            spaces.par_iter().with_max_len(1).enumerate().flat_map_iter(finalists).collect();
        if finalists.len() > spaces.len() {
            self.run_off(&mut finalists);
        }
        let Finalist { space, mut strategy, mut evaluation, .. } =
            finalists.into_iter().min_by_key(|finalist| finalist.score.order())?;
        if let (Some(rate), None) = (&mut strategy.send.rate, strategy.send.batch) {
            *rate = tidy(evaluation.sends_per_s()).clamp(0.1, *rate);
        }
        let bytes_per_s = evaluation.bytes_per_s();
        evaluation.watch(FINAL.1, FINAL.1.end | 1);
        let [given, worse] = evaluation.errors();
        Some(Tuned { name: space.name, strategy, error: given.midpoint(worse), bytes_per_s })
    }

    /// Searches, and puts forward the finalists.
    fn finalists(&self, space: &'static Space, salt: u64) -> Vec<Finalist<'a>> {
        let build = |point: &[f64]| {
            let strategy = (space.build)(&mut Params::at(point), &self.case);
            strategy.without_idle_settings(&self.bench.layout)
        };
        let mut params = Params::default();
        (space.build)(&mut params, &self.case);
        let search = |starts: &[&[f64]], trials: usize, lucks: Range<u32>| {
            let mut search =
                Search::new(params.ranges.clone(), self.bench.options.seed.wrapping_add(salt));
            search.start_at(&params.start);
            starts.iter().for_each(|start| search.start_at(start));
            search.run(trials, |point| {
                (self.progress)();
                let strategy = build(point);
                let mut evaluation =
                    Evaluation::new(self.bench, &strategy, self.within, self.skips_outages);
                evaluation.watch(lucks.clone(), lucks.end | 1);
                self.score(&strategy, &evaluation)
            });
            search
        };

        let (trials, finals) = trials_of(space, self.effort);
        let mut searched = search(&[], trials, 0..1);
        if finals > 0 {
            let best = searched.ranked().into_iter().take(FINAL.0.min(finals / 2));
            searched =
                search(&best.map(|tried| &tried.point[..]).collect::<Vec<_>>(), finals, FINAL.1);
        }

        let has_run_off = finals > 0;
        let (start, mut chosen) = (&searched.tried()[0], searched.ranked());
        chosen.truncate(if has_run_off { FINALISTS } else { 1 });
        if has_run_off {
            chosen.retain(|tried| tried.point != start.point);
            chosen.push(start);
        }
        let finalist = |tried: &Tried| {
            let strategy = build(&tried.point);
            let evaluation =
                Evaluation::new(self.bench, &strategy, self.within, self.skips_outages);
            Finalist { space, strategy, evaluation, score: tried.score.clone() }
        };
        chosen.into_iter().map(finalist).collect()
    }

    /// A space drops out with all its finalists or with none: until the rare losses have been met,
    /// its reckless settings look better than its careful ones.
    fn run_off(&self, finalists: &mut Vec<Finalist<'_>>) {
        for (lead, lucks) in ROUNDS {
            let scores = finalists.iter().map(|finalist| finalist.score.clone());
            let Some(leader) = scores.min_by_key(Score::order) else { return };
            let bar = Score { costs: vec![leader.cost() * lead], ..leader };
            let close = finalists.iter().filter(|finalist| finalist.score.order() <= bar.order());
            let close = Vec::from_iter(close.map(|finalist| finalist.space));
            finalists.retain(|finalist| close.iter().any(|&it| std::ptr::eq(it, finalist.space)));
            finalists.par_iter_mut().for_each(
                |Finalist { strategy, evaluation, score, .. }| {
                    evaluation.watch(lucks.clone(), ROUNDS[2].1.end | 1);
                    *score = self.score(strategy, evaluation);
                },
            );
        }
    }

    fn score(&self, strategy: &Strategy, evaluation: &Evaluation<'_>) -> Score {
        let score = Score::of(evaluation.cost());
        match strategy.send.budget {
            Some(_) => score,
            None => score.at_most(evaluation.bytes_per_s(), self.budget),
        }
    }
}
