//! Properties, the moves that change them, and the hash that follows those moves.

use std::fmt::Debug;

use waylay_core::kernel::{Stream, Time};

/// The name of one whole number in a strict state.
pub trait Key: Copy + Ord + Debug {
    /// A number that no other property of the same store has, for hashing. Keep it below 2^56,
    /// so that a store made of several can tell its parts apart by the top byte.
    fn key(self) -> u64;
}

/// State that can be read and written one property at a time.
pub trait Store {
    /// Names a property.
    type Property: Key;

    /// The value of `property`.
    fn get(&self, property: Self::Property) -> i64;

    /// Writes `property`. Rules call [`MoveDraft::set`], which can be taken back, and not this.
    fn put(&mut self, property: Self::Property, value: i64);

    /// Visits every property that holds state, once.
    fn properties(&self, visit: &mut dyn FnMut(Self::Property));
}

/// An atomic change to one property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move<P> {
    /// What changes.
    pub property: P,
    /// The value that it had.
    pub before: i64,
    /// The value that it gets.
    pub value: i64,
}

impl<P: Key> Move<P> {
    /// What this move does to the hash of its store, by exclusive or.
    #[inline]
    pub(super) fn hash_change(&self) -> u64 {
        let key = mix(self.property.key());
        mix(key ^ self.before as u64) ^ mix(key ^ self.value as u64)
    }
}

/// The hash of every property of `store`, computed from scratch.
pub fn hash_of<S: Store>(store: &S) -> u64 {
    let mut hash = 0;
    store.properties(&mut |property| {
        hash ^= mix(mix(property.key()) ^ store.get(property) as u64);
    });
    hash
}

/// The SplitMix64 finaliser: one to one, and each input bit flips half the output.
#[inline]
pub(super) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ (word >> 31)
}

/// A transaction on a [`Store`]: the moves that one order has made so far.
///
/// A write takes effect at once, so that the rest of the evaluation sees it. It is also logged, so
/// that it can be undone if the order is refused or this is a dry run.
#[derive(Clone, Debug)]
pub struct MoveDraft<P> {
    pub(super) moves: Vec<Move<P>>,
    pub(super) now: Time,
    pub(super) luck: u64,
}

impl<P> Default for MoveDraft<P> {
    fn default() -> MoveDraft<P> {
        MoveDraft::new(Time::ZERO, 0)
    }
}

impl<P> MoveDraft<P> {
    /// An empty draft, for evaluating orders outside a pipeline. `luck` seeds its dice.
    pub fn new(now: Time, luck: u64) -> MoveDraft<P> {
        MoveDraft { moves: Vec::new(), now, luck }
    }

    /// Changes `property` of `store`, which is the strict state or a part of it.
    #[inline]
    pub fn set<S: Store>(&mut self, store: &mut S, property: S::Property, value: impl Into<i64>)
    where
        P: From<S::Property>,
    {
        let value = value.into();
        if store.get(property) != value {
            self.claim(store, property, value);
        }
    }

    /// Like [`set`](MoveDraft::set), but contends for the property even if its value stays the same.
    #[inline]
    pub fn claim<S: Store>(&mut self, store: &mut S, property: S::Property, value: impl Into<i64>)
    where
        P: From<S::Property>,
    {
        let value = value.into();
        self.moves.push(Move { property: property.into(), before: store.get(property), value });
        store.put(property, value);
    }

    /// The moves so far, in order.
    pub fn moves(&self) -> &[Move<P>] {
        &self.moves
    }

    /// The time of the evaluation.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The rolls of this order. Each call starts them again from the first.
    pub fn dice(&self) -> Stream {
        Stream::new(self.luck, "dice")
    }

    /// Undoes every move after the first `kept`.
    pub fn undo<S: Store<Property = P>>(&mut self, store: &mut S, kept: usize) {
        for undone in self.moves.drain(kept..).rev() {
            store.put(undone.property, undone.before);
        }
    }

    /// Keeps the moves so far, and forgets how to undo them.
    pub fn clear(&mut self) {
        self.moves.clear();
    }
}
