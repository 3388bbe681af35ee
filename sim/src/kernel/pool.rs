//! Packets and wake-ups in flight, in buffers that are used again and again.

use super::{Lane, PeerId};

/// A place in the [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(pub u32);

impl Slot {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a slot holds, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub cargo: Cargo,
    pub from: PeerId,
    pub to: PeerId,
    pub lane: Lane,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cargo {
    /// A packet on its last hop.
    Packet,
    /// A packet on its way to the relay, which passes it on.
    Relayed,
    /// A wake-up that the peer asked for in the life given.
    Wake(u16),
    /// The end of a slow peer's frame.
    Frame,
}

struct Entry {
    address: Address,
    bytes: Vec<u8>,
}

/// It grows to the most that is ever in flight at once, and no further.
#[derive(Default)]
pub(crate) struct Pool {
    entries: Vec<Entry>,
    free: Vec<Slot>,
}

impl Pool {
    #[inline]
    pub fn put(&mut self, address: Address, bytes: &[u8]) -> Slot {
        let Some(slot) = self.free.pop() else { return self.grow(address, bytes) };
        let entry = &mut self.entries[slot.index()];
        entry.address = address;
        entry.bytes.clear();
        entry.bytes.extend_from_slice(bytes);
        slot
    }

    #[cold]
    fn grow(&mut self, address: Address, bytes: &[u8]) -> Slot {
        self.entries.push(Entry { address, bytes: bytes.to_vec() });
        Slot(self.entries.len() as u32 - 1)
    }

    pub fn duplicate(&mut self, slot: Slot) -> Slot {
        let bytes = std::mem::take(&mut self.entries[slot.index()].bytes);
        let copy = self.put(self.address(slot), &bytes);
        self.entries[slot.index()].bytes = bytes;
        copy
    }

    #[inline]
    pub fn address(&self, slot: Slot) -> Address {
        self.entries[slot.index()].address
    }

    #[inline]
    pub fn set_cargo(&mut self, slot: Slot, cargo: Cargo) {
        self.entries[slot.index()].address.cargo = cargo;
    }

    #[inline]
    pub fn bytes(&self, slot: Slot) -> &[u8] {
        &self.entries[slot.index()].bytes
    }

    #[inline]
    pub fn release(&mut self, slot: Slot) {
        self.free.push(slot);
    }

    /// The most slots that have been in use at once.
    #[inline]
    pub fn size(&self) -> usize {
        self.entries.len()
    }
}
