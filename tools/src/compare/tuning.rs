//! Finding each strategy's best settings on the first half of the motion.

use std::ops::Range;

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::Strategy;

use super::contenders::{Case, Contender};
use super::knobs::{Knobs, tidy};
use super::stage::Rehearsal;
use super::{Limits, Stage, named};
use crate::search::{Score, Search, Tried};

/// Tuning keeps this far inside the delay allowed, since a receiver's clock settles a little
/// differently each time.
const GUARD: Time = Time::from_millis(2);

/// The search favours settings whose losses happened to fall while nothing moved. So on a rough
/// link the last third of it goes on from this many of the best, with this many other lucks.
const FINAL: (usize, u32) = (8, 5);

/// Where packets are lost, even that is not enough: the very best and the start then meet afresh.
const PLAY_OFF: (usize, u32) = (2, 24);

/// The settings that a search ended with, and their error in frames of movement.
pub(super) struct Tuned {
    pub name: &'static str,
    pub strategy: Strategy,
    pub score: Score,
    /// The score with the handicap.
    standing: Score,
}

/// How many settings are tried with one luck, and how many after that with several.
fn rounds(stage: &Stage, contender: &Contender, effort: f64) -> (usize, usize) {
    let trials =
        if contender.trials == 1 { 1 } else { (contender.trials as f64 * effort).ceil() as usize };
    let finals = if stage.probe.is_rough() { trials / 4 } else { 0 };
    (trials - 2 * finals, finals)
}

pub(super) fn trials(stage: &Stage, names: &[&str], effort: f64) -> u64 {
    let rounds = named(names).map(|contender| rounds(stage, contender, effort));
    rounds.map(|(first, finals)| (first + finals) as u64).sum()
}

/// The best settings for each of `names`, in the order of the contenders.
pub(super) fn tune_all(
    stage: &Stage,
    limits: Limits,
    names: &[&str],
    effort: f64,
    progress: &(dyn Fn() + Sync),
) -> Vec<Tuned> {
    if names.contains(&"trail") {
        stage.remember_forecasts();
    }
    let contenders: Vec<&Contender> = named(names).collect();
    let tune = |(index, contender): (usize, &&Contender)| {
        let earlier =
            contenders[..index].iter().filter(|other| other.name == contender.name).count();
        tune(stage, limits, contender, (effort, earlier as u64), progress)
    };
    let mut tuned: Vec<Tuned> =
        contenders.par_iter().with_max_len(1).enumerate().map(tune).collect();
    tuned.dedup_by(|other, kept| {
        if other.name == kept.name && other.standing.order() < kept.standing.order() {
            std::mem::swap(other, kept);
        }
        other.name == kept.name
    });
    tuned
}

fn tune(
    stage: &Stage,
    limits: Limits,
    contender: &Contender,
    (effort, salt): (f64, u64),
    progress: &(dyn Fn() + Sync),
) -> Tuned {
    let within = (limits.delay - GUARD).max(Time::ZERO);
    let case = Case::new(stage, limits, within);
    let build = |point: &[f64]| (contender.build)(&mut Knobs::at(point), &case);
    let score = |strategy: &Strategy, rehearsal: &Rehearsal| match strategy.send.budget {
        Some(_) => Score::of(rehearsal.error),
        // Nothing holds an engine to the budget, and its packets may be larger in the second half.
        None => Score::of(rehearsal.error).at_most(rehearsal.bytes_per_s, 0.975 * limits.budget),
    };

    let mut knobs = Knobs::default();
    (contender.build)(&mut knobs, &case);
    let search = |starts: &[&[f64]], trials: usize, lucks: Range<u32>| {
        let mut search = Search::new(knobs.ranges.clone(), stage.setting.seed.wrapping_add(salt));
        starts.iter().for_each(|start| search.start_at(start));
        search.run(trials, |point| {
            let strategy = build(point);
            progress();
            score(&strategy, &stage.rehearse(&strategy, within, lucks.clone()))
        });
        search
    };
    let (trials, finals) = rounds(stage, contender, effort);
    let mut searched = search(&[&knobs.start], trials, 0..1);
    if finals > 0 {
        let best = searched
            .ranked()
            .into_iter()
            .take(FINAL.0.min(finals / 2))
            .map(|tried| &tried.point[..]);
        searched = search(
            &[&knobs.start[..]].into_iter().chain(best).collect::<Vec<_>>(),
            finals,
            1..1 + FINAL.1,
        );
    }
    if finals > 0 && stage.probe.loss > 0.0 {
        let best = searched.ranked().into_iter().take(PLAY_OFF.0).map(|tried| &tried.point[..]);
        let mut starts: Vec<&[f64]> =
            best.filter(|point| **point != searched.tried()[0].point).collect();
        starts.push(&knobs.start);
        searched = search(&starts, starts.len(), 100..100 + PLAY_OFF.1);
    }
    let Tried { point, score, .. } = searched.best().expect("the start was tried").clone();
    let mut strategy = build(&point);
    let rehearsal = stage.rehearse(&strategy, within, 0..0);
    if let Some(rate) = &mut strategy.send.rate {
        *rate = tidy(rehearsal.packets_per_s).clamp(0.1, *rate);
    }
    let standing = Score { costs: vec![score.cost() * contender.handicap], ..score };
    Tuned { name: contender.name, strategy, score, standing }
}
