//! The third stage: a batch is tried in a dry run, reconciled, made and reported.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, PeerSet};

use super::draft::mix;
use super::reconcile::{Chains, Claim, Conflicts, Merges};
use super::{
    Move, MoveDraft, MoveId, Notice, PropertyOf, Proposal, Reason, ReasonOf, Reconcile, Report,
    Rules, Store,
};

/// What the pipeline remembers of the proposals that have ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    /// The hash of every property.
    pub hash: u64,
    pub reported: u64,
    /// For each proposer, the serial of the last order that was carried out in full.
    pub completed: Serials,
}

/// A serial number for the game, and one for each player.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Serials(Vec<u32>);

impl Serials {
    fn slot(by: Option<PeerId>) -> usize {
        by.map_or(0, |peer| peer.index() + 1)
    }

    pub fn get(&self, by: Option<PeerId>) -> u32 {
        self.0.get(Serials::slot(by)).copied().unwrap_or(0)
    }

    pub fn set(&mut self, id: MoveId) {
        let slot = Serials::slot(id.by);
        if self.0.len() <= slot {
            self.0.resize(slot + 1, 0);
        }
        self.0[slot] = id.serial;
    }

    /// Whether `proposal` is chained to one that is not the last to have been completed.
    fn breaks<O>(&self, proposal: &Proposal<O>) -> bool {
        proposal.chained && self.get(proposal.id.by) != proposal.id.serial.wrapping_sub(1)
    }
}

/// Everything needed to carry out proposals.
pub(super) struct Executor<'a, R: Rules, F> {
    pub rules: &'a R,
    pub state: &'a mut R::State,
    pub draft: &'a mut MoveDraft<PropertyOf<R>>,
    pub tally: &'a mut Tally,
    pub luck: u64,
    pub notify: F,
}

type Refusals<R> = Vec<Option<ReasonOf<R>>>;

impl<R: Rules, F: FnMut(Notice<'_, R>, &R::State)> Executor<'_, R, F> {
    /// Reports on every proposal of `batch`, which is sorted earliest first. `prechecked` says that
    /// the rules have allowed them once already.
    pub fn implement(&mut self, batch: &[Proposal<R::Order>], prechecked: bool) {
        // One player's moves cannot conflict, so the usual batch needs no dry run.
        if batch.iter().all(|proposal| proposal.id.by == batch[0].id.by) {
            for proposal in batch {
                let result = self.attempt(proposal, prechecked);
                self.report(proposal, result);
            }
            return;
        }

        let mut claims = Vec::with_capacity(batch.len() * 2);
        let mut refusals = self.dry_run(batch, prechecked, &mut claims);
        let (rules, state, luck) = (self.rules, &*self.state, self.luck);
        let conflicts = Conflicts {
            rules,
            state,
            batch,
            refusals: &mut refusals,
            chains: Chains::of(batch),
            luck,
        };
        let mut merges = conflicts.settle(&mut claims);
        for (entry, (proposal, refusal)) in batch.iter().zip(refusals).enumerate() {
            let result = match refusal {
                Some(reason) => Err(reason),
                None => self.attempt_merged(proposal, entry, &mut merges),
            };
            self.report(proposal, result);
        }
    }

    /// The proposals of `batch` that can be refused before any vote.
    ///
    /// A player's earlier order may yet be rejected, amended or rolled differently, so a later one
    /// is not refused if only that stands in its way.
    pub fn precheck(&mut self, batch: &[Proposal<R::Order>]) -> Refusals<R> {
        let mut refusals = self.dry_run(batch, false, &mut Vec::new());
        let mut has_earlier = PeerSet::EMPTY;
        for (proposal, refusal) in batch.iter().zip(&mut refusals) {
            let Some(by) = proposal.id.by else { continue };
            if refusal.is_some() && has_earlier.contains(by) {
                let alone = self.attempt(proposal, false);
                self.draft.undo(self.state, 0);
                refusal.take_if(|_| matches!(alone, Ok(_) | Err(Reason::ChainBroken)));
            }
            if refusal.is_none() {
                has_earlier.insert(by);
            }
        }
        refusals
    }

    /// Tries each player's moves on the present state, unseen by the others', and takes them back.
    fn dry_run(
        &mut self,
        batch: &[Proposal<R::Order>],
        prechecked: bool,
        claims: &mut Vec<Claim<PropertyOf<R>>>,
    ) -> Refusals<R> {
        let mut refusals: Refusals<R> = batch.iter().map(|_| None).collect();
        let mut entries: Vec<usize> = (0..batch.len()).collect();
        entries.sort_by_key(|&entry| batch[entry].id.by);

        let completed = self.tally.completed.clone();
        for own in entries.chunk_by(|&a, &b| batch[a].id.by == batch[b].id.by) {
            for &entry in own {
                let start = self.draft.moves.len();
                match self.attempt(&batch[entry], prechecked) {
                    Ok(outcome) => self.note_completion(&batch[entry], &outcome),
                    Err(reason) => refusals[entry] = Some(reason),
                }
                let contends = |change: &&Move<_>| {
                    !matches!(self.rules.reconcile(change.property), Reconcile::InOrder)
                };
                let changes = self.draft.moves[start..].iter().filter(contends);
                claims.extend(changes.map(|&change| Claim { entry, change }));
            }
            self.draft.undo(self.state, 0);
        }
        self.tally.completed = completed;
        refusals
    }

    /// Evaluates a proposal, leaving its moves in the draft or, if it is refused, no trace.
    fn attempt(
        &mut self,
        proposal: &Proposal<R::Order>,
        prechecked: bool,
    ) -> Result<R::Outcome, ReasonOf<R>> {
        if self.tally.completed.breaks(proposal) {
            return Err(Reason::ChainBroken);
        }
        let MoveId { by, serial } = proposal.id;
        let start = self.draft.moves.len();
        self.draft.luck = self.luck ^ mix((Serials::slot(by) as u64) << 32 | u64::from(serial));
        self.rules.evaluate(self.state, proposal, self.draft).map_err(|refusal| {
            self.draft.undo(self.state, start);
            if prechecked && !proposal.amended {
                Reason::NoLongerPossible(refusal)
            } else {
                Reason::Illegal(refusal)
            }
        })
    }

    /// Evaluates a proposal as if nobody else had touched the properties that are being combined,
    /// and then merges what it does to them with what the others did.
    fn attempt_merged(
        &mut self,
        proposal: &Proposal<R::Order>,
        entry: usize,
        Merges { mergers, merged }: &mut Merges<PropertyOf<R>>,
    ) -> Result<R::Outcome, ReasonOf<R>> {
        let own = &merged[merged.partition_point(|claim| claim.entry < entry)..];
        let own = &own[..own.partition_point(|claim| claim.entry == entry)];
        for claim in own {
            self.draft.claim(self.state, claim.change.property, claim.change.before);
        }
        let outcome = self.attempt(proposal, true)?;

        let mut made = Vec::new();
        for index in 0..own.len() {
            let Move { property, before: current, value: before } = self.draft.moves[index];
            let merger = mergers.partition_point(|merger| merger.property < property);
            let proposed = self.state.get(property);
            let value = (mergers[merger].merge(proposal.id.by, current, before, proposed))
                .filter(|&value| self.rules.admits(property, value))
                .ok_or(Reason::Uncombinable(property))?;
            made.push((merger, proposed, Move { property, before: current, value }));
        }
        for (merger, proposed, change) in made {
            mergers[merger].note(proposal.id.by, proposed);
            self.state.put(change.property, change.value);
            self.draft.moves.retain(|other| other.property != change.property);
            self.draft.moves.push(change);
        }
        Ok(outcome)
    }

    fn note_completion(&mut self, proposal: &Proposal<R::Order>, outcome: &R::Outcome) {
        if !proposal.amended && self.rules.completes(outcome) {
            self.tally.completed.set(proposal.id);
        }
    }

    /// Ends a proposal. Its writes are kept if it was made, and undone if not.
    pub fn report(
        &mut self,
        proposal: &Proposal<R::Order>,
        result: Result<R::Outcome, ReasonOf<R>>,
    ) {
        let mut audience = proposal.evaluators | proposal.id.by.into_iter().collect();
        match &result {
            Ok(outcome) => {
                self.note_completion(proposal, outcome);
                audience = audience | self.rules.audience(self.state, &proposal.order, outcome);
            }
            Err(_) => self.draft.undo(self.state, 0),
        }
        let moves = self.draft.moves();
        self.tally.hash = moves.iter().fold(self.tally.hash, |hash, m| hash ^ m.hash_change());
        self.tally.reported += 1;
        (self.notify)(Notice::Report(Report { proposal, result, moves, audience }), self.state);
        self.draft.clear();
    }
}
