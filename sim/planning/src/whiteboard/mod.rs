//! Plans over any rule set: validity, projection, committing and sharing.
//!
//! A plan reveals nothing and triggers nothing, so it can always be taken back, and allies can
//! watch it take shape. A game implements [`PlanRules`], and then uses as much as it needs:
//!
//! | Type | Adds |
//! | --- | --- |
//! | [`Queue`] | One side's plans in order, changed only by an [`Edit`] |
//! | [`Whiteboard`] | A [`Status`] for each, kept up to date, and a [`Projection`] of any prefix |
//! | [`Desk`] | Commits, and suggestions from allies |
//! | [`Whiteboards`] | All of one peer's desks, and its copies of allies' queues |
//!
//! None of them needs a simulator. `tactics::planning` has the rules of the hex game, with an
//! example, and `docs/whiteboard.md` is the manual.

mod alliances;
mod board;
mod clash;
mod clash_watch;
mod commit;
mod dependencies;
mod desk;
mod notice;
mod order;
mod queue;
mod rehearsal;
mod reserved;
mod rules;
mod share;
mod table;

pub use alliances::Alliances;
pub use board::{Change, Prefix, Projection, Whiteboard};
pub use clash::clashes;
pub use clash_watch::{Clash, ClashWatch};
pub use desk::{Desk, MAX_SUGGESTIONS, Suggestion};
pub use notice::{Fate, Halt, Notice};
pub use queue::{Edit, EditError, Plan, PlanId, Position, Queue};
pub use rehearsal::Rehearsal;
pub use rules::{Claim, Data, FactId, PlanRules, Prospect, Slate, Status, Turn, World};
pub use share::{Post, Received, ShareError, Sharing, Version, Whiteboards};
