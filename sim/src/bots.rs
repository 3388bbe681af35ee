//! Real-time enemies that give every player about the same fight, without being in lockstep.
//!
//! Add a [`BotsPart`] to a peer, and give it a [`Brain`]. [`waylay_netcode::bots`] lists the calls
//! to make by hand, and has the rest of the types.
//!
//! ```
//! use waylay::bots::{Brain, Goal, Mind};
//!
//! /// Strikes whoever comes near, and otherwise stands still.
//! struct Sentry {
//!     reach: f64,
//! }
//!
//! impl Brain for Sentry {
//!     fn think(&mut self, mind: &mut Mind<'_>) {
//!         if let Some((victim, _)) = mind.nearest_avatar(self.reach).filter(|_| mind.is_done()) {
//!             mind.decide(Goal::Melee(victim));
//!         }
//!     }
//! }
//! ```

pub use waylay_netcode::bots::{
    Action, Aim, AvatarId, Bot, BotId, Bots, BotsPart, Brain, Cast, CoverId, Decision, Goal, LANE,
    LANES, Mind, Order, Property, Setup, Table, TableEvent, check, declare,
};
