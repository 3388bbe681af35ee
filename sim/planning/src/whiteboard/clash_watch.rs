//! Finds new clashes incrementally, at a cost in proportion to the edits and not to the queues.
//!
//! [`clashes`](super::clashes) does the same from scratch. Plans are grouped by actor and by the
//! turn in which they start. Only the last plan of a group holds anything when a turn ends, and it
//! holds it until the actor's next group starts.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};

use super::{Edit, FactId, PlanId, PlanRules, Queue};
use crate::moves::SideId;

/// A side and its plan, and another side and its plan.
pub type Clash = (SideId, PlanId, SideId, PlanId);

/// An actor, and the turn in which some of its plans start.
type Group = (FactId, u32);

/// What a plan holds at the end of each turn `from` one and `until` another.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Hold {
    on: FactId,
    until: u32,
    from: u32,
    side: SideId,
    plan: PlanId,
}

/// Follows several sides' queues, and tells of each clash between two of them when it arises.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct ClashWatch {
    sides: BTreeMap<SideId, Groups>,
    /// Those of every side, by what is held and until when.
    holds: BTreeMap<(FactId, u32), Vec<Hold>>,
}

#[derive(Clone, Debug, Default)]
struct Groups {
    of_plan: BTreeMap<PlanId, Group>,
    plans: BTreeMap<Group, Vec<PlanId>>,
    holds: BTreeMap<Group, Hold>,
    /// The plans that have been edited since the last look, or whether any may have been.
    edited: BTreeSet<PlanId>,
    is_all_edited: bool,
}

impl ClashWatch {
    /// Notes an edit to the queue of `side`. One that is replaced whole counts as cleared.
    pub fn note<R: PlanRules>(&mut self, side: SideId, edit: &Edit<R>) {
        let groups = self.sides.entry(side).or_default();
        match edit.plan() {
            Some(plan) => _ = groups.edited.insert(plan),
            None => groups.is_all_edited = true,
        }
    }

    /// The clashes that have arisen since the last call, each seen from both of its sides.
    pub fn look<'a, R: PlanRules>(
        &mut self,
        setup: &R::Setup,
        queue_of: impl Fn(SideId) -> Option<&'a Queue<R>>,
    ) -> Vec<Clash> {
        let (mut gone, mut new) = (Vec::new(), Vec::new());
        for (&side, groups) in &mut self.sides {
            let Some(queue) = queue_of(side) else { continue };
            for group in groups.regroup(setup, queue) {
                let hold = groups.hold(group, side, setup, queue);
                gone.extend(groups.holds.remove(&group));
                groups.holds.extend(hold.map(|hold| (group, hold)));
                new.extend(hold);
            }
        }

        let before = self.clashes(&gone);
        for hold in &gone {
            if let Entry::Occupied(mut alike) = self.holds.entry((hold.on, hold.until)) {
                alike.get_mut().retain(|other| other != hold);
                if alike.get().is_empty() {
                    alike.remove();
                }
            }
        }
        for &hold in &new {
            self.holds.entry((hold.on, hold.until)).or_default().push(hold);
        }
        self.clashes(&new).difference(&before).copied().collect()
    }

    fn clashes(&self, holds: &[Hold]) -> BTreeSet<Clash> {
        let mut clashes = BTreeSet::new();
        for ours in holds {
            let lasting = self.holds.range((ours.on, ours.from + 1)..=(ours.on, u32::MAX));
            for theirs in lasting.flat_map(|(_, holds)| holds) {
                if theirs.side != ours.side && theirs.from < ours.until {
                    clashes.insert((ours.side, ours.plan, theirs.side, theirs.plan));
                    clashes.insert((theirs.side, theirs.plan, ours.side, ours.plan));
                }
            }
        }
        clashes
    }
}

impl Groups {
    /// Regroups the edited plans, and returns the groups whose holds may have changed.
    fn regroup<R: PlanRules>(&mut self, setup: &R::Setup, queue: &Queue<R>) -> BTreeSet<Group> {
        if std::mem::take(&mut self.is_all_edited) {
            self.edited
                .extend(self.of_plan.keys().copied().chain(queue.iter().map(|plan| plan.id)));
        }
        let mut changed = BTreeSet::new();
        for id in std::mem::take(&mut self.edited) {
            if let Some(group) = self.of_plan.remove(&id)
                && let Some(plans) = self.plans.get_mut(&group)
            {
                plans.retain(|&plan| plan != id);
                if plans.is_empty() {
                    self.plans.remove(&group);
                }
                changed.insert(group);
            }
            if let Some((claim, (starts, _))) = queue.get(id).and_then(|plan| plan.claim(setup)) {
                self.of_plan.insert(id, (claim.by, starts));
                self.plans.entry((claim.by, starts)).or_default().push(id);
                changed.insert((claim.by, starts));
            }
        }
        let earlier = changed.iter().filter_map(|group| self.plans.range(..group).next_back());
        let earlier: Vec<Group> = earlier.map(|(&group, _)| group).collect();
        changed.extend(earlier);
        changed
    }

    fn hold<R: PlanRules>(
        &self,
        group: Group,
        side: SideId,
        setup: &R::Setup,
        queue: &Queue<R>,
    ) -> Option<Hold> {
        let plan = *self.plans.get(&group)?.iter().max_by_key(|id| queue.order.rank(id.slot))?;
        let (claim, (_, from)) = queue.get(plan)?.claim(setup)?;
        let next = self.plans.range((Excluded(group), Unbounded)).next();
        let until =
            next.filter(|((by, _), _)| *by == claim.by).map_or(u32::MAX, |(next, _)| next.1);
        (from < until).then_some(Hold { on: claim.on, until, from, side, plan })
    }
}
