//! The lockstep as a [`Node`] of its own.

use waylay_core::kernel::{Context, Failure, Lane, Node, Packet};

use super::{Game, Lockstep};

/// A peer that is only a lockstep.
pub struct GamePeer<G: Game> {
    /// Its lockstep, with its copy of the game.
    pub lockstep: Lockstep<G>,
}

impl<G: Game> Node for GamePeer<G> {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.lockstep.receive(packet, cx)?;
        if cx.has_more_packets() { Ok(()) } else { self.wake(cx) }
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.lockstep.run(cx, |_, _| {})
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.lockstep.leave(cx);
        self.wake(cx)
    }

    fn input(&mut self, _: Lane, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        self.lockstep.input(bytes, cx)
    }
}
