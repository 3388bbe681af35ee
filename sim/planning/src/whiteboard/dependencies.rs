//! Which plans use which facts, so that a change reaches only the plans that it can affect.
//!
//! Each fact has a linked list of its *uses*, one for each plan that reads or writes it, in queue
//! order. A use keeps the value that its plan read and the value that it left. A change marks the
//! next use in the list as dirty. That plan is judged again only if the value is not the one that it
//! read, and the use after it becomes dirty only if the value that it leaves has changed too.

use super::order::Order;
use super::table::Table;
use super::{FactId, PlanRules, Slate, World};

/// One use of a fact: a plan's slot, and a place among its uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Link {
    slot: u32,
    index: u32,
}

/// Either end of a list.
const END: Link = Link { slot: u32::MAX, index: 0 };

/// A plan with more uses than this finds one through the fact's list, not by scanning them.
const FEW_USES: usize = 32;

/// The fact of a use that is vacant. Uses keep their places, since links name them.
const VACANT: FactId = FactId(u32::MAX);

#[derive(Clone, Copy, Debug)]
struct Use<F> {
    id: FactId,
    previous: Link,
    next: Link,
    read: F,
    left: F,
    is_dirty: bool,
}

#[derive(Clone, Debug)]
struct Record<F> {
    uses: Vec<Use<F>>,
    /// Whether it is in `dirty`, and whether it must be judged whatever its inputs are.
    is_listed: bool,
    is_forced: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Dependencies<R: PlanRules> {
    /// By fact, the first use and the last.
    ends: Table<[Link; 2]>,
    /// By slot.
    records: Vec<Record<R::Fact>>,
    /// The slots that may need judging, in no order.
    pub dirty: Vec<u32>,
    /// For each use of the plan being judged, its value so far, or `None` if it is not read yet.
    working: Vec<Option<R::Fact>>,
}

impl<R: PlanRules> Default for Dependencies<R> {
    fn default() -> Dependencies<R> {
        Dependencies {
            ends: Table::new([END; 2]),
            records: Vec::new(),
            dirty: Vec::new(),
            working: Vec::new(),
        }
    }
}

impl<R: PlanRules> Dependencies<R> {
    /// The real fact may have changed.
    #[inline]
    pub fn touch(&mut self, id: FactId) {
        self.mark_dirty(self.ends.get(id)[0]);
    }

    /// The plan in `slot` must be judged, and any of its inputs may have changed.
    pub fn force(&mut self, slot: u32) {
        if self.records.len() <= slot as usize {
            let blank = Record { uses: Vec::new(), is_listed: false, is_forced: false };
            self.records.resize(slot as usize + 1, blank);
        }
        let record = &mut self.records[slot as usize];
        record.is_forced = true;
        record.uses.iter_mut().for_each(|used| used.is_dirty = used.id != VACANT);
        self.list(slot);
    }

    /// Takes the plan in `slot` out of every list.
    pub fn withdraw(&mut self, slot: u32) {
        for index in 0..self.records[slot as usize].uses.len() as u32 {
            self.cut(Link { slot, index });
        }
        let record = &mut self.records[slot as usize];
        record.uses.clear();
        record.is_forced = false;
    }

    /// Whether a dirty plan has been withdrawn since it was marked.
    #[inline]
    pub fn unlist_if_gone(&mut self, slot: u32) -> bool {
        let record = &mut self.records[slot as usize];
        record.is_listed = record.is_forced || !record.uses.is_empty();
        !record.is_listed
    }

    /// Brings a dirty plan's inputs up to date, and returns whether it needs judging. Every plan
    /// before it must be up to date.
    #[inline]
    pub fn refresh(&mut self, world: World<'_, R>, slot: u32) -> bool {
        let record = &mut self.records[slot as usize];
        record.is_listed = false;
        let mut has_changed = std::mem::take(&mut record.is_forced);
        for index in 0..record.uses.len() as u32 {
            let link = Link { slot, index };
            let &Use { id, previous, is_dirty, .. } = self.at(link);
            if is_dirty {
                let fact = self.left_by(world, id, previous);
                let used = self.at_mut(link);
                has_changed |= used.read != fact;
                (used.read, used.is_dirty) = (fact, false);
            }
        }
        has_changed
    }

    /// The slate on which to judge the plan in `slot`, once it is [refreshed](Dependencies::refresh).
    #[inline]
    pub fn open<'a>(
        &'a mut self,
        world: World<'a, R>,
        order: &'a Order,
        slot: u32,
    ) -> TrackingSlate<'a, R> {
        self.working.clear();
        self.working.resize(self.records[slot as usize].uses.len(), None);
        TrackingSlate { dependencies: self, world, order, slot, cursor: 0, vacancy: 0 }
    }

    /// Records what the plan in `slot` used and, if it `has_effect`, what it wrote.
    #[inline]
    pub fn close(&mut self, slot: u32, has_effect: bool) {
        for index in 0..self.working.len() {
            let link = Link { slot, index: index as u32 };
            let Some(written) = self.working[index] else {
                self.cut(link);
                continue;
            };
            let used = self.at_mut(link);
            let left = if has_effect { written } else { used.read };
            if used.left != left {
                used.left = left;
                let next = used.next;
                self.mark_dirty(next);
            }
        }
    }

    /// A fact as the plans of at most this `rank` leave it.
    #[inline]
    pub fn fact_at(&self, world: World<'_, R>, order: &Order, id: FactId, rank: u64) -> R::Fact {
        self.left_by(world, id, self.find_gap(order, id, rank).0)
    }

    /// The last use of a fact of at most this `rank`, and the use after it. The search goes in from
    /// both ends, since most plans are put first or last.
    #[inline]
    fn find_gap(&self, order: &Order, id: FactId, rank: u64) -> (Link, Link) {
        let [first, last] = self.ends.get(id);
        let (mut front, mut back) = ((END, first), (last, END));
        while back.0 != END && order.rank(back.0.slot) > rank {
            if order.rank(front.1.slot) > rank {
                return front;
            }
            (front, back) = ((front.1, self.at(front.1).next), (self.at(back.0).previous, back.0));
        }
        back
    }

    #[inline]
    fn left_by(&self, world: World<'_, R>, id: FactId, link: Link) -> R::Fact {
        if link == END { R::fact(world, id) } else { self.at(link).left }
    }

    /// Takes one use out of its list.
    #[inline]
    fn cut(&mut self, link: Link) {
        let used = self.at_mut(link);
        let Use { id, previous, next, .. } = *used;
        let changes_next = used.is_dirty || used.left != used.read;
        (used.id, used.is_dirty) = (VACANT, false);
        if id != VACANT {
            self.join(id, previous, next);
            if changes_next {
                self.mark_dirty(next);
            }
        }
    }

    #[inline]
    fn join(&mut self, id: FactId, previous: Link, next: Link) {
        match previous {
            END => self.ends.get_mut(id)[0] = next,
            _ => self.at_mut(previous).next = next,
        }
        match next {
            END => self.ends.get_mut(id)[1] = previous,
            _ => self.at_mut(next).previous = previous,
        }
    }

    #[inline]
    fn mark_dirty(&mut self, link: Link) {
        if link != END {
            self.at_mut(link).is_dirty = true;
            self.list(link.slot);
        }
    }

    #[inline]
    fn list(&mut self, slot: u32) {
        if !std::mem::replace(&mut self.records[slot as usize].is_listed, true) {
            self.dirty.push(slot);
        }
    }

    #[inline]
    fn at(&self, link: Link) -> &Use<R::Fact> {
        &self.records[link.slot as usize].uses[link.index as usize]
    }

    #[inline]
    fn at_mut(&mut self, link: Link) -> &mut Use<R::Fact> {
        &mut self.records[link.slot as usize].uses[link.index as usize]
    }
}

/// The slate of one plan, which records a use of each fact that it reads or writes.
pub(super) struct TrackingSlate<'a, R: PlanRules> {
    dependencies: &'a mut Dependencies<R>,
    world: World<'a, R>,
    order: &'a Order,
    slot: u32,
    /// The place after the last one used. A plan mostly reads what it read before, in that order.
    cursor: usize,
    /// No use before this place is vacant.
    vacancy: usize,
}

impl<R: PlanRules> TrackingSlate<'_, R> {
    #[inline]
    fn value(&mut self, id: FactId) -> &mut R::Fact {
        let uses = &self.dependencies.records[self.slot as usize].uses;
        let index = match uses.get(self.cursor) {
            Some(used) if used.id == id => self.cursor,
            _ if uses.len() > FEW_USES => self.find_or_add(id),
            _ => uses.iter().position(|used| used.id == id).unwrap_or_else(|| self.find_or_add(id)),
        };
        self.cursor = index + 1;
        let Dependencies { working, records, .. } = &mut *self.dependencies;
        working[index].get_or_insert(records[self.slot as usize].uses[index].read)
    }

    /// The place of the plan's use of a fact, which is added if there is none.
    fn find_or_add(&mut self, id: FactId) -> usize {
        let TrackingSlate { ref mut dependencies, world, order, slot, vacancy, .. } = *self;
        let (previous, next) = dependencies.find_gap(order, id, order.rank(slot));
        if previous.slot == slot {
            return previous.index as usize;
        }
        let read = dependencies.left_by(world, id, previous);
        let used = Use { id, previous, next, read, left: read, is_dirty: false };

        let uses = &mut dependencies.records[slot as usize].uses;
        let index = vacancy + uses[vacancy..].iter().take_while(|used| used.id != VACANT).count();
        self.vacancy = index + 1;
        if let Some(vacant) = uses.get_mut(index) {
            *vacant = used;
        } else {
            uses.push(used);
            dependencies.working.push(None);
        }
        let link = Link { slot, index: index as u32 };
        dependencies.join(id, previous, link);
        dependencies.join(id, link, next);
        index
    }
}

impl<R: PlanRules> Slate<R> for TrackingSlate<'_, R> {
    #[inline]
    fn read(&mut self, id: FactId) -> R::Fact {
        *self.value(id)
    }

    #[inline]
    fn write(&mut self, id: FactId, fact: R::Fact) {
        *self.value(id) = fact;
    }
}
