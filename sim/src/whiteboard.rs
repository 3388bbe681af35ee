//! Plans over any rule set: validity, projection, committing and sharing.
//!
//! A game implements [`PlanRules`]. `docs/whiteboard.md` is the manual.

pub use waylay_netcode::plans::{PlannedGame, PlansPart, SharedPlans, checks, declare};
pub use waylay_planning::whiteboard::{
    Alliances, Claim, Clash, Desk, Edit, EditError, FactId, Notice, Plan, PlanId, PlanRules,
    Position, Post, Prefix, Projection, Prospect, Queue, Received, Rehearsal, Sharing, Slate,
    Status, Turn, Whiteboard, Whiteboards, World,
};
