//! A peer as a list of [`Parts`], each of which brings its own lanes, actions, checks and picture.
//!
//! Waylay's own are [`LockstepPart`](crate::lockstep::LockstepPart),
//! [`PlansPart`](crate::whiteboard::PlansPart), [`AvatarsPart`](crate::avatars::AvatarsPart) and
//! [`BotsPart`](crate::bots::BotsPart). `docs/parts.md` is the manual.

pub use waylay_core::parts::{Action, Others, Part, Parts, Peer};
pub use waylay_harness::parts::{HasParts, PartsModel};
