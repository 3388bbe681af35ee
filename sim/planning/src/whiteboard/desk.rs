//! One side's planner: its plans, its commits, and what allies have suggested.

use std::collections::VecDeque;

use waylay_core::kernel::{PeerId, Time};

use super::{
    Edit, EditError, FactId, Halt, Notice, PlanId, PlanRules, Position, Queue, Rehearsal,
    Whiteboard, World,
};
use crate::moves::SideId;

/// The most suggestions from one ally that wait for an answer. The oldest makes way for a new one.
#[doc(hidden)]
pub const MAX_SUGGESTIONS: usize = 100;

/// The most orders in one batch, so that a batch fits one tick's input.
const MAX_BATCH: usize = 128;

/// One side's planner: a [`Whiteboard`] whose plans can be committed, and whose edits are kept
/// for allies.
///
/// After any change, to it or to the game, call [`advance`](Desk::advance) and take each
/// [notice](Desk::next_notice). [`PlanRules`] has an example.
#[derive(Clone, Debug)]
pub struct Desk<R: PlanRules> {
    side: SideId,
    pub(super) whiteboard: Whiteboard<R>,
    pub(super) commits: Commits<R>,
    pub(super) notices: VecDeque<Notice<R>>,
    pub(super) suggestions: Vec<Suggestion<R>>,
    /// The edits that allies have yet to be sent, and whether the player made any of them.
    pub(super) unsent: Vec<Edit<R>>,
    pub(super) has_planned: bool,
}

/// Actions that an ally proposes for this side's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion<R: PlanRules> {
    /// The ally.
    pub from: PeerId,
    /// What it would plan, in order.
    pub actions: Vec<R::Action>,
}

/// The commits that are asked for or under way.
#[derive(Clone, Debug)]
pub(super) struct Commits<R: PlanRules> {
    /// The most orders that may wait for their results at once.
    pub batch: usize,
    /// Each waits for the results of all before it. `None` is a commit-all.
    pub requests: VecDeque<Option<PlanId>>,
    pub in_flight: VecDeque<SentOrder<R>>,
    pub run: Option<CommitAll<R>>,
    pub rehearsal: Rehearsal<R>,
}

/// An order that waits for its result.
#[derive(Clone, Debug)]
pub(super) struct SentOrder<R: PlanRules> {
    pub ticket: u32,
    pub id: PlanId,
    pub action: R::Action,
    pub sent: Time,
    pub chained: bool,
}

/// A commit-all under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct CommitAll<R: PlanRules> {
    pub began: Time,
    /// The number of the turn whose plans it commits.
    pub turn: u32,
    pub committed: u32,
    /// The last plan that was passed over because it must wait for a later turn.
    pub passed: Option<PlanId>,
    pub halt: Option<Halt<R::Flaw>>,
}

impl<R: PlanRules> Desk<R> {
    /// The empty desk of `side`. With `may_batch`, commit-all sends orders without waiting for the
    /// results of those before. That shows orders which may never be carried out to every peer, so
    /// allow it only where none is an opponent.
    pub fn new(side: SideId, may_batch: bool) -> Desk<R> {
        Desk {
            side,
            whiteboard: Whiteboard::default(),
            commits: Commits {
                batch: if may_batch { MAX_BATCH } else { 1 },
                requests: VecDeque::new(),
                in_flight: VecDeque::new(),
                run: None,
                rehearsal: Rehearsal::default(),
            },
            notices: VecDeque::new(),
            suggestions: Vec::new(),
            unsent: Vec::new(),
            has_planned: false,
        }
    }

    /// Whose it is.
    #[inline]
    pub fn side(&self) -> SideId {
        self.side
    }

    /// The plans, with their projections.
    #[inline]
    pub fn whiteboard(&self) -> &Whiteboard<R> {
        &self.whiteboard
    }

    /// The plans.
    #[inline]
    pub fn queue(&self) -> &Queue<R> {
        self.whiteboard.queue()
    }

    /// Makes one of the player's edits, or else changes nothing.
    pub fn edit(&mut self, edit: Edit<R>) -> Result<(), EditError> {
        let is_planning = matches!(edit, Edit::Insert(..) | Edit::Replace(..) | Edit::Reorder(..));
        self.record(edit).map(|()| self.has_planned |= is_planning)
    }

    /// Adds a plan.
    pub fn plan(&mut self, position: Position, action: R::Action) -> Result<PlanId, EditError> {
        let id = self.queue().fresh_id();
        self.edit(Edit::Insert(id, position, action)).map(|()| id)
    }

    /// As [`Whiteboard::touch`].
    #[inline]
    pub fn touch(&mut self, id: FactId) {
        self.whiteboard.touch(id);
    }

    /// Brings every status and projection up to date.
    #[inline]
    pub fn judge(&mut self, world: World<'_, R>) {
        for &change in self.whiteboard.judge(world) {
            self.unsent.push(Edit::Judge(change.id, change.status));
            self.notices.push_back(Notice::Judged(change));
        }
    }

    /// Takes the next thing that the player should be shown.
    #[inline]
    pub fn next_notice(&mut self) -> Option<Notice<R>> {
        self.notices.pop_front()
    }

    /// Takes the edits made since the last call, for a game that sends them to allies in its own
    /// way. [`Whiteboards::publish`](super::Whiteboards::publish) does this itself.
    pub fn take_news(&mut self) -> impl Iterator<Item = Edit<R>> {
        self.unsent.drain(..)
    }

    /// The suggestions that wait for an answer, oldest first.
    pub fn suggestions(&self) -> &[Suggestion<R>] {
        &self.suggestions
    }

    /// Lets `revise` bring the suggestion at `index`, if there is one, into line with the plans as
    /// they are now. The ally made it on an older copy of them.
    pub fn revise_suggestion(
        &mut self,
        index: usize,
        revise: impl FnOnce(&Queue<R>, &mut [R::Action]),
    ) {
        if let Some(suggestion) = self.suggestions.get_mut(index) {
            revise(self.whiteboard.queue(), &mut suggestion.actions);
        }
    }

    /// The whiteboard as it would be if the suggestion at `index` were accepted, and the plans that
    /// would come of it. Nothing is changed or sent.
    pub fn preview(
        &self,
        world: World<'_, R>,
        index: usize,
    ) -> Option<(Whiteboard<R>, Vec<PlanId>)> {
        let (mut trial, end) = (self.whiteboard.clone(), Position::EndOf(world.turn.number));
        let actions = self.suggestions.get(index)?.actions.iter().cloned();
        let plans = actions.map_while(|action| trial.plan(end, action).ok()).collect();
        trial.judge(world);
        Some((trial, plans))
    }

    pub(super) fn add_suggestion(&mut self, suggestion: Suggestion<R>) {
        let same = |waiting: &Suggestion<R>| waiting.from == suggestion.from;
        if self.suggestions.iter().filter(|waiting| same(waiting)).count() >= MAX_SUGGESTIONS
            && let Some(oldest) = self.suggestions.iter().position(same)
        {
            self.suggestions.remove(oldest);
        }
        self.suggestions.push(suggestion);
    }

    pub(super) fn record(&mut self, edit: Edit<R>) -> Result<(), EditError> {
        self.whiteboard.edit(edit.clone()).map(|()| self.unsent.push(edit))
    }
}
