//! Putting the stream back together.

use std::collections::BTreeMap;
use std::ops::Range;

use waylay_core::kernel::wire;

use super::outgoing::MAX_SPAN;

/// The most ranges that one packet reports.
const MAX_RANGES: usize = 8;

#[derive(Default)]
pub(super) struct Incoming {
    /// How much of the stream has arrived without a gap.
    received: u64,
    /// The end of that, of which the first `taken` bytes have been handed over.
    ready: Vec<u8>,
    taken: usize,
    /// Pieces beyond a gap, by offset. They may overlap.
    early: BTreeMap<u64, Vec<u8>>,
}

impl Incoming {
    #[inline]
    pub fn received(&self) -> u64 {
        self.received
    }

    #[inline]
    pub fn accept(&mut self, offset: u64, piece: &[u8]) {
        if offset > self.received {
            return self.keep(offset, piece);
        }
        self.append(offset, piece);
        while let Some(early) =
            self.early.first_entry().filter(|early| *early.key() <= self.received)
        {
            let (offset, piece) = early.remove_entry();
            self.append(offset, &piece);
        }
    }

    fn keep(&mut self, offset: u64, piece: &[u8]) {
        let is_longer = self.early.get(&offset).is_none_or(|kept| kept.len() < piece.len());
        if is_longer && offset - self.received <= MAX_SPAN {
            self.early.insert(offset, piece.to_vec());
        }
    }

    #[inline]
    fn append(&mut self, offset: u64, piece: &[u8]) {
        let fresh = piece.get((self.received - offset) as usize..).unwrap_or_default();
        if self.taken == self.ready.len() {
            self.ready.clear();
            self.taken = 0;
        } else if self.taken * 2 > self.ready.len() {
            self.ready.drain(..std::mem::take(&mut self.taken));
        }
        self.ready.extend_from_slice(fresh);
        self.received += fresh.len() as u64;
    }

    #[inline]
    pub fn next_message(&mut self) -> Option<&[u8]> {
        let mut rest = self.ready.get(self.taken..).filter(|rest| !rest.is_empty())?;
        let message = wire::take_bytes(&mut rest).ok()?;
        self.taken = self.ready.len() - rest.len();
        Some(message)
    }

    /// The bytes that have arrived without a gap, and have not been handed over.
    pub fn waiting(&self) -> usize {
        self.ready.len() - self.taken
    }

    /// The first few stretches that have arrived beyond a gap.
    #[inline]
    pub fn ranges(&self, most: usize) -> Vec<Range<u64>> {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (&start, piece) in &self.early {
            let (end, is_full) = (start + piece.len() as u64, ranges.len() == most.min(MAX_RANGES));
            match ranges.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ if is_full => break,
                _ => ranges.push(start..end),
            }
        }
        ranges
    }
}
