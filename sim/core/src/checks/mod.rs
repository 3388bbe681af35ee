//! What netcode declares and is checked with: its [`Vocabulary`], its [`Metrics`] and the [`Check`] trait.

mod check;
mod histogram;
mod metrics;
mod panics;
mod required;
mod view;
mod violation;
mod vocabulary;

pub use check::{Check, Report};
pub use histogram::{FIGURES, Histogram};
pub use metrics::{Directed, Direction, Metrics, Reading};
pub use panics::{panic_message, resume_with};
pub use required::Required;
pub use view::{Conditions, Nodes, WorldView};
pub use violation::Violation;
pub use vocabulary::{Shape, Vocabulary};
