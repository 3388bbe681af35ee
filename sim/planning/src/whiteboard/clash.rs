//! Where two sides' plans cannot both be carried out.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{FactId, PlanId, PlanRules, Queue};

/// A plan that holds something, and the turns in which it does.
struct Hold {
    id: PlanId,
    on: FactId,
    turns: Range<u32>,
}

/// The pairs of plans, one from each queue, that would [hold](PlanRules::claim) the same thing at
/// the end of the same turn. They come in the order of the first queue.
pub fn clashes<R: PlanRules>(
    setup: &R::Setup,
    own: &Queue<R>,
    ally: &Queue<R>,
) -> Vec<(PlanId, PlanId)> {
    let mut theirs = holds(setup, ally);
    theirs.sort_by_key(|hold| hold.on);
    let mut clashes = Vec::new();
    for ours in holds(setup, own) {
        let rivals = &theirs[theirs.partition_point(|hold| hold.on < ours.on)..];
        let overlap = |hold: &&Hold| {
            hold.turns.start.max(ours.turns.start) < hold.turns.end.min(ours.turns.end)
        };
        let rivals = rivals.iter().take_while(|hold| hold.on == ours.on).filter(overlap);
        clashes.extend(rivals.map(|hold| (ours.id, hold.id)));
    }
    clashes
}

fn holds<R: PlanRules>(setup: &R::Setup, queue: &Queue<R>) -> Vec<Hold> {
    let mut holds: Vec<Hold> = Vec::new();
    let mut latest = BTreeMap::new();
    for plan in queue.iter() {
        let Some((claim, (starts, ends))) = plan.claim(setup) else { continue };
        if let Some(earlier) = latest.insert(claim.by, holds.len()) {
            holds[earlier].turns.end = starts;
        }
        holds.push(Hold { id: plan.id, on: claim.on, turns: ends..u32::MAX });
    }
    holds
}
