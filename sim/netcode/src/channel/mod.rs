//! Reliable, ordered messages over a link, made of real packets and acknowledgements.
//!
//! Messages are joined into a stream of bytes, as in TCP, so a large one is split to fit the MTU
//! and small ones share a packet. A packet is a `Header`, the ranges that arrived out of order,
//! a piece of the stream, and then any bytes that the caller piggybacks on it.

mod incoming;
mod lane;
mod outgoing;
mod round_trip;

use serde::{Deserialize, Serialize};

pub use lane::Channels;
pub use outgoing::Room;

use waylay_core::kernel::{Time, wire};

use self::incoming::Incoming;
use self::outgoing::Outgoing;
use self::round_trip::{ACK_DELAY, RoundTrip};

/// The largest message: 64 MiB.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The most bytes that say where a piece of the stream belongs and how long it is.
const PIECE_HEADER: usize = 9;

/// One end of a reliable, ordered channel. It does no I/O, and is given the time on a steady clock.
///
/// Each message arrives exactly once and in order, for as long as neither end restarts. When the
/// other end does, the channel starts afresh and [says so](Arrival::restarted).
///
/// ```
/// # mod waylay { pub use waylay_core::kernel; pub use waylay_netcode::channel as net; }
/// use waylay::kernel::Time;
/// use waylay::net::{Channel, Room};
///
/// let (mut ana, mut ben) = (Channel::new(0), Channel::new(0));
/// let room = Room { bytes: 1200, redundancy: 0 };
/// ana.send(b"hello");
///
/// // The first packet is lost, so the message is sent again when that is due.
/// ana.transmit(Time::ZERO, room, &mut Vec::new());
/// let (now, mut packet) = (ana.due(), Vec::new());
/// ana.transmit(now, room, &mut packet);
///
/// ben.receive(now, &packet).unwrap();
/// assert_eq!(ben.next_message(), Some(&b"hello"[..]));
/// ```
pub struct Channel {
    life: u16,
    remote_life: u16,
    /// Whether this life of the other end has been heard from.
    is_open: bool,
    outgoing: Outgoing,
    incoming: Incoming,
    round_trip: RoundTrip,
    ack_due: Time,
}

#[derive(Serialize, Deserialize)]
struct Header {
    life: u16,
    /// The receiver's life, as far as the sender knows.
    for_life: u16,
    stamps: round_trip::Stamps,
    /// How much of the stream has arrived without a gap.
    received: u64,
    /// How many ranges follow, each as the gap before it and its length.
    ranges: u8,
}

/// What a packet brought, besides messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrival<'a> {
    /// The other end has restarted. Whatever it had not acknowledged has been discarded.
    pub restarted: bool,
    /// What the sender appended to the packet, unless that was overtaken or was meant for an
    /// earlier life. It is not sent again if it is lost.
    pub piggyback: Option<&'a [u8]>,
}

impl Channel {
    /// This end of a channel, on a peer in its [`life`](waylay_core::kernel::Identity::life).
    pub fn new(life: u16) -> Channel {
        Channel {
            life,
            remote_life: 0,
            is_open: false,
            outgoing: Outgoing::default(),
            incoming: Incoming::default(),
            round_trip: RoundTrip::default(),
            ack_due: Time::NEVER,
        }
    }

    /// Queues a message.
    ///
    /// # Panics
    ///
    /// If it is larger than [`MAX_MESSAGE_BYTES`].
    #[inline]
    pub fn send(&mut self, message: &[u8]) {
        assert!(message.len() <= MAX_MESSAGE_BYTES, "a reliable message is at most 64 MiB");
        self.outgoing.push(message);
    }

    /// Takes the next message that has arrived whole.
    #[inline]
    pub fn next_message(&mut self) -> Option<&[u8]> {
        self.incoming.next_message()
    }

    /// How much of the next message has arrived, once all that are whole have been taken.
    pub(crate) fn partly_received(&self) -> usize {
        self.incoming.waiting()
    }

    /// When it next has something to [`transmit`](Channel::transmit).
    #[inline]
    pub fn due(&self) -> Time {
        self.ack_due.min(self.outgoing.due(self.round_trip.timeout()))
    }

    /// Appends one packet to `packet`. Returns whether [`Room::redundancy`] covers all that is
    /// unacknowledged, in which case there is no need to watch [`due`](Channel::due) for as long
    /// as packets keep going out anyway.
    pub fn transmit(&mut self, now: Time, room: Room, packet: &mut Vec<u8>) -> bool {
        let end = packet.len() + room.bytes;
        let ranges = self.incoming.ranges(room.bytes / 64);
        let header = Header {
            life: self.life,
            for_life: self.remote_life,
            stamps: self.round_trip.stamp(now),
            received: self.incoming.received(),
            ranges: ranges.len() as u8,
        };
        wire::put(packet, &header);
        ranges.iter().fold(header.received, |last, range| {
            wire::put(packet, &(range.start - last, range.end - range.start));
            range.end
        });
        let room = Room { bytes: end.saturating_sub(packet.len() + PIECE_HEADER).max(1), ..room };
        let (offset, piece) = self.outgoing.next_piece(now, room, self.round_trip.timeout());
        wire::put_bytes(packet, piece);
        if !piece.is_empty() {
            wire::put(packet, &offset);
        }
        self.ack_due = Time::NEVER;
        self.outgoing.fits(room)
    }

    /// Takes in a packet from the other end.
    pub fn receive<'a>(
        &mut self,
        now: Time,
        mut packet: &'a [u8],
    ) -> Result<Arrival<'a>, wire::Error> {
        let header: Header = wire::take(&mut packet)?;
        if header.life < self.remote_life {
            return Ok(Arrival::default());
        }
        let restarted = header.life > self.remote_life && self.is_open;
        if restarted {
            *self = Channel::new(self.life);
        }
        self.remote_life = header.life;
        if header.for_life != self.life {
            // Answer, so that the other end learns of this life.
            self.ack_due = self.ack_due.min(now + ACK_DELAY);
            return Ok(Arrival { restarted, piggyback: None });
        }
        self.is_open = true;
        let is_latest = self.round_trip.hear(now, header.stamps);
        let is_queueing = self.round_trip.is_queueing();
        self.outgoing.acknowledge_up_to(header.received, is_queueing);
        let mut last = header.received;
        for _ in 0..header.ranges {
            let (gap, length): (u64, u64) = wire::take(&mut packet)?;
            let start = last.saturating_add(gap);
            last = start.saturating_add(length);
            self.outgoing.acknowledge(start..last, is_queueing);
        }
        let piece = wire::take_bytes(&mut packet)?;
        if !piece.is_empty() {
            self.incoming.accept(wire::take(&mut packet)?, piece);
            self.ack_due = self.ack_due.min(now + ACK_DELAY);
        }
        Ok(Arrival { restarted, piggyback: is_latest.then_some(packet) })
    }

    /// The other end's life, as last heard.
    #[inline]
    pub fn remote_life(&self) -> u16 {
        self.remote_life
    }

    /// How many bytes the other end has yet to acknowledge.
    #[inline]
    pub fn unacknowledged(&self) -> usize {
        self.outgoing.unacknowledged()
    }

    /// The smoothed round-trip time and its mean deviation, once one has been measured.
    #[inline]
    pub fn round_trip(&self) -> Option<(Time, Time)> {
        self.round_trip.estimate()
    }

    /// When a packet last showed that the other end hears this one, if one ever has.
    #[inline]
    pub fn last_contact(&self) -> Option<Time> {
        self.round_trip.last_contact()
    }
}
