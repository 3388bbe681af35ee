//! Keeps recruits' names apart.
//!
//! A planned recruit has its name from the moment that it is planned, since later plans give it
//! orders. The strict state knows nothing of plans, so it is this peer that must keep a recruit
//! which is ordered directly, or suggested by an ally, from taking that name.

use waylay_planning::tactics::planning::{Action, HexRules};
use waylay_planning::tactics::{self, Intent, UnitId};
use waylay_planning::whiteboard::{Desk, Edit, Queue, World};

use super::planner::Outbox;
use crate::strict::{Command, Order};

/// The recruits that this player has ordered directly, and that have had no report yet.
#[derive(Default)]
pub(super) struct Recruits(Vec<Awaited>);

struct Awaited {
    tag: u32,
    unit: UnitId,
    /// Whether the order names the unit. If not, the rules pick the side's first that is left.
    is_named: bool,
}

impl Recruits {
    /// Submits a direct order to the side of `world`, whose plans are `queue`.
    pub fn order(
        &mut self,
        world: World<'_, HexRules>,
        queue: &Queue<HexRules>,
        intent: &Intent,
        outbox: &mut Outbox,
    ) {
        let (&Intent::Recruit { kind, at, .. }, Some(unit)) =
            (intent, self.spare(world, queue, &[]))
        else {
            return outbox.commands.push(Command::Submit(Order::Intent(intent.clone())));
        };
        let is_named = queue.iter().any(|plan| plan.action.recruit().is_some())
            || self.0.iter().any(|awaited| awaited.is_named);
        let order = match is_named {
            true => Order::Board(tactics::Order::Recruit { unit, kind, at }),
            false => Order::Intent(intent.clone()),
        };
        self.0.push(Awaited { tag: outbox.submit(order, false), unit, is_named });
    }

    /// The order with this tag has had its report.
    pub fn settle(&mut self, tag: u32) {
        self.0.retain(|awaited| awaited.tag != tag);
    }

    /// Gives each recruit among `actions`, which are about to join `queue`, a name that is free.
    /// The actions after it follow it to its new name.
    pub fn fit(&self, world: World<'_, HexRules>, queue: &Queue<HexRules>, actions: &mut [Action]) {
        let mut used = Vec::from_iter(actions.iter().filter_map(Action::recruit));
        for index in 0..actions.len() {
            let Some(unit) = actions[index].recruit() else { continue };
            let is_free = world.spare_recruit(queue, unit) == Some(unit) && !self.awaits(unit);
            if !is_free && let Some(spare) = self.spare(world, queue, &used) {
                let followers = actions[index..].iter_mut().filter(|action| action.unit() == unit);
                followers.for_each(|action| action.reassign(spare));
                used.push(spare);
            }
        }
    }

    /// `unit` has been recruited by an order that was no plan, such as an evaluator's amendment.
    /// If a planned recruit had that name, it gets another, and so do the plans for it. If the side
    /// has no other left, those plans go, and the recruit stays to be shown as invalid.
    pub fn make_way(&self, world: World<'_, HexRules>, desk: &mut Desk<HexRules>, unit: UnitId) {
        if desk.queue().iter().all(|plan| plan.action.recruit() != Some(unit)) {
            return;
        }
        let spare = self.spare(world, desk.queue(), &[]);
        let plans = desk.queue().iter().filter(|plan| plan.action.unit() == unit);
        for (id, mut action) in Vec::from_iter(plans.map(|plan| (plan.id, plan.action.clone()))) {
            let edit = match spare {
                Some(spare) => {
                    action.reassign(spare);
                    Edit::Replace(id, action)
                }
                None if action.recruit().is_some() => continue,
                None => Edit::Delete(id),
            };
            desk.edit(edit).expect("the plan was just seen in the queue");
        }
    }

    fn awaits(&self, unit: UnitId) -> bool {
        self.0.iter().any(|awaited| awaited.unit == unit)
    }

    /// The side's first recruit that is not bought, planned, awaited or `used`.
    fn spare(
        &self,
        world: World<'_, HexRules>,
        queue: &Queue<HexRules>,
        used: &[UnitId],
    ) -> Option<UnitId> {
        let first = world.spare_recruit(queue, UnitId(0));
        std::iter::successors(first, |unit| world.spare_recruit(queue, UnitId(unit.0 + 1)))
            .find(|unit| !self.awaits(*unit) && !used.contains(unit))
    }
}
