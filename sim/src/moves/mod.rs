//! The move pipeline: the one path by which strict state changes.

mod draft;
mod implement;
mod panel;
mod pipeline;
mod proposal;
mod queue;
mod reconcile;
mod rules;
mod turn_rules;
mod turns;

pub use draft::{Draft, Key, Move, Store, hash_of};
pub use panel::{AnswerError, Needs, Otherwise, Panel, Verdict};
pub use pipeline::{Moment, Pipeline};
pub use proposal::{MoveId, Notice, Proposal, Reason, ReasonOf, Report};
pub use queue::Condition;
pub use reconcile::{Combine, Reconcile};
pub use rules::{PropertyOf, Rules};
pub use turn_rules::{Cause, Play, TurnChange, TurnOrder, TurnRefusal, TurnRules};
pub use turns::{SideId, TurnProperty, Turns};
