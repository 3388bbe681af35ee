//! Metrics, invariants and expectations: everything that judges a run.
//!
//! A peer states a fact with [`Context::witness`](crate::kernel::Context::witness), and a [`Check`]
//! holds the facts of all peers to a rule. [`Model::checks`](crate::run::Model::checks) or
//! [`Part::checks`](crate::parts::Part::checks) returns it for each run.
//!
//! ```
//! use std::any::Any;
//! use waylay::prelude::*;
//!
//! /// What a peer states when it takes the flag: `cx.witness(&TookFlag)`.
//! struct TookFlag;
//!
//! struct OneHolder(Option<PeerId>);
//!
//! impl<N> Check<N> for OneHolder {
//!     fn is_invariant(&self) -> bool {
//!         true
//!     }
//!
//!     fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
//!         if fact.is::<TookFlag>() && *self.0.get_or_insert(at.peer) != at.peer {
//!             report.violate("flag.one_holder", at.time, "two peers took the flag");
//!         }
//!     }
//!
//!     fn finish(&mut self, _: &WorldView<'_, N>, report: &mut Report) {
//!         if self.0.is_none() {
//!             report.remark("nobody took the flag");
//!         }
//!     }
//! }
//! ```

pub use waylay_core::checks::{
    Check, Conditions, Direction, Metrics, Reading, Report, Violation, Vocabulary, WorldView,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_core::checks::panic_message;
#[doc(hidden)]
pub use waylay_netcode::reports::{direction as reported_direction, is_reported};
