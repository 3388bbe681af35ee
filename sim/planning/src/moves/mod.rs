//! The move pipeline: the one path by which strict state changes.
//!
//! A [`Move`] is an atomic change to one property. A game's [`Rules`] turn each order into moves,
//! which are made all together or not at all. The [`Pipeline`] queues orders, asks other players to
//! approve them, resolves conflicts between them, makes them and reports. It does no I/O and reads
//! no clock: give every peer the same submissions and [`Occasion`]s, and all reach the same state.
//!
//! An order has three forms: the [`Submission`] that a player sends, the [`Proposal`] that waits in
//! the pipeline, and the [`Report`] of its result.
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

mod approval;
mod draft;
mod evaluate;
mod implement;
mod pipeline;
mod proposal;
mod queue;
mod reconcile;
mod report;
mod rules;
mod settings;
mod sheet;
mod turn_rules;
mod turns;
mod voting;

pub use approval::{AnswerError, Approval, Needs, Otherwise, Verdict};
pub use draft::{Key, Move, MoveDraft, Store, hash_of};
pub use pipeline::{Occasion, Pipeline};
pub use proposal::{MoveId, Proposal, Submission};
pub use queue::Condition;
pub use report::{Notice, Reason, ReasonOf, Report};
pub use rules::{Combine, PropertyOf, Reconcile, Rules};
pub use settings::{
    Evaluator, MoveSettings, PlayerNames, PropertySettings, ReconcileSettings, TurnSettings,
};
pub use sheet::{
    Edit, Literal, PropertyId, PropertyRules, Sheet, SheetRefusal, SheetRules, ValueType,
};
pub use turn_rules::{Cause, Play, TurnChange, TurnOrder, TurnRefusal, TurnRules};
pub use turns::{SideId, TurnProperty, Turns};
