//! The records that only a recording has: one peer's log of a real match.
//!
//! Its times are on the match's clock, which all peers share to within their latency. `postcard`
//! writes these by position, as it does every record.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{Lane, Packet, PeerId, Tick, Time};

/// How a peer was started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// Whether its pumps follow. A game on other netcode records only its ticks.
    pub has_pumps: bool,
    /// How often it had been started before, in this match.
    pub life: u16,
    /// The most bytes that one of its packets can carry.
    pub max_payload: u16,
    /// The tick after which the match ends, if that is settled. No later one is recorded.
    pub last_tick: Option<Tick>,
    /// The ticks between the states that the log keeps.
    pub states_every: Option<u32>,
}

/// All that a node is given at one time. It is also woken then, if it has asked to be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pump {
    /// What its own player has done since the last pump.
    pub inputs: Vec<Input>,
    /// What has arrived since then.
    pub arrivals: Vec<Arrival>,
}

/// Something that a peer's own player does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// Bytes for `Node::input`.
    Bytes(Lane, Vec<u8>),
    /// The action of a script's `Act`, as RON.
    Action(String),
    /// The player leaves.
    Leave,
}

/// A packet that has arrived, decrypted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    /// Who sent it.
    pub from: PeerId,
    /// What kind of traffic it is.
    pub lane: Lane,
    /// The payload.
    pub bytes: Vec<u8>,
}

impl Arrival {
    pub(crate) fn packet(&self) -> Packet<'_> {
        Packet { from: self.from, lane: self.lane, bytes: &self.bytes }
    }
}

/// A packet that has been sent. A real peer cannot tell what became of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// Whom it is for.
    pub to: PeerId,
    /// What kind of traffic it is.
    pub lane: Lane,
    /// The size of its payload.
    pub bytes: u32,
    /// A hash of its payload.
    pub hash: [u8; 4],
}

/// One measure of the round trip to a neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The neighbour.
    pub to: PeerId,
    /// When it was sent.
    pub sent: Time,
    /// It is `None` if no answer came.
    pub round_trip: Option<Time>,
}
