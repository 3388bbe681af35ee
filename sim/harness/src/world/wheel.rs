//! The event queue: a timing wheel that never compares two events, over a pool of reused slots.
//!
//! Time is cut into buckets of 4,096 µs. An event in one of the next 255 buckets goes on that
//! bucket's stack. When time reaches a bucket, its events are dealt out to one stack per
//! microsecond, and a bitmap finds the next that is not empty. Being stacked twice, events at one
//! time come out in the order in which they were scheduled. Only events more than a second away
//! wait in a heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use waylay_core::kernel::Time;

const MICROS: usize = 4096;
const BUCKETS: usize = 256;

/// The end of a list. Slot 0 is never used.
const NONE: u32 = 0;

/// Items in order of time, and then of scheduling. It grows to the most that ever wait at once.
pub(super) struct Wheel<T> {
    slots: Vec<Slot<T>>,
    free: u32,
    /// The start of the bucket that time has reached.
    start: u64,
    /// The first slot at each microsecond of that bucket. It is small, to stay in the cache.
    micros: Box<[u32; MICROS]>,
    micros_in_use: Bitmap,
    /// The slot last scheduled in each of the later buckets.
    buckets: [u32; BUCKETS],
    far: BinaryHeap<Reverse<(u64, u64, u32)>>,
    far_count: u64,
}

#[derive(Default)]
struct Slot<T> {
    next: u32,
    /// In a later bucket, its microsecond there. In the present one, itself or a later slot of its
    /// list: a short cut to the end.
    mark: u32,
    item: T,
}

impl<T: Default> Wheel<T> {
    pub fn new() -> Wheel<T> {
        let micros = vec![NONE; MICROS].try_into().expect("the length is right");
        Wheel {
            slots: Vec::new(),
            free: NONE,
            start: 0,
            micros,
            micros_in_use: Bitmap::EMPTY,
            buckets: [NONE; BUCKETS],
            far: BinaryHeap::new(),
            far_count: 0,
        }
    }

    /// How many slots it has.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// Schedules an item, and returns it to be filled in: it is still as its last user left it.
    /// `time` must not be before the last item taken, nor before the last instant that a `pop`
    /// has looked at in vain.
    #[inline(always)]
    pub fn push(&mut self, time: Time) -> &mut T {
        if self.free == NONE {
            self.grow();
        }
        let (index, time) = (self.free, time.as_micros() as u64);
        debug_assert!(time >= self.start, "an event was scheduled in the past");
        if !(MICROS as u64..(MICROS * BUCKETS) as u64).contains(&(time - self.start)) {
            return self.push_near_or_far(time);
        }
        let bucket = (time / MICROS as u64) as usize % BUCKETS;
        let slot = &mut self.slots[index as usize];
        self.free =
            std::mem::replace(&mut slot.next, std::mem::replace(&mut self.buckets[bucket], index));
        slot.mark = time as u32 % MICROS as u32;
        &mut slot.item
    }

    #[inline(never)]
    fn push_near_or_far(&mut self, time: u64) -> &mut T {
        let index = self.free;
        self.free = self.slots[index as usize].next;
        self.place(time, index);
        &mut self.slots[index as usize].item
    }

    /// Puts a slot after every other at its time, wherever that is.
    fn place(&mut self, time: u64, index: u32) {
        let micro = time as usize % MICROS;
        let next = match (time - self.start) / MICROS as u64 {
            0 => return self.append(micro, index),
            ahead if ahead < BUCKETS as u64 => {
                let bucket = (time / MICROS as u64) as usize % BUCKETS;
                std::mem::replace(&mut self.buckets[bucket], index)
            }
            _ => {
                self.far_count += 1;
                self.far.push(Reverse((time, self.far_count, index)));
                NONE
            }
        };
        let slot = &mut self.slots[index as usize];
        (slot.next, slot.mark) = (next, micro as u32);
    }

    /// Links a slot to the end of the list at a microsecond of the present bucket.
    fn append(&mut self, micro: usize, index: u32) {
        let slot = &mut self.slots[index as usize];
        (slot.next, slot.mark) = (NONE, index);
        if self.micros[micro] == NONE {
            self.micros[micro] = index;
            return self.micros_in_use.set(micro);
        }
        let mut last = std::mem::replace(&mut self.slots[self.micros[micro] as usize].mark, index);
        while self.slots[last as usize].next != NONE {
            last = self.slots[last as usize].next;
        }
        self.slots[last as usize].next = index;
    }

    #[cold]
    fn grow(&mut self) {
        let (old, new) = (self.slots.len(), (self.slots.len() * 3 / 2).max(64));
        self.slots.extend(
            (old..new).map(|index| Slot { next: ((index + 1) % new) as u32, ..Slot::default() }),
        );
        self.free = old.max(1) as u32;
    }

    /// Takes the next item, if it is due before `limit`. Its slot is the next to be used again.
    #[inline(always)]
    pub fn pop(&mut self, limit: Time) -> Option<(Time, &T)> {
        while self.micros_in_use.is_empty() {
            self.advance(limit)?;
        }
        let micro = self.micros_in_use.first();
        let time = Time::from_micros((self.start + micro as u64) as i64);
        if time >= limit {
            return None;
        }
        let index = self.micros[micro % MICROS];
        let slot = &mut self.slots[index as usize];
        let (next, mark) = (std::mem::replace(&mut slot.next, self.free), slot.mark);
        (self.free, self.micros[micro % MICROS]) = (index, next);
        if next == NONE {
            self.micros_in_use.clear_first();
        } else if mark != index {
            self.slots[next as usize].mark = mark;
        }
        Some((time, &self.slots[index as usize].item))
    }

    /// Moves on to the next bucket with an item in it, unless that starts at `limit` or later.
    #[inline(always)]
    fn advance(&mut self, limit: Time) -> Option<()> {
        let next = self.start + MICROS as u64;
        let start = if self.buckets[(next / MICROS as u64) as usize % BUCKETS] == NONE {
            self.skip_empty_buckets()?
        } else {
            next
        };
        if start as i64 >= limit.as_micros() {
            return None;
        }
        self.start = start;
        let bucket = (start / MICROS as u64) as usize % BUCKETS;
        let mut index = std::mem::replace(&mut self.buckets[bucket], NONE);
        while index != NONE {
            let slot = &mut self.slots[index as usize];
            let micro = std::mem::replace(&mut slot.mark, index) as usize % MICROS;
            let next = std::mem::replace(&mut self.micros[micro], index);
            index = std::mem::replace(&mut slot.next, next);
            self.micros_in_use.set(micro);
        }
        if !self.far.is_empty() {
            self.bring_in_far();
        }
        Some(())
    }

    /// The start of the next bucket with an item in it.
    #[inline(never)]
    fn skip_empty_buckets(&self) -> Option<u64> {
        let bucket = (self.start / MICROS as u64) as usize;
        match (1..BUCKETS).find(|distance| self.buckets[(bucket + distance) % BUCKETS] != NONE) {
            Some(distance) => Some(self.start + (distance * MICROS) as u64),
            None => self.far.peek().map(|next| next.0.0 - next.0.0 % MICROS as u64),
        }
    }

    /// Far items move in as soon as their bucket is in range, and so ahead of later ones.
    #[inline(never)]
    fn bring_in_far(&mut self) {
        let horizon = self.start + (BUCKETS * MICROS) as u64;
        while let Some(&Reverse((time, _, index))) =
            self.far.peek().filter(|next| next.0.0 < horizon)
        {
            self.far.pop();
            self.place(time, index);
        }
    }
}

/// A set of numbers below 4,096, with a second level that says which words are not zero.
struct Bitmap {
    words: [u64; 64],
    summary: u64,
}

impl Bitmap {
    const EMPTY: Self = Bitmap { words: [0; 64], summary: 0 };

    #[inline]
    fn is_empty(&self) -> bool {
        self.summary == 0
    }

    #[inline]
    fn set(&mut self, number: usize) {
        self.words[number / 64] |= 1 << (number % 64);
        self.summary |= 1 << (number / 64);
    }

    /// The least. There must be one.
    #[inline]
    fn first(&self) -> usize {
        let word = self.summary.trailing_zeros() as usize % 64;
        word * 64 + self.words[word].trailing_zeros() as usize % 64
    }

    /// Takes out the least.
    #[inline]
    fn clear_first(&mut self) {
        let word = &mut self.words[self.summary.trailing_zeros() as usize % 64];
        *word &= word.wrapping_sub(1);
        self.summary &= self.summary.wrapping_sub((*word == 0).into());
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
            let (mut now, mut times) = (Time::ZERO, Vec::new());
            let drain = std::iter::repeat_n((0, 1 << 47, None), steps.len());
            let steps = steps.iter().map(|&(kind, gap, pick)| (kind, gap, Some(pick)));
            for (order, (kind, gap, pick)) in steps.chain(drain).enumerate() {
                let mut time = now + Time::from_micros(gap);
                if kind == 0 {
                    let is_due = heap.peek().is_some_and(|&Reverse((due, _))| due < time);
                    let expected = is_due.then(|| heap.pop()).flatten().map(|Reverse(next)| next);
                    prop_assert_eq!(wheel.pop(time).map(|(due, order)| (due, *order)), expected);
                    now = expected.map_or(time, |(due, _)| due);
                    continue;
                }
                // Half of the events tie with an earlier one, which may have come from afar.
                if let (2, Some(pick), false) = (kind, pick, times.is_empty()) {
                    time = now.max(*pick.get(&times));
                }
                *wheel.push(time) = order;
                heap.push(Reverse((time, order)));
                times.push(time);
            }
            prop_assert!(heap.is_empty());
        }
    }
}
