//! Holding every strategy to the same bytes in the half that is scored.
//!
//! Each is tuned with the whole budget, and may then overspend a little: a sender that has a bucket
//! can bring saved bytes into that half, and an engine's packets can be larger there. It is cut back
//! by what it overspent. Only the second half's bytes are looked at for that, never its error.

use super::knobs::tidy;
use super::scoring::Take;
use super::tuning::Tuning;
use super::{Limits, Stage};

/// The least that is cut at a time, since a small change may not spare a packet.
const LEAST_CUT: f64 = 0.005;

/// How often an engine is tuned again before it is left over the budget.
const RETUNINGS: usize = 2;

/// The strategy called `name`, tuned and within the budget if it can be.
pub(super) fn fitted(
    stage: &Stage,
    limits: Limits,
    name: &str,
    progress: &(dyn Fn() + Sync),
) -> Option<Take> {
    let tune = |budget, progress| {
        Tuning::new(stage, Limits { budget, ..limits }, stage.setting.effort, progress)
            .best(&[name])
    };
    let cut = |take: &Take| {
        let share = limits.budget / take.bytes_per_s;
        (share < 1.0).then_some(share.min(1.0 - LEAST_CUT))
    };
    let mut tuned = tune(limits.budget, progress)?;
    let mut take = stage.take(tuned.strategy.clone());

    while let Some((budget, share)) = take.strategy.send.budget.zip(cut(&take))
        && budget > limits.budget / 2.0
    {
        let mut strategy =
            take.strategy.within_budget((budget * share).floor().max(limits.budget / 2.0));
        strategy.send.rate = strategy.send.rate.map(|rate| tidy(rate * share).max(0.1));
        take = stage.take(strategy);
    }
    // An engine has no bucket, and its other settings depend on its rate.
    for _ in 0..RETUNINGS {
        let is_engine = take.strategy.send.budget.is_none() && tuned.bytes_per_s <= limits.budget;
        let Some(share) = cut(&take).filter(|_| is_engine) else { break };
        tuned = tune(tuned.bytes_per_s * share, &|| {})?;
        take = stage.take(tuned.strategy.clone());
    }
    Some(take)
}
