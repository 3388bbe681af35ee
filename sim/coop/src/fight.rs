//! Real-time bots in the built-in game: they fight its avatars, and their table is in its strict state.

use waylay_core::kernel::{Context, Failure, PeerId};
use waylay_core::value::Names;
use waylay_netcode::bots::{Bots, Cast};
use waylay_netcode::lockstep::Lockstep;
use waylay_netcode::motion::Vec3;

use crate::avatars::{self, Avatars};
use crate::strict::{Command, Order, Strict};

impl Cast for avatars::Setup {
    fn names(&self) -> Names {
        self.names().clone()
    }

    fn owners(&self) -> Vec<PeerId> {
        (0..self.names().len()).map(|avatar| self.owner(avatar)).collect()
    }

    fn starts(&self) -> Vec<Vec3> {
        (0..self.names().len()).map(|avatar| self.start(avatar)).collect()
    }
}

/// Shows the bots the strict state, after an update of the lockstep.
#[inline]
pub(super) fn follow(bots: &mut Bots, lockstep: &Lockstep<Strict>, cx: &mut Context<'_>) {
    if let Some(strict) = lockstep.state() {
        bots.follow(&strict.state().bots, lockstep.is_member(), cx);
    }
}

/// Runs the bots, and submits their orders as this player's moves.
#[inline]
pub(super) fn poll(
    bots: &mut Bots,
    lockstep: &mut Lockstep<Strict>,
    avatars: &Avatars,
    cx: &mut Context<'_>,
) -> Result<(), Failure> {
    bots.poll(avatars.poses(), cx)?;
    bots.orders().try_for_each(|order| lockstep.submit(&Command::Submit(Order::Bots(order)), cx))
}
