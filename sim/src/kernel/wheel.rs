//! The event queue: a timing wheel that never compares two events.
//!
//! Time is cut into buckets of 4,096 µs. An event in one of the next 255 buckets joins that
//! bucket's list. When time reaches a bucket, its events are dealt out to one list per
//! microsecond, and a bitmap finds the next list that is not empty. Only events more than a second
//! away wait in a heap. Every list is first in, first out, so events at one time keep the order
//! in which they were scheduled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Slot, Time};

const MICROS: usize = 4096;
const BUCKETS: usize = 256;

/// Slots, ordered by time and then by when they were scheduled.
pub(crate) struct Wheel {
    /// The bucket that time has reached, counted from the start of the run.
    bucket: u64,
    micros: Lists<MICROS, { MICROS / 64 }>,
    buckets: Lists<BUCKETS, { BUCKETS / 64 }>,
    far: BinaryHeap<Reverse<(u64, u64, Slot)>>,
    far_count: u64,
    /// By slot. Kept apart from the packets so that walking a list stays in the cache.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    next: u32,
    /// The microsecond within its bucket.
    micro: u32,
}

impl Wheel {
    pub fn new() -> Wheel {
        Wheel {
            bucket: 0,
            micros: Lists::new(),
            buckets: Lists::new(),
            far: BinaryHeap::new(),
            far_count: 0,
            nodes: Vec::new(),
        }
    }

    /// Schedules `slot`, which is not already waiting. `time` must not be before the last event
    /// popped, nor before the limit of a `pop` that found nothing.
    #[inline]
    pub fn push(&mut self, time: Time, slot: Slot) {
        if slot.index() >= self.nodes.len() {
            self.nodes.resize(2 * slot.index() + 64, Node::default());
        }
        let time = time.as_micros() as u64;
        let (bucket, micro) = (time / MICROS as u64, time as usize % MICROS);
        debug_assert!(bucket >= self.bucket, "an event was scheduled in the past");
        self.nodes[slot.index()].micro = micro as u32;
        match bucket - self.bucket {
            0 => self.micros.append(micro, slot.0, &mut self.nodes),
            1..256 => self.buckets.append(bucket as usize % BUCKETS, slot.0, &mut self.nodes),
            _ => self.push_far(time, slot),
        }
    }

    #[cold]
    fn push_far(&mut self, time: u64, slot: Slot) {
        self.far_count += 1;
        self.far.push(Reverse((time, self.far_count, slot)));
    }

    /// Takes the next event, if it is due before `limit`.
    #[inline]
    pub fn pop(&mut self, limit: Time) -> Option<(Time, Slot)> {
        while self.micros.is_empty() {
            self.advance(limit)?;
        }
        let micro = self.micros.first();
        let time = Time::from_micros((self.bucket * MICROS as u64) as i64 + micro as i64);
        (time < limit).then(|| (time, Slot(self.micros.pop(micro, &mut self.nodes))))
    }

    /// Moves on to the next bucket with an event in it, unless that starts after `limit`.
    fn advance(&mut self, limit: Time) -> Option<()> {
        let bucket = match self.buckets.distance_from(self.bucket as usize % BUCKETS) {
            Some(distance) => self.bucket + distance as u64,
            None => self.far.peek()?.0.0 / MICROS as u64,
        };
        if (bucket * MICROS as u64) as i64 > limit.as_micros() {
            return None;
        }
        self.bucket = bucket;
        if let Some(last) = self.buckets.take(bucket as usize % BUCKETS) {
            let mut slot = self.nodes[last as usize].next;
            loop {
                let Node { next, micro } = self.nodes[slot as usize];
                self.micros.append(micro as usize, slot, &mut self.nodes);
                if slot == last {
                    break;
                }
                slot = next;
            }
        }
        // Far events move in as soon as their bucket is in range, and so ahead of later ones.
        let horizon = (bucket + BUCKETS as u64) * MICROS as u64;
        while let Some(&Reverse((time, _, slot))) =
            self.far.peek().filter(|next| next.0.0 < horizon)
        {
            self.far.pop();
            self.push(Time::from_micros(time as i64), slot);
        }
        Some(())
    }
}

/// `N` circular lists of slots, each known by its last slot, with a two-level bitmap of those
/// that are in use.
struct Lists<const N: usize, const WORDS: usize> {
    last: Box<[u32; N]>,
    used: [u64; WORDS],
    used_words: u64,
}

impl<const N: usize, const WORDS: usize> Lists<N, WORDS> {
    fn new() -> Self {
        Lists { last: Box::new([0; N]), used: [0; WORDS], used_words: 0 }
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.used_words == 0
    }

    #[inline]
    fn is_used(&self, list: usize) -> bool {
        self.used[list / 64 % WORDS] & 1 << (list % 64) != 0
    }

    #[inline]
    fn append(&mut self, list: usize, slot: u32, nodes: &mut [Node]) {
        // A new list is a ring of one, to which the slot is then appended like any other. This
        // spares a branch that cannot be predicted.
        nodes[slot as usize].next = slot;
        let last = std::hint::select_unpredictable(self.is_used(list), self.last[list % N], slot);
        nodes[slot as usize].next = std::mem::replace(&mut nodes[last as usize].next, slot);
        self.last[list % N] = slot;
        self.used[list / 64 % WORDS] |= 1 << (list % 64);
        self.used_words |= 1 << (list / 64 % WORDS);
    }

    /// The first list in use. There must be one.
    #[inline]
    fn first(&self) -> usize {
        let word = self.used_words.trailing_zeros() as usize % WORDS;
        word * 64 + self.used[word].trailing_zeros() as usize
    }

    /// How far it is from `list`, going round, to the next one in use.
    fn distance_from(&self, list: usize) -> Option<usize> {
        let (word, bit) = (list / 64, list % 64);
        (0..=WORDS).find_map(|step| {
            let used = self.used[(word + step) % WORDS]
                & if step == 0 { u64::MAX << bit } else { u64::MAX };
            (used != 0).then(|| step * 64 + used.trailing_zeros() as usize - bit)
        })
    }

    /// Takes the first slot of a list that is in use.
    #[inline]
    fn pop(&mut self, list: usize, nodes: &mut [Node]) -> u32 {
        let last = self.last[list % N];
        let first = nodes[last as usize].next;
        if first == last {
            self.clear(list);
        } else {
            nodes[last as usize].next = nodes[first as usize].next;
        }
        first
    }

    /// Takes a whole list, as its last slot.
    fn take(&mut self, list: usize) -> Option<u32> {
        let last = self.is_used(list).then_some(self.last[list % N]);
        self.clear(list);
        last
    }

    #[inline]
    fn clear(&mut self, list: usize) {
        let word = list / 64 % WORDS;
        self.used[word] &= !(1 << (list % 64));
        self.used_words &= !(u64::from(self.used[word] == 0) << word);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Ties, the edges of buckets and of the wheel, and days.
    fn any_gap() -> impl Strategy<Value = i64> {
        prop_oneof![
            0..3i64,
            4090..4100i64,
            0..100_000i64,
            1_040_000..1_053_000i64,
            0..100_000_000_000i64
        ]
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_wheel_agrees_with_a_binary_heap(
            steps in prop::collection::vec((0..3u8, any_gap(), any::<prop::sample::Index>()), 0..600),
        ) {
            let (mut wheel, mut heap) = (Wheel::new(), BinaryHeap::new());
            let (mut now, mut times, mut free) = (Time::ZERO, Vec::new(), Vec::new());
            let drain = std::iter::repeat_n((0, i64::MAX >> 16, None), steps.len());
            let steps = steps.iter().map(|&(kind, gap, pick)| (kind, gap, Some(pick)));
            for (order, (kind, gap, pick)) in steps.chain(drain).enumerate() {
                let mut time = now + Time::from_micros(gap);
                if kind == 0 {
                    let is_due = heap.peek().is_some_and(|&Reverse((due, _, _))| due < time);
                    let expected = is_due.then(|| heap.pop()).flatten().map(|Reverse((due, _, slot))| (due, slot));
                    prop_assert_eq!(wheel.pop(time), expected);
                    free.extend(expected.map(|(_, slot)| slot));
                    now = expected.map_or(time, |(due, _)| due);
                    continue;
                }
                // Half of the events tie with an earlier one, which may have come from afar.
                if let (2, Some(pick), false) = (kind, pick, times.is_empty()) {
                    time = now.max(*pick.get(&times));
                }
                let slot = free.pop().unwrap_or(Slot(order as u32));
                wheel.push(time, slot);
                heap.push(Reverse((time, order, slot)));
                times.push(time);
            }
            prop_assert!(heap.is_empty());
        }
    }
}
