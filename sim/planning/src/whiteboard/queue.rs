//! One side's plans in order, and the edits that change them, here and on an ally's machine.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::order::Order;
use super::reserved::Reserved;
use super::{Claim, FactId, PlanRules, Status};

/// The most plans in one queue.
pub(super) const MAX_PLANS: usize = 100_000;

/// Names a plan for as long as it is in its queue, on its owner's machine and on its allies'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlanId {
    pub(super) slot: u32,
    /// Tells this plan from those that had its slot before.
    generation: u16,
}

/// An action in a queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Plan<R: PlanRules> {
    /// Its name.
    pub id: PlanId,
    /// The number of the side's turn under which it is filed.
    pub turn: u32,
    /// What is planned.
    pub action: R::Action,
    /// How it stood when it was last judged.
    pub status: Status<R>,
}

impl<R: PlanRules> Plan<R> {
    /// What it leaves its actor holding, and the turns in which it starts and ends, if it can be done.
    pub(super) fn claim(&self, setup: &R::Setup) -> Option<(Claim, (u32, u32))> {
        R::claim(setup, &self.action).zip(self.status.turns())
    }
}

/// A place in a queue, which is always in order of turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Position {
    /// Just before this plan, and under the same turn.
    Before(PlanId),
    /// Last among the plans filed under the turn of this number.
    EndOf(u32),
}

/// A change to a queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "")]
pub enum Edit<R: PlanRules> {
    /// Adds a plan, under a [fresh id](Queue::fresh_id).
    Insert(PlanId, Position, R::Action),
    /// Takes a plan back.
    Delete(PlanId),
    /// Puts a plan somewhere else.
    Reorder(PlanId, Position),
    /// Gives a plan another action.
    Replace(PlanId, R::Action),
    /// Takes every plan back.
    Clear,
    /// Drops a plan that has been carried out.
    Commit(PlanId),
    /// Records a plan's new status. Only the owner judges, and its allies are told.
    Judge(PlanId, Status<R>),
}

impl<R: PlanRules> Edit<R> {
    /// The plan that it changes, unless it changes them all.
    pub(super) fn plan(&self) -> Option<PlanId> {
        match *self {
            Edit::Insert(id, ..)
            | Edit::Delete(id)
            | Edit::Reorder(id, _)
            | Edit::Replace(id, _)
            | Edit::Commit(id)
            | Edit::Judge(id, _) => Some(id),
            Edit::Clear => None,
        }
    }
}

/// Why an [`Edit`] changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// It names a plan that is not in the queue.
    #[error("there is no such plan")]
    NoSuchPlan,
    /// The id of a new plan is in use.
    #[error("a plan has that id already")]
    IdInUse,
    /// The queue is full.
    #[error("a side has at most {MAX_PLANS} plans")]
    Full,
}

/// One side's plans. Every edit takes about the same time however many there are.
#[derive(Clone, Debug)]
pub struct Queue<R: PlanRules> {
    slots: Vec<Option<Plan<R>>>,
    generations: Vec<u16>,
    vacant: BTreeSet<u32>,
    pub(super) order: Order,
    /// The last slot under each turn that has one.
    turn_ends: BTreeMap<u32, u32>,
    reserved: Reserved,
}

impl<R: PlanRules> Default for Queue<R> {
    fn default() -> Queue<R> {
        Queue {
            slots: Vec::new(),
            generations: Vec::new(),
            vacant: BTreeSet::new(),
            order: Order::default(),
            turn_ends: BTreeMap::new(),
            reserved: Reserved::default(),
        }
    }
}

impl<R: PlanRules> PartialEq for Queue<R> {
    fn eq(&self, other: &Queue<R>) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<R: PlanRules> Queue<R> {
    /// The queue that holds these plans.
    pub fn of(plans: impl IntoIterator<Item = Plan<R>>) -> Result<Queue<R>, EditError> {
        let mut queue = Queue::default();
        for Plan { id, turn, action, status } in plans {
            queue.apply(Edit::Insert(id, Position::EndOf(turn), action))?;
            queue.apply(Edit::Judge(id, status))?;
        }
        Ok(queue)
    }

    /// The plans, in order.
    pub fn iter(&self) -> impl Iterator<Item = &Plan<R>> {
        self.order.slots().map(|slot| self.at(slot))
    }

    /// The plan with this id.
    #[inline]
    pub fn get(&self, id: PlanId) -> Option<&Plan<R>> {
        self.slots.get(id.slot as usize)?.as_ref().filter(|plan| plan.id == id)
    }

    /// The plan that follows `id`, or with `None` the first.
    #[inline]
    pub fn after(&self, id: Option<PlanId>) -> Option<&Plan<R>> {
        let slot = match id {
            Some(id) => Some(self.get(id)?.id.slot),
            None => None,
        };
        self.order.after(slot).map(|slot| self.at(slot))
    }

    /// How many plans there are.
    pub fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id for the next plan to be inserted.
    pub fn fresh_id(&self) -> PlanId {
        let slot = self.vacant.first().copied().unwrap_or(self.slots.len() as u32);
        let last = self.generations.get(slot as usize);
        PlanId { slot, generation: last.map_or(0, |last| last.wrapping_add(1)) }
    }

    /// The first fact from this one on that no plan [reserves](PlanRules::reserves).
    pub fn first_unreserved(&self, from: FactId) -> Option<FactId> {
        self.reserved.first_free(from)
    }

    /// Makes an edit, or else changes nothing.
    pub fn apply(&mut self, edit: Edit<R>) -> Result<(), EditError> {
        match edit {
            Edit::Insert(id, position, action) => {
                let turn = self.turn_at(position)?;
                self.occupy(Plan { id, turn, action, status: Status::Unjudged })?;
                self.link(id.slot, position);
            }
            Edit::Delete(id) | Edit::Commit(id) => {
                let freed = R::reserves(&self.get_mut(id)?.action);
                freed.into_iter().for_each(|fact| self.reserved.remove(fact));
                self.unlink(id.slot);
                self.slots[id.slot as usize] = None;
                self.vacant.insert(id.slot);
            }
            Edit::Reorder(id, position) => {
                let turn = self.turn_at(position)?;
                self.get_mut(id)?;
                if position != Position::Before(id) {
                    self.unlink(id.slot);
                    self.get_mut(id)?.turn = turn;
                    self.link(id.slot, position);
                }
            }
            Edit::Replace(id, action) => {
                let taken = R::reserves(&action);
                let old = std::mem::replace(&mut self.get_mut(id)?.action, action);
                R::reserves(&old).into_iter().for_each(|fact| self.reserved.remove(fact));
                taken.into_iter().for_each(|fact| self.reserved.add(fact));
            }
            Edit::Judge(id, status) => self.get_mut(id)?.status = status,
            Edit::Clear => {
                while let Some(first) = self.after(None) {
                    self.apply(Edit::Delete(first.id))?;
                }
            }
        }
        Ok(())
    }

    /// The plan in a slot that is known to have one.
    #[inline]
    pub(super) fn at(&self, slot: u32) -> &Plan<R> {
        self.slots[slot as usize].as_ref().expect("only slots that hold a plan are linked")
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: PlanId) -> Result<&mut Plan<R>, EditError> {
        let plan = self.slots.get_mut(id.slot as usize).and_then(Option::as_mut);
        plan.filter(|plan| plan.id == id).ok_or(EditError::NoSuchPlan)
    }

    /// The slot of the last plan that is filed under `turn` or an earlier one.
    pub(super) fn last_through(&self, turn: u32) -> Option<u32> {
        self.turn_ends.range(..=turn).next_back().map(|(_, &slot)| slot)
    }

    fn turn_at(&self, position: Position) -> Result<u32, EditError> {
        match position {
            Position::Before(id) => self.get(id).map(|plan| plan.turn).ok_or(EditError::NoSuchPlan),
            Position::EndOf(turn) => Ok(turn),
        }
    }

    fn occupy(&mut self, plan: Plan<R>) -> Result<(), EditError> {
        let PlanId { slot, generation } = plan.id;
        let index = slot as usize;
        if index >= MAX_PLANS {
            return Err(EditError::Full);
        } else if index >= self.slots.len() {
            self.vacant.extend(self.slots.len() as u32..slot);
            self.slots.resize(index + 1, None);
            self.generations.resize(index + 1, 0);
        } else if !self.vacant.remove(&slot) {
            return Err(EditError::IdInUse);
        }
        R::reserves(&plan.action).into_iter().for_each(|fact| self.reserved.add(fact));
        (self.slots[index], self.generations[index]) = (Some(plan), generation);
        Ok(())
    }

    fn link(&mut self, slot: u32, position: Position) {
        let previous = match position {
            Position::Before(next) => self.order.previous(next.slot),
            Position::EndOf(turn) => {
                let previous = self.last_through(turn);
                self.turn_ends.insert(turn, slot);
                previous
            }
        };
        self.order.insert(slot, previous);
    }

    fn unlink(&mut self, slot: u32) {
        let turn = self.at(slot).turn;
        if self.turn_ends.get(&turn) == Some(&slot) {
            match self.order.previous(slot).filter(|&previous| self.at(previous).turn == turn) {
                Some(previous) => self.turn_ends.insert(turn, previous),
                None => self.turn_ends.remove(&turn),
            };
        }
        self.order.remove(slot);
    }
}
