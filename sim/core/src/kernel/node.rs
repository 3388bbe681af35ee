//! The trait for netcode of your own: packets and wake-ups, in and out.

use super::{Context, Failure, Lane, Packet};

/// One peer's program. It learns of the others only from the packets that reach it.
///
/// A node need not be `Send`, `Clone` or serde. An error ends the run, and fails it.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use waylay::kernel::{Context, Failure, Node, Packet, Time};
///
/// /// Sends a heartbeat to everyone each second, and counts those that it receives.
/// struct Heartbeat {
///     received: u32,
/// }
///
/// impl Node for Heartbeat {
///     fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
///         self.wake(cx)
///     }
///
///     fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
///         self.received += 1;
///         Ok(())
///     }
///
///     fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
///         cx.others().into_iter().for_each(|peer| cx.send(peer, b"alive"));
///         cx.wake_after(Time::from_secs(1));
///         Ok(())
///     }
/// }
/// ```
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

    /// In a real match, the game's own loop has given input, for the part that has `lane`. It is
    /// bytes so that a log can hold it. The node is woken afterwards, or started if it has yet to be.
    #[expect(unused_variables, reason = "the names document the hook")]
    fn input(&mut self, lane: Lane, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        Err(Failure::new("it was given input, and has no `Node::input`"))
    }
}

impl<N: Node + ?Sized> Node for Box<N> {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        N::start(self, cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        N::receive(self, packet, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        N::wake(self, cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        N::leave(self, cx)
    }

    fn input(&mut self, lane: Lane, bytes: &[u8], cx: &mut Context<'_>) -> Result<(), Failure> {
        N::input(self, lane, bytes, cx)
    }
}
