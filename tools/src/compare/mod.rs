//! Tuning every strategy on the first half of a recording, and scoring it on the second.
//!
//! This is what `waylay compare` does, for programs that want the figures.

mod contenders;
mod engines;
mod fitting;
mod knobs;
mod probe;
mod rehearsal;
mod report;
mod scoring;
mod stage;
mod trade_off;
mod trail;
mod tuning;
mod worse;

use rayon::prelude::*;
use waylay::kernel::Time;
use waylay::motion::{Measures, Strategy};

pub use report::{Report, labelled};
pub use stage::{Setting, Stage};
pub use trade_off::{Cell, TradeOff};
pub use worse::worse_link;

use contenders::{CONTENDERS, Contender};

/// The share of the usual trials that [`screen`] spends.
const SCREENING: f64 = 0.012;

/// What every strategy is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Bytes a second for each entity, headers included.
    pub budget: f64,
    /// The delay allowed, the link's own included.
    pub delay: Time,
}

/// How one strategy did on the second half.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Such as `hermite`, `mirror` or `mirror-tuned`.
    pub name: &'static str,
    /// The settings to ship.
    pub strategy: Strategy,
    /// The measures of each entity.
    pub entities: Vec<Measures>,
    /// Those of all together.
    pub measures: Measures,
    /// The error within the delay on a somewhat worse link, which is infinite if nothing was shown.
    pub worse_link_error: f64,
    /// On a rough link, the error of the worst viewing of any owner, over any stretch of the link.
    pub worst_error: Option<f64>,
    /// For each entity, on average.
    pub bytes_per_s: f64,
    /// For each entity, in the busiest second.
    pub peak_bytes_per_s: f64,
    /// The luck that each owner was watched with.
    lucks: Vec<u32>,
}

impl Entry {
    /// The error within the delay, which is infinite if nothing was ever shown.
    pub fn error(&self) -> f64 {
        self.measures.error_within_delay().unwrap_or(f64::INFINITY)
    }

    /// What it is ranked by: the mean of its errors on the given link and on the worse one.
    pub fn mean_error(&self) -> f64 {
        self.error().midpoint(self.worse_link_error)
    }
}

/// The names of the strategies and presets that can be ranked.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = CONTENDERS.iter().map(|contender| contender.name).collect();
    names.dedup();
    names
}

/// How many trials [`rank`] makes at most, for a progress bar.
pub fn trials(stage: &Stage, names: &[&str]) -> u64 {
    tuning::trials(names, stage.setting.effort)
}

/// The error on the first half that a quick search finds for each of `names`, in frames of movement
/// and as the mean of both links. It is infinite for one that is over the budget.
pub fn screen(stage: &Stage, limits: Limits, names: &[&str]) -> Vec<f64> {
    stage.prepare(names);
    let tuning = tuning::Tuning::new(stage, limits, SCREENING * stage.setting.effort, &|| {});
    let error = |name: &&str| {
        let tuned = tuning.best(&[name]);
        let fits = |it: &tuning::Tuned| {
            it.strategy.send.budget.is_some() || it.bytes_per_s <= limits.budget
        };
        tuned.filter(fits).map_or(f64::INFINITY, |tuned| tuned.error)
    };
    names.par_iter().map(error).collect()
}

fn named<'a>(names: &'a [&str]) -> impl Iterator<Item = &'static Contender> + 'a {
    CONTENDERS.iter().filter(|contender| names.contains(&contender.name))
}

/// Tunes and scores the strategies called `names`, and calls `progress` after each trial.
///
/// They come back best first, with any that are over the budget last.
pub fn rank(
    stage: &Stage,
    limits: Limits,
    names: &[&str],
    progress: &(dyn Fn() + Sync),
) -> Vec<Entry> {
    stage.prepare(names);
    let ranked: Vec<&'static str> =
        self::names().into_iter().filter(|name| names.contains(name)).collect();
    let entry = |name| {
        Some(stage.score(name, fitting::fitted(stage, limits, name, progress)?, limits.delay))
    };
    let mut entries: Vec<Entry> =
        ranked.into_par_iter().with_max_len(1).filter_map(entry).collect();
    // Strategies that come to the same thing differ in their last digits, by the motion's unit.
    let error = |entry: &Entry| (entry.mean_error() / stage.frame_movement()) as f32;
    let is_over = |entry: &Entry| entry.bytes_per_s > limits.budget;
    let order =
        |a: &Entry, b: &Entry| is_over(a).cmp(&is_over(b)).then(error(a).total_cmp(&error(b)));
    entries.sort_by(order);
    stage.recount(&mut entries, limits);
    entries.sort_by(order);
    entries
}
