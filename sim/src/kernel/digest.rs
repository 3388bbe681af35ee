//! A running hash of small records.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Records are hashed once this many bytes have gathered, since xxh3 is slow on short inputs.
const CHUNK: usize = 8 * 1024;

/// The hash of a sequence of records, the same on every machine.
#[derive(Clone, Default)]
pub struct Digest {
    hash: u64,
    pending: Vec<u8>,
}

impl Digest {
    /// Adds a record, and returns the digest's own copy of `body`. The head must tell one record
    /// from the next, for instance by holding the body's length.
    #[inline]
    pub fn add(&mut self, head: [u64; 2], body: &[u8]) -> &[u8] {
        if self.pending.len() >= CHUNK {
            self.hash = self.value();
            self.pending.clear();
        }
        self.pending.extend_from_slice(head.map(u64::to_le_bytes).as_flattened());
        let start = self.pending.len();
        self.pending.extend_from_slice(body);
        &self.pending[start..]
    }

    /// The hash of the records so far.
    pub fn value(&self) -> u64 {
        xxh3_64_with_seed(&self.pending, self.hash)
    }
}
