//! The one path by which strict state changes: submitted, evaluated, implemented.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet, Time};

use super::draft::mix;
use super::implement::{Executor, Serials, Tally};
use super::queue::Queue;
use super::voting::Voting;
use super::{
    AnswerError, Key, MoveDraft, MoveId, Notice, Proposal, Rules, Store, Submission, Verdict,
    hash_of,
};

/// The proposals on their way to a report. It is part of the strict state, and saved with it.
///
/// `O` is the order type of the [`Rules`], and `P` the property type of their state. The
/// [module's page](super) has a complete example.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(
    serialize = "O: Clone + PartialEq + Serialize",
    deserialize = "O: Clone + PartialEq + Deserialize<'de>"
))]
pub struct Pipeline<O, P> {
    queue: Queue<O>,
    /// The proposals that do not wait for the condition.
    urgent: Vec<Proposal<O>>,
    /// Logs hold saved states, so the name that this is saved under is part of their format.
    #[serde(rename = "hearings")]
    voting: Voting<O>,
    serials: Serials,
    submitted: u64,
    tally: Tally,
    #[serde(skip)]
    draft: MoveDraft<P>,
    #[serde(skip)]
    /// Storage for the batch that leaves the queue.
    spare: Vec<Proposal<O>>,
}

/// The time, the players and the random seed of one run of the pipeline. Every peer must pass
/// the same.
#[derive(Clone, Copy, Debug)]
pub struct Occasion {
    /// The game's time.
    pub now: Time,
    /// The players who are present.
    pub players: PeerSet,
    /// Fresh random bits, which seed rolls and draws.
    pub luck: u64,
}

impl<O: Clone + PartialEq, P: Key> Pipeline<O, P> {
    /// An empty pipeline for `state`, which from now on must change only through it.
    pub fn new(state: &impl Store<Property = P>) -> Pipeline<O, P> {
        Pipeline {
            queue: Queue::new(),
            urgent: Vec::new(),
            voting: Voting::new(),
            serials: Serials::default(),
            submitted: 0,
            tally: Tally { hash: hash_of(state), reported: 0, completed: Serials::default() },
            draft: MoveDraft::default(),
            spare: Vec::new(),
        }
    }

    /// Takes in a player's order.
    ///
    /// Different players' submissions may come in any order between two calls of
    /// [`advance`](Pipeline::advance), with the same result.
    pub fn submit<R: Rules<Order = O>>(
        &mut self,
        rules: &R,
        by: PeerId,
        at: Time,
        submission: Submission<O>,
    ) -> MoveId {
        let proposal = self.propose(Some(by), at, submission);
        let id = proposal.id;
        match rules.weight(&proposal.order) {
            Some(moves) => self.queue.push(proposal, moves),
            None => self.urgent.push(proposal),
        }
        id
    }

    /// Counts an evaluator's answer. It takes effect at the next [`advance`](Pipeline::advance).
    pub fn answer<R: Rules<Order = O>>(
        &mut self,
        rules: &R,
        by: PeerId,
        id: MoveId,
        verdict: Verdict<O>,
    ) -> Result<(), AnswerError> {
        self.voting.cast(by, id, verdict, |new, old| rules.approval(new) == rules.approval(old))
    }

    /// Whether [`advance`](Pipeline::advance) has anything to do.
    #[inline]
    pub fn is_due<R: Rules<Order = O>>(&self, rules: &R, now: Time, players: PeerSet) -> bool {
        self.voting.is_due(now) || !self.urgent.is_empty() || self.releases(rules, now, players)
    }

    /// Takes every proposal as far as it can go. `notify` gets each step, with the state after it.
    pub fn advance<R: Rules<Order = O, State: Store<Property = P>>>(
        &mut self,
        rules: &R,
        state: &mut R::State,
        Occasion { now, players, luck }: Occasion,
        notify: impl FnMut(Notice<'_, R>, &R::State),
    ) {
        let releases = self.releases(rules, now, players);
        self.draft.now = now;
        let (draft, tally) = (&mut self.draft, &mut self.tally);
        let mut executor = Executor { rules, state, draft, tally, luck, notify };

        if self.voting.is_due(now) {
            executor.close_polls(&mut self.voting, now);
        }
        if !self.urgent.is_empty() {
            executor.evaluate(&mut self.urgent, &mut self.voting, now);
        }
        if releases {
            self.queue.release(&mut self.spare);
            executor.evaluate(&mut self.spare, &mut self.voting, now);
        }
    }

    /// Implements an order of the game's own, such as one that follows a departure, here and now.
    /// It does not queue and no player evaluates it, but it is checked, hashed and reported.
    pub fn enact<R: Rules<Order = O, State: Store<Property = P>>>(
        &mut self,
        rules: &R,
        state: &mut R::State,
        Occasion { now, luck, .. }: Occasion,
        order: O,
        notify: impl FnMut(Notice<'_, R>, &R::State),
    ) {
        let proposal = self.propose(None, now, order.into());
        self.draft.now = now;
        let (draft, tally) = (&mut self.draft, &mut self.tally);
        Executor { rules, state, draft, tally, luck, notify }.implement(&[proposal], false);
    }

    /// The proposals that have had no report yet: those being voted on, and then the queue.
    pub fn pending(&self) -> impl DoubleEndedIterator<Item = &Proposal<O>> {
        self.voting.proposals().chain(&self.urgent).chain(&self.queue.proposals)
    }

    /// The oldest proposal, of `mover` or else of anyone, that waits for an answer from `evaluator`.
    pub fn question(&self, evaluator: PeerId, mover: Option<PeerId>) -> Option<MoveId> {
        self.voting.question(evaluator, mover)
    }

    /// How many proposals `by` has submitted, which is the serial of the last.
    pub fn submitted(&self, by: Option<PeerId>) -> u32 {
        self.serials.get(by)
    }

    /// The hash of the state's properties, kept up move by move. It equals [`hash_of`] the state.
    pub fn state_hash(&self) -> u64 {
        self.tally.hash
    }

    /// A checksum of the properties, and of how many proposals have come and gone.
    pub fn checksum(&self) -> u64 {
        self.tally.hash ^ mix(mix(self.submitted) ^ self.tally.reported)
    }

    #[inline]
    fn releases<R: Rules<Order = O>>(&self, rules: &R, now: Time, players: PeerSet) -> bool {
        !self.queue.proposals.is_empty() && self.queue.meets(rules.condition(), now, players)
    }

    fn propose(&mut self, by: Option<PeerId>, at: Time, submission: Submission<O>) -> Proposal<O> {
        let Submission { order, chained, tag } = submission;
        let id = MoveId { by, serial: self.serials.get(by).wrapping_add(1) };
        self.serials.set(id);
        self.submitted += 1;
        Proposal { id, at, order, chained, tag, evaluators: PeerSet::EMPTY, amended: false }
    }
}
