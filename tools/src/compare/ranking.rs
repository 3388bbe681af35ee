//! Ranking strategies: tuning each, holding it to the budget, and scoring it.

use rayon::prelude::*;

use super::params::tidy;
use super::scoring::Packets;
use super::spaces::SPACES;
use super::tuning::{self, Tuned, Tuning};
use super::{Benchmark, Entry, Limits};

/// The share of the usual trials that [`screen`] spends.
const SCREENING: f64 = 0.012;

/// The least that is cut at a time, since a small change may not spare a packet.
const LEAST_CUT: f64 = 0.005;

/// How often an engine is tuned again before it is left over the budget.
const RETUNINGS: usize = 2;

/// The names of the strategies and presets that can be ranked.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = SPACES.iter().map(|space| space.name).collect();
    names.dedup();
    names
}

/// How many trials [`rank`] makes at most, for a progress bar.
pub(crate) fn trials(bench: &Benchmark, names: &[&str]) -> u64 {
    tuning::trials(names, bench.options.effort)
}

/// The error on the first half that a quick search finds for each of `names`, in frames of movement
/// and as the mean of both links. It is infinite for one that is over the budget.
pub fn screen(bench: &Benchmark, limits: Limits, names: &[&str]) -> Vec<f64> {
    bench.prepare(names);
    let tuning = Tuning::new(bench, limits, SCREENING * bench.options.effort, &|| {});
    let error = |name: &&str| {
        let tuned = tuning.best(&[name]);
        let fits =
            |it: &Tuned| it.strategy.send.budget.is_some() || it.bytes_per_s <= limits.budget;
        tuned.filter(fits).map_or(f64::INFINITY, |tuned| tuned.error)
    };
    names.par_iter().map(error).collect()
}

/// Tunes and scores the strategies called `names`, and calls `progress` after each trial.
///
/// They come back best first, with any that are over the budget last.
pub fn rank(
    bench: &Benchmark,
    limits: Limits,
    names: &[&str],
    progress: &(dyn Fn() + Sync),
) -> Vec<Entry> {
    bench.prepare(names);
    let ranked: Vec<&'static str> =
        self::names().into_iter().filter(|name| names.contains(name)).collect();
    let entry = |name| {
        Some(bench.score(name, within_budget(bench, limits, name, progress)?, limits.delay, 1))
    };
    let mut entries: Vec<Entry> =
        ranked.into_par_iter().with_max_len(1).filter_map(entry).collect();
    // Strategies that come to the same thing differ in their last digits, by the motion's unit.
    let error = |entry: &Entry| (entry.mean_error() / bench.frame_movement()) as f32;
    let is_over = |entry: &Entry| entry.bytes_per_s > limits.budget;
    let order =
        |a: &Entry, b: &Entry| is_over(a).cmp(&is_over(b)).then(error(a).total_cmp(&error(b)));
    entries.sort_by(order);
    bench.rescore(&mut entries, limits);
    entries.sort_by(order);
    entries
}

/// The strategy called `name`, tuned and within the budget if it can be.
///
/// It is tuned with the whole budget, and may then overspend a little in the scored half: a sender
/// that has a bucket can bring saved bytes into it, and an engine's packets can be larger there. It
/// is cut back by what it overspent. Only that half's bytes are looked at, never its error.
fn within_budget(
    bench: &Benchmark,
    limits: Limits,
    name: &str,
    progress: &(dyn Fn() + Sync),
) -> Option<Packets> {
    let tune = |budget, progress| {
        Tuning::new(bench, Limits { budget, ..limits }, bench.options.effort, progress)
            .best(&[name])
    };
    let cut = |packets: &Packets| {
        let share = limits.budget / packets.bytes_per_s;
        (share < 1.0).then_some(share.min(1.0 - LEAST_CUT))
    };
    let mut tuned = tune(limits.budget, progress)?;
    let mut packets = bench.send(tuned.strategy.clone());

    while let Some((budget, share)) = packets.strategy.send.budget.zip(cut(&packets))
        && budget > limits.budget / 2.0
    {
        let mut strategy =
            packets.strategy.within_budget((budget * share).floor().max(limits.budget / 2.0));
        strategy.send.rate = strategy.send.rate.map(|rate| tidy(rate * share).max(0.1));
        packets = bench.send(strategy);
    }
    // An engine has no bucket, and its other settings depend on its rate.
    for _ in 0..RETUNINGS {
        let is_engine =
            packets.strategy.send.budget.is_none() && tuned.bytes_per_s <= limits.budget;
        let Some(share) = cut(&packets).filter(|_| is_engine) else { break };
        tuned = tune(tuned.bytes_per_s * share, &|| {})?;
        packets = bench.send(tuned.strategy.clone());
    }
    Some(packets)
}
