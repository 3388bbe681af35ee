//! Judges plans in order from scratch. It is slow on a long queue, and simple enough to trust.

use super::table::Table;
use super::{FactId, PlanRules, Queue, Slate, Status, World};

/// A dry run of actions: the real facts, with the effects of the actions judged so far.
///
/// Reuse one, since it holds a table of the facts.
#[derive(Clone, Debug)]
pub struct Rehearsal<R: PlanRules> {
    /// Each fact that has been read, with the run in which it was. Those of earlier runs are stale.
    facts: Table<Option<(u32, R::Fact)>>,
    run: u32,
    /// What the present action has overwritten.
    undo: Vec<(FactId, R::Fact)>,
}

impl<R: PlanRules> Default for Rehearsal<R> {
    fn default() -> Rehearsal<R> {
        Rehearsal { facts: Table::new(None), run: 0, undo: Vec::new() }
    }
}

impl<R: PlanRules> Rehearsal<R> {
    /// The status of every plan, in order. This is the oracle for [`Whiteboard`](super::Whiteboard).
    pub fn judge_all<'a>(
        &'a mut self,
        world: World<'a, R>,
        queue: &'a Queue<R>,
    ) -> impl Iterator<Item = Status<R>> {
        self.restart();
        queue.iter().map(move |plan| self.judge(world, &plan.action, world.turn.ahead(plan.turn)))
    }

    /// Goes back to the real facts. Call it whenever those have changed.
    pub fn restart(&mut self) {
        match self.run.checked_add(1) {
            Some(next) => self.run = next,
            None => *self = Rehearsal::default(),
        }
    }

    /// Judges an action that is filed `ahead` turns from now, and keeps its effects.
    #[inline]
    pub fn judge(&mut self, world: World<'_, R>, action: &R::Action, ahead: u16) -> Status<R> {
        self.undo.clear();
        let verdict =
            R::judge(world.setup, world.side, action, ahead, &mut DryRunSlate(self, world));
        if verdict.is_err() {
            self.take_back();
        }
        Status::of(verdict, world.turn)
    }

    /// Takes back the effects of the last action.
    pub(super) fn take_back(&mut self) {
        self.undo
            .drain(..)
            .rev()
            .for_each(|(id, fact)| *self.facts.get_mut(id) = Some((self.run, fact)));
    }

    /// The order for this turn's part of `action`, if it came next and were valid.
    pub fn order(
        &mut self,
        world: World<'_, R>,
        action: &R::Action,
    ) -> Result<Option<R::Order>, R::Flaw> {
        self.undo.clear();
        let order = R::order(world.setup, action, &mut DryRunSlate(self, world));
        self.take_back();
        order
    }
}

struct DryRunSlate<'a, R: PlanRules>(&'a mut Rehearsal<R>, World<'a, R>);

impl<R: PlanRules> Slate<R> for DryRunSlate<'_, R> {
    #[inline]
    fn read(&mut self, id: FactId) -> R::Fact {
        let DryRunSlate(Rehearsal { facts, run, .. }, world) = self;
        match facts.get_mut(id) {
            Some((read_in, fact)) if read_in == run => *fact,
            stale => stale.insert((*run, R::fact(*world, id))).1,
        }
    }

    #[inline]
    fn write(&mut self, id: FactId, fact: R::Fact) {
        let before = self.read(id);
        self.0.undo.push((id, before));
        *self.0.facts.get_mut(id) = Some((self.0.run, fact));
    }
}
