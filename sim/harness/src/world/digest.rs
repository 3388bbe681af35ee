//! A running hash of small records.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Records are hashed once this many bytes have gathered, since xxh3 is slow on short inputs.
const CHUNK: usize = 4096;

const HEAD: usize = 16;

/// The hash of a sequence of records, the same on every machine.
#[derive(Clone)]
pub struct Digest {
    hash: u64,
    /// The records since the last hashing are its first `filled` bytes. There is always room for
    /// a short record after `CHUNK`.
    buffer: Vec<u8>,
    filled: usize,
}

impl Default for Digest {
    fn default() -> Digest {
        Digest { hash: 0, buffer: vec![0; CHUNK + 256], filled: 0 }
    }
}

impl Digest {
    /// Adds a record, and returns the digest's own copy of `body`. The head must tell one record
    /// from the next, for instance by holding the body's length.
    #[inline(never)]
    pub fn add(&mut self, head: [u64; 2], body: &[u8]) -> &[u8] {
        if self.buffer.len() < CHUNK + HEAD + body.len() {
            self.buffer.resize(CHUNK + HEAD + body.len(), 0);
        }
        self.add_prefix(head, body, body.len())
    }

    /// Adds a record whose body is the first `length` bytes of a short `block`. Copying a whole
    /// block of a known size is quicker than copying a part of it.
    #[inline(always)]
    pub(crate) fn add_prefix(&mut self, head: [u64; 2], block: &[u8], length: usize) -> &[u8] {
        if self.filled >= CHUNK {
            self.hash_chunk();
        }
        let (start, rest) =
            self.buffer[self.filled..self.filled + HEAD + block.len()].split_at_mut(HEAD);
        // Word by word: a wide copy of two words just computed would wait for both to be stored.
        start[..8].copy_from_slice(&head[0].to_le_bytes());
        start[8..].copy_from_slice(&head[1].to_le_bytes());
        rest.copy_from_slice(block);
        self.filled += HEAD + length;
        &rest[..length]
    }

    #[inline(never)]
    fn hash_chunk(&mut self) {
        self.hash = self.value();
        self.filled = 0;
    }

    /// The hash of the records so far.
    pub fn value(&self) -> u64 {
        xxh3_64_with_seed(&self.buffer[..self.filled], self.hash)
    }
}
