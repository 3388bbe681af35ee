//! Positions in the text of a scenario, and settings that remember theirs.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A stretch of one of a scenario's [`Sources`](super::Sources).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Span {
    /// Counted from 1, so that 0 is no source.
    pub(super) source: u32,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Span {
    /// The place of something that was built in code.
    pub const NOWHERE: Span = Span { source: 0, start: 0, end: 0 };

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The part at `range`, counted in bytes from this span's start.
    pub(super) fn part(self, range: Range<usize>) -> Span {
        let at = |offset: usize| (self.start + offset as u32).min(self.end);
        Span { source: self.source, start: at(range.start), end: at(range.end) }
    }

    pub(super) fn first(self, bytes: usize) -> Span {
        self.part(0..bytes)
    }
}

/// A setting with its position, for one that is checked after it is read, such as a name.
///
/// It compares and serialises as the bare value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spanned<T> {
    /// The setting.
    pub value: T,
    /// Where it was written.
    pub span: Span,
}

/// The newtype name by which `Spanned` asks the tree's deserializer for a position.
pub(super) const SPANNED: &str = "$waylay::Spanned";

impl<T> Deref for Spanned<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> From<T> for Spanned<T> {
    fn from(value: T) -> Spanned<T> {
        Spanned { value, span: Span::NOWHERE }
    }
}

impl From<&str> for Spanned<String> {
    fn from(text: &str) -> Spanned<String> {
        text.to_owned().into()
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Spanned<T> {}

impl<T: Ord> PartialOrd for Spanned<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Ord> Ord for Spanned<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.value.cmp(&other.value)
    }
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: Serialize> Serialize for Spanned<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(SPANNED, SpannedVisitor(PhantomData))
    }
}

struct SpannedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for SpannedVisitor<T> {
    type Value = Spanned<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    /// The tree answers with one entry, whose key is the position.
    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Spanned<T>, A::Error> {
        let (span, value) = map.next_entry()?.ok_or_else(|| de::Error::custom("no value"))?;
        Ok(Spanned { value, span })
    }

    /// Any other format has no position to give.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Spanned<T>, D::Error> {
        T::deserialize(inner).map(Spanned::from)
    }
}
