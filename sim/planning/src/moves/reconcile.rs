//! Settles the claims that several players lay to one property.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Deserialize;
use waylay_core::kernel::PeerId;

use super::draft::scramble;
use super::{Move, PropertyOf, Proposal, Reason, ReasonOf, Rules};

/// What happens when moves by different players, implemented together, claim one property.
///
/// One player's own moves never conflict: they follow one another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reconcile {
    /// The earliest proposal wins. A tie goes to the player listed first.
    #[default]
    Earliest,
    /// The latest proposal wins. A tie goes to the player listed last.
    Latest,
    /// The player who comes first in this list wins. Those not in it come last, earliest first.
    Priority(Vec<PeerId>),
    /// All are made, and their values merged.
    Combine(Combine),
    /// None is made.
    RejectAll,
    /// A seeded draw, with one lot for each player, picks the winner.
    Draw,
    /// The claim of the greatest [merit](Rules::merit) wins, and then the earliest.
    Own,
    /// There is no conflict: each is evaluated in turn, after the one before has been made.
    InOrder,
}

/// How the values of several moves merge. But for `Sum`, each player's last value counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Combine {
    /// The property changes by the sum of the changes.
    Sum,
    /// It takes the least value.
    Min,
    /// It takes the greatest value.
    Max,
    /// It takes the mean value, rounded down.
    Mean,
}

/// What one proposal of a batch did to one property when it was rehearsed.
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

/// How the conflicts of a batch came out, beyond the refusals.
pub(super) struct Settlement<P> {
    /// Sorted by property.
    pub mergers: Vec<Merger<P>>,
    /// The claims on those properties, sorted by entry.
    pub merged: Vec<Claim<P>>,
}

/// A batch whose claims are to be settled. `refusals` has a place for each of `batch`.
pub(super) struct Contest<'a, R: Rules> {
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

impl<R: Rules> Contest<'_, R> {
    /// Refuses the losers. `claims` come in the order in which they were rehearsed.
    pub fn settle(mut self, claims: &mut Vec<Claim<PropertyOf<R>>>) -> Settlement<PropertyOf<R>> {
        claims.sort_by_key(|claim| claim.change.property);
        claims.dedup_by(|later, first| {
            let same = (later.entry, later.change.property) == (first.entry, first.change.property);
            if same {
                first.change.value = later.change.value;
            }
            same
        });

        let mut settlement = Settlement { mergers: Vec::new(), merged: Vec::new() };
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
                    settlement.mergers.push(Merger { property, how, values: Vec::new() });
                    settlement.merged.extend_from_slice(group);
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
        self.run(claims, &races);
        settlement.merged.sort_by_key(|claim| claim.entry);
        settlement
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
            Reconcile::Draw => scramble(self.luck ^ by.map_or(0, |peer| peer.0.into())) as i64,
            Reconcile::Own => {
                let Move { property, value, .. } = claim.change;
                !self.rules.merit(self.state, &self.batch[claim.entry], property, value)
            }
            _ => 0,
        }
    }

    /// Picks the winners of `races`, each a range of `claims` with the best first.
    ///
    /// A bound set may lead one race and trail in another. It wins only when it leads all of its
    /// races, and those before it in its chain have won theirs, so nobody loses a property to a
    /// proposal that then loses elsewhere. Where every runner is held up, the earliest wins.
    fn run(&mut self, claims: &[Claim<PropertyOf<R>>], races: &[Range<usize>]) {
        let mut entered: Vec<(usize, usize)> = (races.iter().enumerate())
            .flat_map(|(race, range)| claims[range.clone()].iter().map(move |c| (c.entry, race)))
            .collect();
        entered.sort_unstable();
        let mut runners: Vec<_> = entered.chunk_by(|a, b| a.0 == b.0).collect();
        let mut open: Vec<_> = races.iter().map(|range| &claims[range.clone()]).collect();

        let mut deadlocked = false;
        while !runners.is_empty() {
            let (before, mut held_up) = (runners.len(), BTreeSet::new());
            runners.retain(|races| {
                let entry = races[0].0;
                if self.refusals[entry].is_some() {
                    return false;
                }
                let chain = self.chains.head(entry);
                let wins = std::mem::take(&mut deadlocked)
                    || !held_up.contains(&chain)
                        && races.iter().all(|&(_, race)| self.leads(entry, &mut open[race]));
                if wins {
                    races.iter().for_each(|&(_, race)| self.award(entry, &mut open[race]));
                } else {
                    held_up.insert(chain);
                }
                !wins
            });
            deadlocked = runners.len() == before;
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
