//! Fills packets with entries, as many to each as fit.

use super::Policy;
use crate::motion::{BitWriter, Layout};

pub(super) struct Packer {
    stamp_bits: u32,
    /// The most bits in a packet. Only an entry that is too long by itself goes beyond that.
    room: usize,
    packet: BitWriter,
    /// One more than the last entity in the packet, or 0 if that is empty.
    next_id: u64,
    entry: BitWriter,
}

impl Packer {
    pub fn new(layout: &Layout) -> Packer {
        Packer {
            stamp_bits: layout.stamp_bits(),
            room: layout.max_payload.saturating_mul(8),
            packet: BitWriter::default(),
            next_id: 0,
            entry: BitWriter::default(),
        }
    }

    /// Adds the entry that `policy` writes for entity `id`. Entities come in order of number.
    pub fn add(&mut self, tick: i64, id: u32, policy: &mut dyn Policy, send: impl FnMut(&[u8])) {
        self.entry.clear();
        policy.write(&mut self.entry);
        let gap = BitWriter::unsigned_bits(u64::from(id) - self.next_id, 0) as usize;
        if self.packet.position() + gap + self.entry.position() > self.room {
            self.close(send);
        }
        if self.next_id == 0 {
            self.packet.bits(tick as u64, self.stamp_bits);
        }
        self.packet.unsigned(u64::from(id) - self.next_id, 0);
        self.packet.append(&self.entry);
        self.next_id = u64::from(id) + 1;
    }

    /// Sends the packet in hand, unless it is empty.
    pub fn close(&mut self, mut send: impl FnMut(&[u8])) {
        if std::mem::take(&mut self.next_id) > 0 {
            send(self.packet.finish());
            self.packet.clear();
        }
    }
}
