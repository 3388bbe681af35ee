//! What a datagram between two linked peers holds, once it is opened.
//!
//! A byte of flags, which has the lane too; a probe (1), if any; an answer to one (3); the far end
//! of a packet that is relayed (1); and then the body.

use waylay_core::kernel::{Lane, PeerId};

const PROBE: u8 = 1 << 3;
const ANSWER: u8 = 1 << 4;
const KIND: u8 = 3 << 5;
const PACKET: u8 = 1 << 5;
const RELAYED: u8 = 2 << 5;
const LOBBY: u8 = 3 << 5;

/// The most that a frame adds to its body.
pub(super) const MAX_OVERHEAD: usize = 1 + 1 + 3 + 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Frame<'a> {
    /// The number of a probe of the round trip.
    pub probe: Option<u8>,
    /// The number of a probe of the receiver's, and how long it was held, in tens of microseconds.
    pub answer: Option<(u8, u16)>,
    pub body: Option<Body<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Body<'a> {
    /// A node's packet. If it is relayed, `far` is whom it is for on the way to the relay, and whom
    /// it is from after that.
    Packet { far: Option<PeerId>, lane: Lane, bytes: &'a [u8] },
    /// What the peers' lobbies say to each other.
    Lobby(&'a [u8]),
}

impl<'a> Frame<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        let (kind, far, bytes) = match self.body {
            None => (0, None, &[][..]),
            Some(Body::Lobby(bytes)) => (LOBBY, None, bytes),
            Some(Body::Packet { far, lane, bytes }) => {
                (far.map_or(PACKET, |_| RELAYED) | lane.index() as u8, far, bytes)
            }
        };
        out.push(kind | self.probe.map_or(0, |_| PROBE) | self.answer.map_or(0, |_| ANSWER));
        out.extend(self.probe);
        if let Some((number, held)) = self.answer {
            out.push(number);
            out.extend(held.to_le_bytes());
        }
        out.extend(far.map(|peer| peer.0));
        out.extend_from_slice(bytes);
    }

    pub fn read(mut bytes: &'a [u8]) -> Option<Frame<'a>> {
        let mut byte = || bytes.split_off_first().copied();
        let flags = byte()?;
        let probe = if flags & PROBE == 0 { None } else { Some(byte()?) };
        let answer = match flags & ANSWER {
            0 => None,
            _ => Some((byte()?, u16::from_le_bytes([byte()?, byte()?]))),
        };
        let far = if flags & KIND == RELAYED { Some(PeerId(byte()?)) } else { None };
        let body = match flags & KIND {
            0 => None,
            LOBBY => Some(Body::Lobby(bytes)),
            _ => Some(Body::Packet { far, lane: Lane::new(flags % PROBE), bytes }),
        };
        Some(Frame { probe, answer, body })
    }
}
