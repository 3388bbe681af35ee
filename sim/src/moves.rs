//! The move pipeline: the one path by which strict state changes.
//!
//! A game implements [`Store`] and [`Rules`], and keeps a [`Pipeline`] in its state.
//! [`waylay_planning::moves`] has a complete example, and the rest of the types.

pub use waylay_planning::moves::{
    Approval, Combine, Condition, Edit, Key, Move, MoveDraft, MoveId, MoveSettings, Notice,
    Occasion, Pipeline, PlayerNames, PropertyId, PropertyOf, PropertySettings, Proposal, Reason,
    Reconcile, Report, Rules, Sheet, SheetRules, SideId, Store, Submission, TurnOrder, TurnRules,
    TurnSettings, Turns, Verdict, hash_of,
};
