//! The facts that a queue's plans [reserve](super::PlanRules::reserves), and the gaps between them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::FactId;

#[derive(Clone, Debug, Default)]
pub(super) struct Reserved {
    /// How many plans reserve each.
    counts: BTreeMap<FactId, u32>,
    /// Facts that none reserves, among them the one after each run of reserved ones.
    gaps: BTreeSet<FactId>,
}

impl Reserved {
    pub fn add(&mut self, id: FactId) {
        *self.counts.entry(id).or_default() += 1;
        self.gaps.remove(&id);
        let next = FactId(id.0.saturating_add(1));
        if !self.counts.contains_key(&next) {
            self.gaps.insert(next);
        }
    }

    pub fn remove(&mut self, id: FactId) {
        match self.counts.entry(id) {
            Entry::Occupied(mut count) if *count.get() > 1 => *count.get_mut() -= 1,
            _ => {
                self.counts.remove(&id);
                self.gaps.insert(id);
            }
        }
    }

    pub fn first_free(&self, from: FactId) -> Option<FactId> {
        if self.counts.contains_key(&from) {
            self.gaps.range(from..).next().copied()
        } else {
            Some(from)
        }
    }
}
