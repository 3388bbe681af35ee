//! What waits in the event queue: a packet, or a signal to a machine.

use waylay_core::kernel::{Lane, Packet, PeerId, Time};

use crate::world::Digest;

/// Most packets of a game are this small, and are kept in the parcel itself.
const INLINE: usize = 48;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Cargo {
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

/// It is filled again and again, and keeps its buffer.
#[derive(Clone)]
pub(super) struct Parcel {
    pub cargo: Cargo,
    /// The machine that it is going to, and the one that it is meant for in the end.
    pub stop: PeerId,
    pub to: PeerId,
    /// For a wake-up, its machine's generation when it was asked for.
    pub generation: u16,
    from: PeerId,
    lane: Lane,
    length: usize,
    inline: [u8; INLINE],
    spilt: Vec<u8>,
}

impl Default for Parcel {
    fn default() -> Parcel {
        let (stop, to, from) = (PeerId(0), PeerId(0), PeerId(0));
        Parcel {
            cargo: Cargo::default(),
            stop,
            to,
            generation: 0,
            from,
            lane: Lane::default(),
            length: 0,
            inline: [0; INLINE],
            spilt: Vec::new(),
        }
    }
}

impl Parcel {
    #[inline(always)]
    pub fn pack(&mut self, stop: PeerId, to: PeerId, Packet { from, lane, bytes }: Packet<'_>) {
        self.cargo = if stop == to { Cargo::Packet } else { Cargo::Relayed };
        (self.stop, self.to, self.from, self.lane, self.length) =
            (stop, to, from, lane, bytes.len());
        match self.inline.get_mut(..bytes.len()) {
            Some(inline) => inline.copy_from_slice(bytes),
            None => bytes.clone_into(&mut self.spilt),
        }
    }

    #[inline]
    pub fn signal(&mut self, cargo: Cargo, peer: PeerId, generation: u16) {
        (self.cargo, self.stop, self.generation) = (cargo, peer, generation);
    }

    pub fn packet(&self) -> Packet<'_> {
        Packet {
            from: self.from,
            lane: self.lane,
            bytes: self.inline.get(..self.length).unwrap_or(&self.spilt),
        }
    }

    /// Adds this packet's delivery to `digest`, and returns the digest's copy of it. The node
    /// reads that, which leaves the parcel free to carry its reply.
    #[inline(always)]
    pub fn record<'a>(&self, now: Time, digest: &'a mut Digest) -> Packet<'a> {
        let route =
            u64::from(self.from.0) | u64::from(self.to.0) << 8 | (self.lane.index() as u64) << 16;
        let head = [now.as_micros() as u64, route | (self.length as u64) << 32];
        let bytes = if self.length <= INLINE {
            digest.add_prefix(head, &self.inline, self.length)
        } else {
            digest.add(head, &self.spilt)
        };
        Packet { from: self.from, lane: self.lane, bytes }
    }
}
