//! Sharing the whiteboard's plans between peers, and its invariants and measures.

mod checks;
mod convergence;
mod part;
mod secrecy;
mod shared;
mod staleness;

pub use checks::{checks, declare};
pub use part::{PlannedGame, PlansPart};
pub use secrecy::SECRECY;
pub use shared::{LANE, SharedPlans, Tags};
pub use staleness::Milestone;
