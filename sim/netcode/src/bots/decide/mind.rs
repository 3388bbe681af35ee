//! What a brain is given to think with.

use waylay_core::kernel::{Stream, Time};

use crate::bots::spatial::SpatialIndex;
use crate::bots::strict::Permit;
use crate::bots::{AvatarId, Bot, Decision, Setup};
use crate::motion::Vec3;

/// What all of a peer's authorities see on one frame.
pub(in crate::bots) struct Surroundings<'a> {
    pub setup: &'a Setup,
    pub now: Time,
    pub interval: Time,
    /// The avatars of the players who are present.
    pub avatars: &'a SpatialIndex,
}

/// The AI of one bot. It exists only on that bot's authority, and knows nothing of the network.
///
/// A new authority makes a new brain, which finds the bot in the middle of its goal.
/// The page of `waylay::bots` has an example.
pub trait Brain {
    /// Looks around, and [decides](Mind::decide) whatever it likes.
    fn think(&mut self, mind: &mut Mind<'_>);
}

impl<F: FnMut(&mut Mind<'_>)> Brain for F {
    fn think(&mut self, mind: &mut Mind<'_>) {
        self(mind);
    }
}

/// What a [`Brain`] sees and decides through, for one thought of one bot.
///
/// A brain cannot change its bot. It can only decide, and a decision takes effect on the authority
/// by being read from the very bytes that the others are sent.
///
/// ```compile_fail,E0596
/// # mod waylay { pub use waylay_netcode::*; }
/// fn cheat(mind: &mut waylay::bots::Mind<'_>, other: &mut waylay::bots::Bot) {
///     std::mem::swap(&mut *mind.bot(), other);
/// }
/// ```
///
/// Only an authority is given a mind. All that another peer has is a [`Bot`], which cannot decide.
///
/// ```compile_fail,E0599
/// # mod waylay { pub use waylay_netcode::*; }
/// fn usurp(bot: &mut waylay::bots::Bot) {
///     bot.decide(waylay::bots::Goal::Idle);
/// }
/// ```
pub struct Mind<'a> {
    pub(super) _permit: &'a Permit,
    pub(super) bot: &'a Bot,
    pub(super) around: &'a Surroundings<'a>,
    pub(super) goal_since: Time,
    pub(super) luck: &'a mut Stream,
    pub(super) decisions: &'a mut Vec<Decision>,
}

impl<'a> Mind<'a> {
    /// The bot that it thinks for.
    pub fn bot(&self) -> &'a Bot {
        self.bot
    }

    /// The arena, the names and the settings.
    pub fn setup(&self) -> &'a Setup {
        self.around.setup
    }

    /// Where the bot started.
    pub fn home(&self) -> Vec3 {
        self.around.setup.entries[self.bot.row].home
    }

    /// The time from one thought to the next.
    pub fn interval(&self) -> Time {
        self.around.interval
    }

    /// How long the bot has had its goal.
    pub fn goal_age(&self) -> Time {
        self.around.now - self.goal_since
    }

    /// Whether it has reached that goal. [`Idle`](crate::bots::Goal::Idle) is reached at once.
    pub fn is_done(&self) -> bool {
        self.around.now >= self.bot.trajectory.end
    }

    /// Where this peer shows `avatar`, if it does and that player is in the game.
    pub fn avatar(&self, avatar: AvatarId) -> Option<Vec3> {
        self.around.avatars.position(avatar.index())
    }

    /// The nearest such avatar within `limit`, and its distance.
    pub fn nearest_avatar(&self, limit: f64) -> Option<(AvatarId, f64)> {
        let nearest = self.around.avatars.nearest(self.bot.position, limit, |_, _| true);
        nearest.map(|(index, distance)| (AvatarId(index as u16), distance))
    }

    /// Random numbers that depend only on the seed, the bot's name and its epoch.
    pub fn luck(&mut self) -> &mut Stream {
        self.luck
    }

    /// Decides. A goal is ignored while the bot has one that a script forced on it.
    pub fn decide(&mut self, decision: impl Into<Decision>) {
        self.decisions.push(decision.into());
    }
}
