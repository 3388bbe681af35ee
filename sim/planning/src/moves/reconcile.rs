//! Resolves conflicts: proposals of different players, in one batch, that write the same property.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use waylay_core::kernel::PeerId;

use super::draft::mix;
use super::{Combine, Move, PropertyOf, Proposal, Reason, ReasonOf, Reconcile, Rules};

/// What one proposal did to one property in the dry run. `entry` is its index in the batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim<P> {
    pub entry: usize,
    pub change: Move<P>,
}

/// A property whose moves are being merged, with those made so far.
pub(super) struct Merger<P> {
    pub property: P,
    how: Combine,
    /// The last value that each player has given it.
    values: Vec<(Option<PeerId>, i64)>,
}

impl<P> Merger<P> {
    /// The value after merging a player's move from `before` to `value` into `current`, if it fits.
    pub fn merge(&self, by: Option<PeerId>, current: i64, before: i64, value: i64) -> Option<i64> {
        let others = self.values.iter().filter(|(other, _)| *other != by);
        let values = others.map(|&(_, value)| value).chain([value]).map(i128::from);
        let merged = match self.how {
            Combine::Sum => i128::from(current) + i128::from(value) - i128::from(before),
            Combine::Min => values.min()?,
            Combine::Max => values.max()?,
            Combine::Mean => values.clone().sum::<i128>().div_euclid(values.count() as i128),
        };
        merged.try_into().ok()
    }

    pub fn note(&mut self, by: Option<PeerId>, value: i64) {
        self.values.retain(|(other, _)| *other != by);
        self.values.push((by, value));
    }
}

/// The properties of a batch whose values are to be combined.
pub(super) struct Merges<P> {
    /// Sorted by property.
    pub mergers: Vec<Merger<P>>,
    /// The claims on those properties, sorted by entry.
    pub merged: Vec<Claim<P>>,
}

/// A batch whose conflicts are being resolved. `refusals` has an item for each of `batch`.
pub(super) struct Conflicts<'a, R: Rules> {
    pub rules: &'a R,
    pub state: &'a R::State,
    pub batch: &'a [Proposal<R::Order>],
    pub refusals: &'a mut [Option<ReasonOf<R>>],
    pub chains: Chains,
    pub luck: u64,
}

/// The entries of a batch that are chained to one another. Most batches have none.
#[derive(Default)]
pub(super) struct Chains {
    /// By entry, the one that is chained to it.
    next: BTreeMap<usize, usize>,
    /// By chained entry, the first of its chain.
    heads: BTreeMap<usize, usize>,
}

impl Chains {
    pub fn of<O>(batch: &[Proposal<O>]) -> Chains {
        let mut chains = Chains::default();
        if batch.iter().any(|proposal| proposal.chained) {
            let mut latest = BTreeMap::new();
            for (entry, proposal) in batch.iter().enumerate() {
                if let Some(before) = latest.insert(proposal.id.by, entry)
                    && proposal.chained
                {
                    chains.next.insert(before, entry);
                    chains.heads.insert(entry, chains.head(before));
                }
            }
        }
        chains
    }

    fn head(&self, entry: usize) -> usize {
        self.heads.get(&entry).copied().unwrap_or(entry)
    }
}

impl<R: Rules> Conflicts<'_, R> {
    /// Refuses the losers. `claims` come in the order of the dry run.
    pub fn settle(mut self, claims: &mut Vec<Claim<PropertyOf<R>>>) -> Merges<PropertyOf<R>> {
        claims.sort_by_key(|claim| claim.change.property);
        claims.dedup_by(|later, first| {
            let same = (later.entry, later.change.property) == (first.entry, first.change.property);
            if same {
                first.change.value = later.change.value;
            }
            same
        });

        let mut merges = Merges { mergers: Vec::new(), merged: Vec::new() };
        let mut races = Vec::new();
        let mut end = 0;
        for group in claims.chunk_by_mut(|a, b| a.change.property == b.change.property) {
            end += group.len();
            if group.iter().all(|claim| self.proposer(claim) == self.proposer(&group[0])) {
                continue;
            }
            let property = group[0].change.property;
            match self.rules.reconcile(property) {
                &Reconcile::Combine(how) => {
                    merges.mergers.push(Merger { property, how, values: Vec::new() });
                    merges.merged.extend_from_slice(group);
                }
                Reconcile::RejectAll => {
                    for claim in group {
                        self.refuse(claim.entry, Reason::Contested(property));
                    }
                }
                rule => {
                    group.sort_by_cached_key(|claim| (self.rank(rule, claim), claim.entry));
                    races.push(end - group.len()..end);
                }
            }
        }
        self.pick_winners(claims, &races);
        merges.merged.sort_by_key(|claim| claim.entry);
        merges
    }

    fn proposer(&self, claim: &Claim<PropertyOf<R>>) -> Option<PeerId> {
        self.batch[claim.entry].id.by
    }

    /// The lowest rank wins. A tie goes by the order of the batch, which is earliest first.
    fn rank(&self, rule: &Reconcile, claim: &Claim<PropertyOf<R>>) -> i64 {
        let by = self.proposer(claim);
        match rule {
            Reconcile::Latest => -(claim.entry as i64),
            Reconcile::Priority(peers) => {
                peers.iter().position(|&peer| Some(peer) == by).unwrap_or(peers.len()) as i64
            }
            Reconcile::Draw => mix(self.luck ^ by.map_or(0, |peer| peer.0.into())) as i64,
            Reconcile::Own => {
                let Move { property, value, .. } = claim.change;
                !self.rules.merit(self.state, &self.batch[claim.entry], property, value)
            }
            _ => 0,
        }
    }

    /// Picks the winners of `races`. A race is the range of `claims` on one property, best first.
    ///
    /// A proposal may be first for one property and not for another. It wins only when it is first
    /// for all of them, and those before it in its chain have won. So nobody loses a property to a
    /// proposal that then loses elsewhere. In a deadlock, the earliest proposal wins.
    fn pick_winners(&mut self, claims: &[Claim<PropertyOf<R>>], races: &[Range<usize>]) {
        let mut entered: Vec<(usize, usize)> = (races.iter().enumerate())
            .flat_map(|(race, range)| claims[range.clone()].iter().map(move |c| (c.entry, race)))
            .collect();
        entered.sort_unstable();
        let mut undecided: Vec<_> = entered.chunk_by(|a, b| a.0 == b.0).collect();
        let mut open: Vec<_> = races.iter().map(|range| &claims[range.clone()]).collect();

        let mut deadlocked = false;
        while !undecided.is_empty() {
            let (before, mut blocked) = (undecided.len(), BTreeSet::new());
            undecided.retain(|races| {
                let entry = races[0].0;
                if self.refusals[entry].is_some() {
                    return false;
                }
                let chain = self.chains.head(entry);
                let wins = std::mem::take(&mut deadlocked)
                    || !blocked.contains(&chain)
                        && races.iter().all(|&(_, race)| self.leads(entry, &mut open[race]));
                if wins {
                    races.iter().for_each(|&(_, race)| self.award(entry, &mut open[race]));
                } else {
                    blocked.insert(chain);
                }
                !wins
            });
            deadlocked = undecided.len() == before;
        }
    }

    /// Refuses an entry, and with it the rest of its chain.
    fn refuse(&mut self, entry: usize, reason: ReasonOf<R>) {
        let mut next = Some((entry, reason));
        while let Some((entry, reason)) = next.filter(|&(entry, _)| self.refusals[entry].is_none())
        {
            self.refusals[entry] = Some(reason);
            next = self.chains.next.get(&entry).map(|&next| (next, Reason::ChainBroken));
        }
    }

    fn leads(&self, entry: usize, race: &mut &[Claim<PropertyOf<R>>]) -> bool {
        while race.first().is_some_and(|claim| self.refusals[claim.entry].is_some()) {
            *race = &race[1..];
        }
        race.first().is_none_or(|leader| self.proposer(leader) == self.batch[entry].id.by)
    }

    fn award(&mut self, entry: usize, race: &mut &[Claim<PropertyOf<R>>]) {
        let to = self.batch[entry].id;
        for claim in std::mem::take(race) {
            if self.proposer(claim) != to.by {
                let property = claim.change.property;
                self.refuse(claim.entry, Reason::Lost { property, to });
            }
        }
    }
}
