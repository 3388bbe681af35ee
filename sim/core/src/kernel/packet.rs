//! Packets, their lanes, and what a link does with them.

use serde::{Deserialize, Serialize};

use super::{PeerId, Time};

/// A packet as its receiver sees it.
#[derive(Clone, Copy, Debug)]
pub struct Packet<'a> {
    /// Who sent it.
    pub from: PeerId,
    /// What kind of traffic it is.
    pub lane: Lane,
    /// The payload.
    pub bytes: &'a [u8],
}

/// A kind of traffic, like a port. A peer routes by lane, and bytes are counted by lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane(u8);

impl Lane {
    /// How many lanes there are.
    pub const COUNT: usize = 8;

    /// The lane with this number, which must be below [`Lane::COUNT`].
    pub const fn new(number: u8) -> Lane {
        assert!((number as usize) < Lane::COUNT, "there are only 8 lanes");
        Lane(number)
    }

    /// This lane's number.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % Lane::COUNT
    }
}

/// One packet's passage over one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transit {
    /// When it was sent, in true time.
    pub sent: Time,
    /// This hop's sender.
    pub from: PeerId,
    /// This hop's receiver.
    pub to: PeerId,
    /// Its kind of traffic.
    pub lane: Lane,
    /// Its size, header included.
    pub bytes: u32,
    /// What the link did with it.
    pub fate: Fate,
}

/// What a link does with a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// It arrives at this time.
    Arrives(Time),
    /// It arrives twice.
    Duplicated(Time, Time),
    /// It is kept until the link is released.
    Held,
    /// It is lost, by chance or in a recorded outage.
    Lost,
    /// It is dropped by a scripted fault.
    Cut,
    /// It is dropped because the queue is full.
    Overflowed,
    /// It is dropped because it is larger than the MTU.
    TooBig,
}
