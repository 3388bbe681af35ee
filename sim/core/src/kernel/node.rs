//! The door for those who test their own netcode: packets and wake-ups, in and out.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Context, PeerId};

/// One peer's program. It learns of the others only from the packets that reach it.
///
/// A node need not be `Send`, `Clone` or serde. An error ends the run, and fails it.
pub trait Node {
    /// The peer has started, for the first time or after a crash.
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure>;

    /// A packet has arrived.
    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure>;

    /// A time asked for with [`Context::wake_at`] or [`Context::wake_after`] has come.
    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure>;

    /// The player wants to leave. The node runs on until it calls [`Context::exit`], which by
    /// default is at once.
    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        cx.exit();
        Ok(())
    }
}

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

/// Why a node cannot go on. `?` makes one from any error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(Box<str>);

impl Failure {
    /// A failure with this message.
    pub fn new(message: impl fmt::Display) -> Failure {
        Failure(message.to_string().into())
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Failure {
        Failure::new(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
