//! Compact bytes for packets and inputs, through `postcard`.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

pub use postcard::Error;

/// Appends the encoding of `value` to `out`.
///
/// It fails only for a type that `postcard` cannot write, such as one that uses serde's `flatten`.
#[inline]
pub fn append<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) -> Result<(), Error> {
    postcard::serialize_with_flavor(value, Appender(out))
}

/// Appends one of Waylay's own types, all of which can be written.
#[inline]
pub(crate) fn put<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) {
    append(out, value).expect("plain data can always be encoded");
}

/// Appends `bytes` after their length, so that [`take`] can read them as a `&[u8]`.
#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, &(bytes.len() as u64));
    out.extend_from_slice(bytes);
}

/// Reads a `T` from the front of `bytes`, and moves `bytes` past it.
#[inline]
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Error> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    *bytes = rest;
    Ok(value)
}

struct Appender<'a>(&'a mut Vec<u8>);

impl Flavor for Appender<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> Result<(), Error> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // Most of these are numbers of a byte or two, for which a call to `memcpy` is dear.
        match *bytes {
            [byte] => self.0.push(byte),
            [first, second] => self.0.extend_from_slice(&[first, second]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> Result<(), Error> {
        Ok(())
    }
}
