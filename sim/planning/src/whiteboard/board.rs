//! A queue whose plans are validated incrementally: only those that a change can affect.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::dependencies::Dependencies;
use super::{Edit, EditError, FactId, PlanId, PlanRules, Position, Queue, Slate, Status, World};

/// One side's plans, and what they would do to the facts.
///
/// Make edits, [`touch`](Whiteboard::touch) the facts that the real game may have changed, and
/// then [`judge`](Whiteboard::judge). [`PlanRules`] has an example.
#[derive(Clone, Debug)]
pub struct Whiteboard<R: PlanRules> {
    queue: Queue<R>,
    dependencies: Dependencies<R>,
    /// The number of the turn in which it was last judged, and whether that had begun.
    judged_in: (u32, bool),
    /// The dirty plans by rank and slot, earliest first.
    to_judge: BinaryHeap<Reverse<(u64, u32)>>,
    changes: Vec<Change<R>>,
    judgements: u64,
}

/// A plan whose status has changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change<R: PlanRules> {
    /// Which plan.
    pub id: PlanId,
    /// How it stood.
    pub was: Status<R>,
    /// How it stands.
    pub status: Status<R>,
}

/// How much of a queue is taken as done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// None of it.
    Nothing,
    /// The plans before this one.
    Before(PlanId),
    /// This plan and those before it.
    Through(PlanId),
    /// The plans filed under the turn of this number, or an earlier one.
    ThroughTurn(u32),
    /// All of it.
    All,
}

impl From<Position> for Prefix {
    /// What comes before a plan that is put there.
    fn from(position: Position) -> Prefix {
        match position {
            Position::Before(id) => Prefix::Before(id),
            Position::EndOf(turn) => Prefix::ThroughTurn(turn),
        }
    }
}

impl<R: PlanRules> Default for Whiteboard<R> {
    fn default() -> Whiteboard<R> {
        Queue::default().into()
    }
}

impl<R: PlanRules> From<Queue<R>> for Whiteboard<R> {
    fn from(queue: Queue<R>) -> Whiteboard<R> {
        let mut whiteboard = Whiteboard {
            queue,
            dependencies: Dependencies::default(),
            judged_in: (0, false),
            to_judge: BinaryHeap::new(),
            changes: Vec::new(),
            judgements: 0,
        };
        whiteboard.touch_all();
        whiteboard
    }
}

impl<R: PlanRules> Whiteboard<R> {
    /// The plans.
    #[inline]
    pub fn queue(&self) -> &Queue<R> {
        &self.queue
    }

    /// Makes an edit, or else changes nothing.
    pub fn edit(&mut self, edit: Edit<R>) -> Result<(), EditError> {
        let (withdrawn, forced) = match edit {
            Edit::Insert(id, ..) | Edit::Replace(id, _) | Edit::Judge(id, _) => (None, Some(id)),
            Edit::Delete(id) | Edit::Commit(id) => (Some(id), None),
            Edit::Reorder(id, _) => (Some(id), Some(id)),
            Edit::Clear => {
                self.queue.order.slots().for_each(|slot| self.dependencies.withdraw(slot));
                (None, None)
            }
        };
        self.queue.apply(edit)?;
        withdrawn.into_iter().for_each(|id| self.dependencies.withdraw(id.slot));
        forced.into_iter().for_each(|id| self.dependencies.force(id.slot));
        Ok(())
    }

    /// Adds a plan.
    pub fn plan(&mut self, position: Position, action: R::Action) -> Result<PlanId, EditError> {
        let id = self.queue.fresh_id();
        self.edit(Edit::Insert(id, position, action)).map(|()| id)
    }

    /// Notes that a real fact may have changed. It costs little to say so of one that has not.
    #[inline]
    pub fn touch(&mut self, id: FactId) {
        self.dependencies.touch(id);
    }

    /// Notes that anything may have changed, as when a state has been loaded.
    pub fn touch_all(&mut self) {
        self.queue.order.slots().for_each(|slot| self.dependencies.force(slot));
    }

    /// Judges the plans whose inputs have changed, and returns those whose status has, in order.
    #[inline]
    pub fn judge(&mut self, world: World<'_, R>) -> &[Change<R>] {
        let turn = (world.turn.number, world.turn.has_begun);
        if std::mem::replace(&mut self.judged_in, turn) != turn {
            self.touch_all();
        }
        self.changes.clear();
        while let Some(slot) = self.next_dirty() {
            if self.dependencies.refresh(world, slot) {
                self.judge_plan(world, slot);
            }
        }
        &self.changes
    }

    /// How many times it has judged a plan.
    pub fn judgements(&self) -> u64 {
        self.judgements
    }

    /// The facts after a `prefix` of the plans, as they were last judged. It is `None` if the prefix
    /// names a plan that is not in the queue.
    pub fn project<'a>(&'a self, world: World<'a, R>, prefix: Prefix) -> Option<Projection<'a, R>> {
        let rank_of = |id| self.queue.get(id).map(|plan| self.queue.order.rank(plan.id.slot));
        let rank = match prefix {
            Prefix::Nothing => 0,
            Prefix::Before(id) => rank_of(id)? - 1,
            Prefix::Through(id) => rank_of(id)?,
            Prefix::ThroughTurn(turn) => {
                self.queue.last_through(turn).map_or(0, |slot| self.queue.order.rank(slot))
            }
            Prefix::All => u64::MAX,
        };
        Some(Projection { whiteboard: self, world, rank })
    }

    #[inline]
    fn next_dirty(&mut self) -> Option<u32> {
        while let Some(slot) = self.dependencies.dirty.pop() {
            if !self.dependencies.unlist_if_gone(slot) {
                self.to_judge.push(Reverse((self.queue.order.rank(slot), slot)));
            }
        }
        self.to_judge.pop().map(|Reverse((_, slot))| slot)
    }

    fn judge_plan(&mut self, world: World<'_, R>, slot: u32) {
        let plan = self.queue.at(slot);
        let (id, was, ahead) = (plan.id, plan.status, world.turn.ahead(plan.turn));
        let mut slate = self.dependencies.open(world, &self.queue.order, slot);
        let verdict = R::judge(world.setup, world.side, &plan.action, ahead, &mut slate);
        self.dependencies.close(slot, verdict.is_ok());
        self.judgements += 1;

        let status = Status::of(verdict, world.turn);
        if status != was
            && let Ok(plan) = self.queue.get_mut(id)
        {
            plan.status = status;
            self.changes.push(Change { id, was, status });
        }
    }
}

/// The facts as some of a side's plans would leave them.
pub struct Projection<'a, R: PlanRules> {
    whiteboard: &'a Whiteboard<R>,
    /// The game that they start from.
    pub world: World<'a, R>,
    rank: u64,
}

impl<R: PlanRules> Projection<'_, R> {
    /// The fact of this number.
    #[inline]
    pub fn fact(&self, id: FactId) -> R::Fact {
        let Whiteboard { dependencies, queue, .. } = self.whiteboard;
        dependencies.fact_at(self.world, &queue.order, id, self.rank)
    }

    /// The whole queue, of which this is a prefix.
    pub fn queue(&self) -> &Queue<R> {
        &self.whiteboard.queue
    }

    /// How `action` would stand if it came next, filed `ahead` turns from now. Nothing is planned.
    pub fn try_out(&self, action: &R::Action, ahead: u16) -> Status<R> {
        let mut slate = ScratchSlate { before: self, written: SmallVec::new() };
        let World { setup, side, turn, .. } = self.world;
        Status::of(R::judge(setup, side, action, ahead, &mut slate), turn)
    }
}

/// A slate that keeps its writes to itself.
struct ScratchSlate<'a, R: PlanRules> {
    before: &'a Projection<'a, R>,
    written: SmallVec<[(FactId, R::Fact); 4]>,
}

impl<R: PlanRules> Slate<R> for ScratchSlate<'_, R> {
    #[inline]
    fn read(&mut self, id: FactId) -> R::Fact {
        let written = self.written.iter().rfind(|written| written.0 == id);
        written.map_or_else(|| self.before.fact(id), |written| written.1)
    }

    #[inline]
    fn write(&mut self, id: FactId, fact: R::Fact) {
        self.written.push((id, fact));
    }
}
