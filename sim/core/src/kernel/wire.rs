//! Compact bytes for packets and inputs, through `postcard`.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use postcard::Error;

/// Appends the encoding of `value` to `out`.
///
/// It fails only for a type that `postcard` cannot write, such as one that uses serde's `flatten`.
#[inline]
pub fn append<T: Serialize + ?Sized>(out: &mut impl Buffer, value: &T) -> Result<(), Error> {
    postcard::serialize_with_flavor(value, Appender(out))
}

/// Appends one of Waylay's own types, all of which can be written.
#[inline]
pub fn put<T: Serialize + ?Sized>(out: &mut impl Buffer, value: &T) {
    append(out, value).expect("plain data can always be encoded");
}

/// Appends `bytes` after their length, as `postcard` writes a `&[u8]`.
#[inline]
pub fn put_bytes(out: &mut impl Buffer, bytes: &[u8]) {
    match u8::try_from(bytes.len()) {
        Ok(short @ ..0x80) => out.push_byte(short),
        _ => put(out, &(bytes.len() as u64)),
    }
    out.push_bytes(bytes);
}

/// Reads what [`put_bytes`] wrote.
#[inline]
pub fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    match **bytes {
        [short @ ..0x80, ref rest @ ..] if rest.len() >= short.into() => {
            let (taken, rest) = rest.split_at(short.into());
            *bytes = rest;
            Ok(taken)
        }
        _ => take(bytes),
    }
}

/// Reads a `T` from the front of `bytes`, and moves `bytes` past it.
#[inline]
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Error> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    *bytes = rest;
    Ok(value)
}

/// `a == b`, for bytes that are often none. On some processors the C library takes 100 ns to
/// compare two empty slices.
#[inline]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

/// Somewhere to put bytes: a `Vec`, or a `SmallVec`.
pub trait Buffer {
    /// Appends one byte.
    fn push_byte(&mut self, byte: u8);

    /// Appends many.
    fn push_bytes(&mut self, bytes: &[u8]);
}

impl Buffer for Vec<u8> {
    #[inline]
    fn push_byte(&mut self, byte: u8) {
        self.push(byte);
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

impl<const N: usize> Buffer for SmallVec<[u8; N]> {
    #[inline]
    fn push_byte(&mut self, byte: u8) {
        self.push(byte);
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        match bytes.len() {
            ..=4 => bytes.iter().for_each(|&byte| self.push(byte)),
            _ => self.extend_from_slice(bytes),
        }
    }
}

struct Appender<'a, B>(&'a mut B);

impl<B: Buffer> Flavor for Appender<'_, B> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> Result<(), Error> {
        self.0.push_byte(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // Most of these are numbers of a few bytes, for which a call to `memcpy` is dear.
        match *bytes {
            [first] => self.0.push_byte(first),
            [first, second] => self.0.push_bytes(&[first, second]),
            [first, second, third] => self.0.push_bytes(&[first, second, third]),
            _ => self.0.push_bytes(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> Result<(), Error> {
        Ok(())
    }
}
