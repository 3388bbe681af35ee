//! The default checksum: a hash of all that serde sees, whatever the order of a map or hash set.

use std::cell::{Cell, RefCell};

use serde::ser::{self, Serialize, SerializeSeq};
use xxhash_rust::xxh3::xxh3_64;

use super::Failure;
use crate::value::is_in_hash_order;

/// What a log calls the way in which [`checksum()`] hashes a state. Other hashes take another name.
pub const CHECKSUM_METHOD: &str = "serde-xxh3";

/// A hash of `state` that is the same on every machine. Every NaN counts as one value, since
/// processors differ in which they produce.
///
/// If the state refuses to be serialised, the hash means nothing, and the run in which it was
/// asked for fails.
pub fn checksum<T: Serialize + ?Sized>(state: &T) -> u64 {
    hash(state, 1)
}

/// A hash of `state` that, unlike its checksum, shows the order of its maps and hash sets.
pub fn checksum_in_order(state: &impl Serialize) -> Result<u64, Failure> {
    let errors = ChecksumErrors::from_now();
    let order = hash(state, 0x9e37_79b9_7f4a_7c15);
    errors.require_none().map(|()| order)
}

#[inline]
fn hash<T: Serialize + ?Sized>(state: &T, weight: u64) -> u64 {
    let mut bytes = Bytes { buffer: [0; CHUNK + WIDEST], filled: 0, weight };
    if state.serialize(&mut bytes).is_err() {
        ERRORS.set(ERRORS.get().wrapping_add(1));
    }
    bytes.take_hash()
}

thread_local! {
    /// How many values have failed to serialise on this thread, and the reason of the last.
    static ERRORS: Cell<u32> = const { Cell::new(0) };
    static REASON: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Tells whether any checksum on this thread has failed to serialise its value since some moment.
///
/// A checksum is a plain number, which a game may mix with others or keep in its state, so it
/// cannot carry the error. Whoever calls into the game asks here afterwards.
#[derive(Clone, Copy)]
pub struct ChecksumErrors(u32);

impl ChecksumErrors {
    /// Starts to count from now.
    #[inline]
    pub fn from_now() -> ChecksumErrors {
        ChecksumErrors(ERRORS.get())
    }

    /// Fails if there has been an error since.
    #[inline]
    pub fn require_none(self) -> Result<(), Failure> {
        if ERRORS.get() == self.0 { Ok(()) } else { Err(last_error()) }
    }
}

#[cold]
fn last_error() -> Failure {
    REASON.with_borrow(|reason| {
        Failure::new(format_args!(
            "a checksum cannot be taken, since a value refuses to be serialised: {reason}. Change \
             that, or give the game a `checksum` of its own that leaves the value out"
        ))
    })
}

/// A failure to serialise. Its reason is in `REASON`, so that every call need not return room for one.
#[derive(Debug, thiserror::Error)]
#[error("a value refuses to be serialised")]
struct Error;

impl ser::Error for Error {
    fn custom<T: std::fmt::Display>(reason: T) -> Error {
        REASON.set(reason.to_string());
        Error
    }
}

/// Bytes are hashed once this many have gathered, while they are still in the fastest cache.
const CHUNK: usize = 2048;

/// The size of the widest number.
const WIDEST: usize = 16;

/// Writes numbers at their full width, which is far faster than packing them.
struct Bytes {
    buffer: [u8; CHUNK + WIDEST],
    filled: usize,
    /// What a map's sum is multiplied by before each entry is added. With 1, order does not count.
    weight: u64,
}

impl Bytes {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), Error> {
        let mut at = self.filled;
        if at > CHUNK {
            self.condense();
            at = size_of::<u64>();
        }
        self.buffer[at..at + N].copy_from_slice(&bytes);
        self.filled = at + N;
        Ok(())
    }

    /// Puts the hash of the bytes so far in their place.
    #[cold]
    fn condense(&mut self) {
        let hash = self.take_hash();
        self.buffer[..size_of::<u64>()].copy_from_slice(&hash.to_le_bytes());
    }

    /// The hash of the bytes so far. The next start afresh.
    fn take_hash(&mut self) -> u64 {
        xxh3_64(&self.buffer[..std::mem::take(&mut self.filled)])
    }
}

macro_rules! numbers {
    ($($serialize:ident $type:ty,)*) => {$(
        #[inline]
        fn $serialize(self, value: $type) -> Result<(), Error> {
            self.put(value.to_le_bytes())
        }
    )*};
}

impl<'a> ser::Serializer for &'a mut Bytes {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = List<'a>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Map<'a>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.serialize_u32(if value.is_nan() { u32::MAX } else { value.to_bits() })
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        self.serialize_u64(if value.is_nan() { u64::MAX } else { value.to_bits() })
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.put([value.into()])
    }

    fn serialize_char(self, value: char) -> Result<(), Error> {
        self.serialize_u32(value.into())
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Error> {
        self.serialize_u64(xxh3_64(value))
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Error> {
        self.put([0])
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.put([1])?;
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), Error> {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        _: &'static str,
        variant: u32,
        _: &'static str,
    ) -> Result<(), Error> {
        self.serialize_u32(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        variant: u32,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        self.serialize_u32(variant)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<List<'a>, Error> {
        Ok(List { bytes: self, count: 0 })
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        if is_in_hash_order::<I>() {
            return self.collect_map(items.into_iter().map(|item| (item, ())));
        }
        let mut list = self.serialize_seq(None)?;
        items.into_iter().try_for_each(|item| list.serialize_element(&item))?;
        list.end()
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        variant: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        self.serialize_u32(variant).map(|()| self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Map<'a>, Error> {
        Ok(Map { before: self.take_hash(), bytes: self, sum: 0 })
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        variant: u32,
        _: &'static str,
        len: usize,
    ) -> Result<Self, Error> {
        self.serialize_tuple_variant(name, variant, "", len)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! in_order {
    ($($trait:ident::$add:ident($($key:ty)?)),*) => {$(
        impl ser::$trait for &mut Bytes {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $add<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Result<(), Error> {
                value.serialize(&mut **self)
            }

            // Without a mark, it would not show which of two fields was left out.
            $(fn skip_field(&mut self, name: $key) -> Result<(), Error> {
                name.serialize(&mut **self)
            })?

            #[inline]
            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

in_order!(
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&'static str),
    SerializeStructVariant::serialize_field(&'static str)
);

struct List<'a> {
    bytes: &'a mut Bytes,
    count: u64,
}

impl SerializeSeq for List<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.count += 1;
        value.serialize(&mut *self.bytes)
    }

    #[inline]
    fn end(self) -> Result<(), Error> {
        self.bytes.put(self.count.to_le_bytes())
    }
}

/// Each entry is hashed alone, and the hashes are added up.
struct Map<'a> {
    bytes: &'a mut Bytes,
    /// The hash of all that came before the map.
    before: u64,
    sum: u64,
}

impl ser::SerializeMap for Map<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        key.serialize(&mut *self.bytes)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        value.serialize(&mut *self.bytes)?;
        self.sum = self.sum.wrapping_mul(self.bytes.weight).wrapping_add(self.bytes.take_hash());
        Ok(())
    }

    fn end(self) -> Result<(), Error> {
        (self.before, self.sum).serialize(self.bytes)
    }
}
