//! Plans over any rule set: validity, projection, committing and sharing.
//!
//! A game implements [`PlanRules`]. `docs/whiteboard.md` is the manual.

pub use waylay_netcode::plans::{
    Milestone, PlannedGame, PlansPart, SECRECY, SharedPlans, checks, declare,
};
pub use waylay_planning::whiteboard::{
    Alliances, Change, Claim, Clash, ClashWatch, Data, Desk, Edit, EditError, FactId, Fate, Halt,
    MAX_SUGGESTIONS, Notice, Plan, PlanId, PlanRules, Position, Post, Prefix, Projection, Prospect,
    Queue, Received, Rehearsal, ShareError, Sharing, Slate, Status, Suggestion, Turn, Version,
    Whiteboard, Whiteboards, World, clashes,
};
