//! Strings of bits, most significant first, and the codes for numbers that go in them.

/// The largest size of a signed number that is written. Beyond it, a number is clamped.
const LARGEST: i64 = 1 << 54;

/// A packet that ends too soon or holds an impossible number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the packet is not motion in the agreed format")]
pub struct Malformed;

/// Builds a string of bits.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    /// Writes the low `count` bits of `value`; at most 57.
    #[inline]
    pub fn bits(&mut self, value: u64, count: u32) {
        if self.pending_bits + count > 64 {
            self.flush();
        }
        self.pending = self.pending << count | value & ((1 << count) - 1);
        self.pending_bits += count;
    }

    /// Writes one bit.
    #[inline]
    pub fn flag(&mut self, flag: bool) {
        self.bits(flag.into(), 1);
    }

    /// Writes `value` in the Exp-Golomb code of the given order.
    #[inline]
    pub fn unsigned(&mut self, value: u64, order: u32) {
        let shifted = value + (1 << order);
        self.bits(0, shifted.ilog2() - order);
        self.bits(shifted, shifted.ilog2() + 1);
    }

    /// Writes 0, -1, 1, -2, ... as [`unsigned`](Self::unsigned) 0, 1, 2, 3, ...
    #[inline]
    pub fn signed(&mut self, value: i64, order: u32) {
        self.unsigned(zigzag(value), order);
    }

    /// Writes all that `other` holds.
    pub(in crate::motion) fn append(&mut self, other: &BitWriter) {
        other.bytes.iter().for_each(|&byte| self.bits(byte.into(), 8));
        let low = other.pending_bits.min(32);
        self.bits(other.pending >> low, other.pending_bits - low);
        self.bits(other.pending, low);
    }

    /// How many bits [`unsigned`](Self::unsigned) would write.
    pub fn unsigned_bits(value: u64, order: u32) -> u32 {
        2 * (value + (1 << order)).ilog2() + 1 - order
    }

    /// How many bits [`signed`](Self::signed) would write.
    pub fn signed_bits(value: i64, order: u32) -> u32 {
        BitWriter::unsigned_bits(zigzag(value), order)
    }

    /// Writes the width that the largest of `values` needs, then each of them in that width.
    pub fn vector(&mut self, values: &[i64], order: u32) {
        let width = 64 - values.iter().fold(0, |all, &value| all | zigzag(value)).leading_zeros();
        self.unsigned(width.into(), order);
        values.iter().for_each(|&value| self.bits(zigzag(value), width));
    }

    /// How many bits have been written.
    pub fn position(&self) -> usize {
        self.bytes.len() * 8 + self.pending_bits as usize
    }

    /// Pads with zeros to a whole byte, and returns all that was written.
    pub fn finish(&mut self) -> &[u8] {
        self.bits(0, self.pending_bits.wrapping_neg() % 8);
        self.flush();
        &self.bytes
    }

    /// Starts again, keeping the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.pending_bits = 0;
    }

    fn flush(&mut self) {
        while self.pending_bits >= 8 {
            self.pending_bits -= 8;
            self.bytes.push((self.pending >> self.pending_bits) as u8);
        }
    }
}

/// Reads what a [`BitWriter`] wrote.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// The last eight bytes, or as many as there are. Most packets are hardly longer.
    tail: u64,
}

impl<'a> BitReader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> BitReader<'a> {
        let short = || bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let tail = bytes.last_chunk().map_or_else(short, |chunk| u64::from_be_bytes(*chunk));
        BitReader { bytes, position: 0, tail }
    }

    /// Reads `count` bits; at most 57.
    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        if count > 57 || self.position + count as usize > self.bytes.len() * 8 {
            return Err(Malformed);
        }
        let value = self.peek().unbounded_shr(64 - count);
        self.position += count as usize;
        Ok(value)
    }

    /// Reads one bit.
    #[inline]
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    /// Reads a number in the Exp-Golomb code of the given order.
    #[inline]
    pub fn unsigned(&mut self, order: u32) -> Result<u64, Malformed> {
        let zeros = self.peek().leading_zeros();
        self.position += zeros as usize;
        Ok(self.bits(zeros + order + 1)? - (1 << order))
    }

    /// Reads a signed number.
    #[inline]
    pub fn signed(&mut self, order: u32) -> Result<i64, Malformed> {
        self.unsigned(order).map(unzigzag)
    }

    /// Fills `values` from a width and that many bits of each.
    #[inline]
    pub fn vector(&mut self, values: &mut [i64], order: u32) -> Result<(), Malformed> {
        let width = self.unsigned(order)?.try_into().map_err(|_| Malformed)?;
        for value in values {
            *value = unzigzag(self.bits(width)?);
        }
        Ok(())
    }

    /// Whether only padding is left.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.position + 8 > self.bytes.len() * 8 && self.peek() == 0
    }

    /// The bytes that hold the bits from here up to `later`, and how many bits of the first byte
    /// come before them.
    pub(in crate::motion) fn up_to(&self, later: &BitReader<'_>) -> (&'a [u8], u32) {
        (&self.bytes[self.position / 8..later.position.div_ceil(8)], self.position as u32 % 8)
    }

    /// The next 57 bits or more, at the top of a word, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        match self.bytes.get(self.position / 8..).and_then(<[u8]>::first_chunk) {
            Some(chunk) => u64::from_be_bytes(*chunk) << (self.position % 8),
            None => {
                let left = (self.bytes.len() * 8).saturating_sub(self.position);
                self.tail.unbounded_shl(64 - left as u32)
            }
        }
    }
}

#[inline]
fn zigzag(value: i64) -> u64 {
    let value = value.clamp(-LARGEST, LARGEST);
    (value << 1 ^ value >> 63) as u64
}

#[inline]
fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
