//! The batches that wait for players to vote on them. They are indexed, so that an answer or a
//! timeout costs about the same however many there are.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, Time};

use super::approval::Poll;
use super::{AnswerError, MoveId, Proposal, Verdict};

/// A proposal of a waiting batch, with its poll while that is open.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Waiting<O> {
    pub proposal: Proposal<O>,
    pub poll: Option<Poll<O>>,
}

/// The number of a proposal's batch, and its index in that. Older proposals sort first.
pub(super) type Place = (u64, usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Saved<O>", into = "Saved<O>")]
#[serde(bound(
    serialize = "O: Clone + PartialEq + Serialize",
    deserialize = "O: Clone + PartialEq + Deserialize<'de>"
))]
pub(super) struct Voting<O> {
    waiting: BTreeMap<Place, Waiting<O>>,
    /// The places of those whose polls are open, in order, by proposal, and by when they are due.
    open: BTreeSet<Place>,
    by_id: BTreeMap<MoveId, Place>,
    by_time: BTreeSet<(Time, Place)>,
    /// What each evaluator has yet to answer, once under its mover and once under `None`.
    questions: BTreeSet<(PeerId, Option<PeerId>, Place)>,
}

/// The batches, oldest first.
type Saved<O> = Vec<Vec<Waiting<O>>>;

impl<O: Clone + PartialEq> Voting<O> {
    pub fn new() -> Voting<O> {
        let (waiting, open, by_id, by_time, questions) = Default::default();
        Voting { waiting, open, by_id, by_time, questions }
    }

    /// Adds a batch, which must have an open poll.
    pub fn add(&mut self, batch: Vec<Waiting<O>>) {
        let number = self.waiting.last_key_value().map_or(0, |((last, _), _)| last + 1);
        for (entry, item) in batch.into_iter().enumerate() {
            let (place, id) = ((number, entry), item.proposal.id);
            if let Some(poll) = &item.poll {
                self.open.insert(place);
                self.by_id.insert(id, place);
                self.by_time.insert((poll.due(), place));
                self.questions
                    .extend(poll.silent.into_iter().flat_map(|to| question_keys(to, id, place)));
            }
            self.waiting.insert(place, item);
        }
    }

    /// Every proposal, oldest first.
    pub fn proposals(&self) -> impl DoubleEndedIterator<Item = &Proposal<O>> {
        self.waiting.values().map(|item| &item.proposal)
    }

    /// The oldest proposal, of `mover` or else of anyone, that `evaluator` has yet to answer.
    pub fn question(&self, evaluator: PeerId, mover: Option<PeerId>) -> Option<MoveId> {
        let all = (evaluator, mover, (0, 0))..=(evaluator, mover, (u64::MAX, usize::MAX));
        self.questions.range(all).next().map(|(.., place)| self.waiting[place].proposal.id)
    }

    /// Counts an answer. An amendment must be one that `may_replace` the proposal's order.
    pub fn cast(
        &mut self,
        voter: PeerId,
        id: MoveId,
        verdict: Verdict<O>,
        may_replace: impl Fn(&O, &O) -> bool,
    ) -> Result<(), AnswerError> {
        let place = *self.by_id.get(&id).ok_or(AnswerError::NotOpen)?;
        let Some(Waiting { proposal, poll: Some(poll) }) = self.waiting.get_mut(&place) else {
            return Err(AnswerError::NotOpen);
        };
        if matches!(&verdict, Verdict::Amend(order) if !may_replace(order, &proposal.order)) {
            return Err(AnswerError::WrongEvaluators);
        }
        let was_due = poll.due();
        poll.cast(voter, verdict)?;
        self.by_time.remove(&(was_due, place));
        self.by_time.insert((poll.due(), place));
        question_keys(voter, id, place)
            .iter()
            .for_each(|question| _ = self.questions.remove(question));
        Ok(())
    }

    /// Whether any poll is decided or out of time.
    #[inline]
    pub fn is_due(&self, now: Time) -> bool {
        self.by_time.first().is_some_and(|&(due, _)| due <= now)
    }

    /// The places of those polls, oldest first.
    pub fn due(&self, now: Time) -> Vec<Place> {
        let due = self.by_time.iter().take_while(|&&(due, _)| due <= now);
        let mut places: Vec<Place> = due.map(|&(_, place)| place).collect();
        places.sort_unstable();
        places
    }

    /// Takes out the proposal at `place`, if its poll is open.
    pub fn close(&mut self, place: Place) -> Option<(Proposal<O>, Poll<O>)> {
        self.open.take(&place)?;
        let Waiting { proposal, poll } = self.waiting.remove(&place)?;
        let poll = poll?;
        self.by_id.remove(&proposal.id);
        self.by_time.remove(&(poll.due(), place));
        let unanswered =
            poll.silent.into_iter().flat_map(|to| question_keys(to, proposal.id, place));
        unanswered.for_each(|question| _ = self.questions.remove(&question));
        Some((proposal, poll))
    }

    /// Puts back a proposal whose poll has closed, to wait for the rest of its batch.
    pub fn keep(&mut self, place: Place, proposal: Proposal<O>) {
        self.waiting.insert(place, Waiting { proposal, poll: None });
    }

    /// Takes out the batch that `place` belongs to, unless it has a poll that is still open.
    pub fn release(&mut self, (batch, _): Place) -> Option<Vec<Proposal<O>>> {
        let places = (batch, 0)..(batch + 1, 0);
        self.open.range(places.clone()).next().is_none().then(|| {
            self.waiting.extract_if(places, |_, _| true).map(|(_, item)| item.proposal).collect()
        })
    }
}

/// The two items of `questions` that ask `evaluator` about a proposal.
fn question_keys(
    evaluator: PeerId,
    id: MoveId,
    place: Place,
) -> [(PeerId, Option<PeerId>, Place); 2] {
    [(evaluator, None, place), (evaluator, id.by, place)]
}

impl<O: Clone + PartialEq> From<Saved<O>> for Voting<O> {
    fn from(batches: Saved<O>) -> Voting<O> {
        let mut voting = Voting::new();
        batches.into_iter().for_each(|batch| voting.add(batch));
        voting
    }
}

impl<O: Clone> From<Voting<O>> for Saved<O> {
    fn from(voting: Voting<O>) -> Saved<O> {
        let mut batches: BTreeMap<u64, Vec<Waiting<O>>> = BTreeMap::new();
        for ((batch, _), item) in voting.waiting {
            batches.entry(batch).or_default().push(item);
        }
        batches.into_values().collect()
    }
}
