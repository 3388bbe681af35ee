//! What waits in the event queue: a packet, or a timer of a machine.

use waylay_core::kernel::{Lane, Packet, PeerId, Time};

use crate::world::Digest;

/// Most packets of a game are this small, and are kept in the item itself.
const INLINE: usize = 48;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    /// A packet on its last hop.
    #[default]
    Packet,
    /// A packet on its way to the relay, which passes it on.
    Relayed,
    /// A wake-up that a node asked for.
    Wake,
    /// The end of a slow machine's frame.
    Frame,
}

/// One item of the queue. It is reused, and keeps its buffer.
#[derive(Clone)]
pub(super) struct Queued {
    pub kind: Kind,
    /// The machine that it is going to, and the one that it is meant for in the end.
    pub next_hop: PeerId,
    pub to: PeerId,
    /// For a wake-up, its machine's generation when it was asked for.
    pub generation: u16,
    from: PeerId,
    lane: Lane,
    length: usize,
    inline: [u8; INLINE],
    heap: Vec<u8>,
}

impl Default for Queued {
    fn default() -> Queued {
        let (next_hop, to, from) = (PeerId(0), PeerId(0), PeerId(0));
        Queued {
            kind: Kind::default(),
            next_hop,
            to,
            generation: 0,
            from,
            lane: Lane::default(),
            length: 0,
            inline: [0; INLINE],
            heap: Vec::new(),
        }
    }
}

impl Queued {
    #[inline(always)]
    pub fn set_packet(&mut self, next_hop: PeerId, to: PeerId, packet: Packet<'_>) {
        let Packet { from, lane, bytes } = packet;
        self.kind = if next_hop == to { Kind::Packet } else { Kind::Relayed };
        (self.next_hop, self.to, self.from, self.lane, self.length) =
            (next_hop, to, from, lane, bytes.len());
        match self.inline.get_mut(..bytes.len()) {
            Some(inline) => inline.copy_from_slice(bytes),
            None => bytes.clone_into(&mut self.heap),
        }
    }

    #[inline]
    pub fn set_timer(&mut self, kind: Kind, peer: PeerId, generation: u16) {
        (self.kind, self.next_hop, self.generation) = (kind, peer, generation);
    }

    pub fn packet(&self) -> Packet<'_> {
        Packet {
            from: self.from,
            lane: self.lane,
            bytes: self.inline.get(..self.length).unwrap_or(&self.heap),
        }
    }

    /// Adds this packet's delivery to `digest`, and returns the digest's copy of it. The node
    /// reads that, which leaves the item free to carry its reply.
    #[inline(always)]
    pub fn record<'a>(&self, now: Time, digest: &'a mut Digest) -> Packet<'a> {
        let route =
            u64::from(self.from.0) | u64::from(self.to.0) << 8 | (self.lane.index() as u64) << 16;
        let head = [now.as_micros() as u64, route | (self.length as u64) << 32];
        let bytes = if self.length <= INLINE {
            digest.add_prefix(head, &self.inline, self.length)
        } else {
            digest.add(head, &self.heap)
        };
        Packet { from: self.from, lane: self.lane, bytes }
    }
}
