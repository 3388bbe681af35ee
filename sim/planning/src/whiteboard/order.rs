//! Order maintenance: a list that compares any two slots in constant time, and inserts anywhere.
//!
//! The slots form a linked list, and each has a rank that rises along it. Where two ranks leave no
//! room between them, a few that follow are spread out, as Dietz and Sleator describe.

/// The most room that is left between two ranks.
const SPACING: u64 = 1 << 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Order {
    /// Apart from the links, since judging reads many ranks and no links.
    ranks: Vec<u64>,
    links: Vec<Links>,
    first: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Links {
    previous: Option<u32>,
    next: Option<u32>,
}

impl Order {
    #[inline]
    pub fn rank(&self, slot: u32) -> u64 {
        self.ranks[slot as usize]
    }

    #[inline]
    pub fn previous(&self, slot: u32) -> Option<u32> {
        self.links[slot as usize].previous
    }

    /// The slot after `slot`, or the first.
    #[inline]
    pub fn after(&self, slot: Option<u32>) -> Option<u32> {
        slot.map_or(self.first, |slot| self.links[slot as usize].next)
    }

    pub fn slots(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first, |&slot| self.after(Some(slot)))
    }

    /// Puts `slot` after `previous`, or first.
    pub fn insert(&mut self, slot: u32, previous: Option<u32>) {
        if self.links.len() <= slot as usize {
            self.links.resize(slot as usize + 1, Links::default());
            self.ranks.resize(slot as usize + 1, 0);
        }
        let next = self.after(previous);
        self.join(previous, Some(slot));
        self.join(Some(slot), next);
        if !self.spread(previous, 1) {
            self.spread(None, u64::MAX);
        }
    }

    pub fn remove(&mut self, slot: u32) {
        let Links { previous, next } = self.links[slot as usize];
        self.join(previous, next);
    }

    fn join(&mut self, left: Option<u32>, right: Option<u32>) {
        match left {
            Some(left) => self.links[left as usize].next = right,
            None => self.first = right,
        }
        if let Some(right) = right {
            self.links[right as usize].previous = left;
        }
    }

    /// Ranks anew the shortest run after `start` that has room and `least` slots, or reaches the
    /// end. Returns whether there was one.
    fn spread(&mut self, start: Option<u32>, least: u64) -> bool {
        let floor = start.map_or(0, |slot| self.rank(slot));
        let (mut end, mut count) = (self.after(start), 0);
        let room = loop {
            (end, count) = (self.after(end), count + 1);
            let room = end.map_or(u64::MAX, |slot| self.rank(slot)) - floor;
            match end {
                _ if room > count * count && (count >= least || end.is_none()) => break room,
                None => return false,
                Some(_) => {}
            }
        };
        let (step, mut slot) = (SPACING.min(room / (count + 1)), start);
        for place in 1..=count {
            slot = self.after(slot);
            self.ranks[slot.expect("the run was counted") as usize] = floor + step * place;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_ranks_rise(order: &Order) {
        let ranks: Vec<u64> = order.slots().map(|slot| order.rank(slot)).collect();
        assert!(ranks.is_sorted_by(|a, b| a < b), "{ranks:?}");
    }

    #[test]
    fn ranks_rise_however_often_one_gap_is_split() {
        let mut order = Order::default();
        order.insert(0, None);
        order.insert(1, Some(0));
        for slot in 2..3000 {
            let previous = [None, Some(0), Some(slot - 1)][slot as usize / 1000];
            order.insert(slot, previous);
            assert_ranks_rise(&order);
        }
    }

    #[test]
    fn ranks_start_again_when_they_run_out_at_the_top() {
        let mut order = Order::default();
        order.insert(0, None);
        order.ranks[0] = u64::MAX - 1;
        order.insert(1, Some(0));
        assert_eq!([order.rank(0), order.rank(1)], [SPACING, 2 * SPACING]);
    }
}
