//! Finding the best settings on the first half of the motion.
//!
//! Each contender is searched by itself. The finalists of rival contenders then meet in a play-off.

use std::ops::Range;

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::Strategy;

use super::contenders::{Case, Contender};
use super::knobs::{Knobs, tidy};
use super::rehearsal::Rehearsal;
use super::{Limits, Stage, named};
use crate::search::{Score, Search, Tried};

/// Tuning keeps this far inside the delay allowed, since a receiver's clock settles a little
/// differently each time.
const GUARD: Time = Time::from_millis(2);

/// The search favours settings whose losses happened to fall while nothing moved. So the last
/// third of it goes on from this many of the best, with these other lucks.
const FINAL: (usize, Range<u32>) = (8, 1..6);

/// Even that is not enough: this many of the best, and the start, then meet
/// afresh.
const FINALISTS: usize = 2;

/// The rounds of that play-off: how many times the leader's error a contender may have and still take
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
    stage: &'a Stage,
    budget: f64,
    within: Time,
    case: Case,
    effort: f64,
    progress: &'a (dyn Fn() + Sync),
}

/// Settings that a search has put forward.
struct Entrant<'a> {
    contender: &'static Contender,
    strategy: Strategy,
    rehearsal: Rehearsal<'a>,
    score: Score,
}

/// How many settings are tried with one luck, and how many after that with several.
fn trials_of(contender: &Contender, effort: f64) -> (usize, usize) {
    let trials =
        if contender.trials == 1 { 1 } else { (contender.trials as f64 * effort).ceil() as usize };
    let finals = trials / 4;
    (trials - 2 * finals, finals)
}

/// How many times at most progress is reported while `names` are tuned.
pub(super) fn trials(names: &[&str], effort: f64) -> u64 {
    let trials = named(names).map(|contender| trials_of(contender, effort));
    trials.map(|(first, finals)| (first + finals) as u64).sum()
}

impl<'a> Tuning<'a> {
    pub fn new(
        stage: &'a Stage,
        limits: Limits,
        effort: f64,
        progress: &'a (dyn Fn() + Sync),
    ) -> Tuning<'a> {
        let within = (limits.delay - GUARD).max(Time::ZERO);
        let case = Case::new(stage, limits, within);
        Tuning { stage, budget: limits.budget, within, case, effort, progress }
    }

    /// The best settings of any of the strategies called `names`.
    pub fn best(&self, names: &[&str]) -> Option<Tuned> {
        let contenders: Vec<&'static Contender> = named(names).collect();
        let entrants = |(index, contender): (usize, &&'static Contender)| {
            let namesakes = contenders[..index].iter().filter(|other| other.name == contender.name);
            self.entrants(contender, namesakes.count() as u64)
        };
        let mut entrants: Vec<Entrant<'_>> =
            contenders.par_iter().with_max_len(1).enumerate().flat_map_iter(entrants).collect();
        if entrants.len() > contenders.len() {
            self.play_off(&mut entrants);
        }
        let Entrant { contender, mut strategy, mut rehearsal, .. } =
            entrants.into_iter().min_by_key(|entrant| entrant.score.order())?;
        if let (Some(rate), None) = (&mut strategy.send.rate, strategy.send.batch) {
            *rate = tidy(rehearsal.sends_per_s()).clamp(0.1, *rate);
        }
        let bytes_per_s = rehearsal.bytes_per_s();
        rehearsal.watch(FINAL.1, FINAL.1.end | 1);
        let [given, worse] = rehearsal.errors();
        Some(Tuned { name: contender.name, strategy, error: given.midpoint(worse), bytes_per_s })
    }

    /// Searches, and puts forward the finalists.
    fn entrants(&self, contender: &'static Contender, salt: u64) -> Vec<Entrant<'a>> {
        let build = |point: &[f64]| {
            let strategy = (contender.build)(&mut Knobs::at(point), &self.case);
            strategy.without_idle_settings(&self.stage.layout)
        };
        let mut knobs = Knobs::default();
        (contender.build)(&mut knobs, &self.case);
        let search = |starts: &[&[f64]], trials: usize, lucks: Range<u32>| {
            let mut search =
                Search::new(knobs.ranges.clone(), self.stage.setting.seed.wrapping_add(salt));
            search.start_at(&knobs.start);
            starts.iter().for_each(|start| search.start_at(start));
            search.run(trials, |point| {
                (self.progress)();
                let strategy = build(point);
                let mut rehearsal = Rehearsal::new(self.stage, &strategy, self.within);
                rehearsal.watch(lucks.clone(), lucks.end | 1);
                self.score(&strategy, &rehearsal)
            });
            search
        };

        let (trials, finals) = trials_of(contender, self.effort);
        let mut searched = search(&[], trials, 0..1);
        if finals > 0 {
            let best = searched.ranked().into_iter().take(FINAL.0.min(finals / 2));
            searched =
                search(&best.map(|tried| &tried.point[..]).collect::<Vec<_>>(), finals, FINAL.1);
        }

        let has_play_off = finals > 0;
        let (start, mut chosen) = (&searched.tried()[0], searched.ranked());
        chosen.truncate(if has_play_off { FINALISTS } else { 1 });
        if has_play_off {
            chosen.retain(|tried| tried.point != start.point);
            chosen.push(start);
        }
        let entrant = |tried: &Tried| {
            let strategy = build(&tried.point);
            let rehearsal = Rehearsal::new(self.stage, &strategy, self.within);
            Entrant { contender, strategy, rehearsal, score: tried.score.clone() }
        };
        chosen.into_iter().map(entrant).collect()
    }

    /// A contender drops out with all its entrants or with none: until the rare losses have been met,
    /// its reckless settings look better than its careful ones.
    fn play_off(&self, entrants: &mut Vec<Entrant<'_>>) {
        for (lead, lucks) in ROUNDS {
            let scores = entrants.iter().map(|entrant| entrant.score.clone());
            let Some(leader) = scores.min_by_key(Score::order) else { return };
            let bar = Score { costs: vec![leader.cost() * lead], ..leader };
            let close = entrants.iter().filter(|entrant| entrant.score.order() <= bar.order());
            let close = Vec::from_iter(close.map(|entrant| entrant.contender));
            entrants.retain(|entrant| close.iter().any(|&it| std::ptr::eq(it, entrant.contender)));
            entrants.par_iter_mut().for_each(|Entrant { strategy, rehearsal, score, .. }| {
                rehearsal.watch(lucks.clone(), ROUNDS[2].1.end | 1);
                *score = self.score(strategy, rehearsal);
            });
        }
    }

    fn score(&self, strategy: &Strategy, rehearsal: &Rehearsal<'_>) -> Score {
        let score = Score::of(rehearsal.cost());
        match strategy.send.budget {
            Some(_) => score,
            None => score.at_most(rehearsal.bytes_per_s(), self.budget),
        }
    }
}
