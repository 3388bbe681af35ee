//! The move pipeline: the one path by which strict state changes.
//!
//! A [`Move`] is an atomic change to one property. A game's [`Rules`] evaluate each order into a
//! bound set of them, and the [`Pipeline`] queues orders, puts them to other players, reconciles
//! those that claim one property, makes them and reports. It does no I/O and reads no clock: give
//! every peer the same submissions and [`Occasion`]s, and they all come to the same state.
//!
//! [`Turns`] (who may move) and a [`Sheet`] (named properties) are ready-made parts of a state.
//!
//! ```
//! # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
//! use waylay::kernel::{PeerId, PeerSet, Time};
//! use waylay::moves::{MoveDraft, Occasion, Notice, Pipeline, PropertyId, Proposal, Rules, Store};
//!
//! struct Door(i64);
//! const ANGLE: PropertyId = PropertyId(0);
//!
//! impl Store for Door {
//!     type Property = PropertyId;
//!     fn get(&self, _: PropertyId) -> i64 { self.0 }
//!     fn put(&mut self, _: PropertyId, angle: i64) { self.0 = angle }
//!     fn properties(&self, visit: &mut dyn FnMut(PropertyId)) { visit(ANGLE) }
//! }
//!
//! struct Hinge;
//!
//! impl Rules for Hinge {
//!     type State = Door;
//!     type Order = i64;
//!     type Outcome = ();
//!     type Refusal = &'static str;
//!
//!     fn evaluate(
//!         &self,
//!         door: &mut Door,
//!         proposal: &Proposal<i64>,
//!         draft: &mut MoveDraft<PropertyId>,
//!     ) -> Result<(), &'static str> {
//!         draft.claim(door, ANGLE, proposal.order);
//!         if door.0 > 90 { Err("the wall is in the way") } else { Ok(()) }
//!     }
//! }
//!
//! let mut door = Door(0);
//! let mut pipeline = Pipeline::new(&door);
//! pipeline.submit(&Hinge, PeerId(0), Time::from_millis(20), 45.into());
//! pipeline.submit(&Hinge, PeerId(1), Time::from_millis(10), 80.into());
//!
//! let occasion = Occasion { now: Time::from_millis(20), players: PeerSet::all(2), luck: 7 };
//! let mut made = Vec::new();
//! pipeline.advance(&Hinge, &mut door, occasion, |notice, _| {
//!     if let Notice::Report(report) = notice {
//!         made.push((report.proposal.order, report.result.is_ok()));
//!     }
//! });
//!
//! // Both claimed the angle, and the earlier proposal won.
//! assert_eq!(made, [(80, true), (45, false)]);
//! assert_eq!(door.0, 80);
//! ```

mod docket;
mod draft;
mod hearing;
mod implement;
mod panel;
mod pipeline;
mod proposal;
mod queue;
mod reconcile;
mod rules;
mod settings;
mod sheet;
mod turn_rules;
mod turns;

pub use draft::{Key, Move, MoveDraft, Store, hash_of};
pub use panel::{AnswerError, Needs, Otherwise, Panel, Verdict};
pub use pipeline::{Occasion, Pipeline};
pub use proposal::{MoveId, Notice, Proposal, Reason, ReasonOf, Report, Submission};
pub use queue::Condition;
pub use reconcile::{Combine, Reconcile};
pub use rules::{PropertyOf, Rules};
pub use settings::{
    Company, Evaluator, MoveSettings, PropertySettings, ReconcileSettings, TurnSettings,
};
pub use sheet::{Declared, Edit, Literal, PropertyId, Shape, Sheet, SheetRefusal, SheetRules};
pub use turn_rules::{Cause, Play, TurnChange, TurnOrder, TurnRefusal, TurnRules};
pub use turns::{SideId, TurnProperty, Turns};
