//! The hex rules for the [whiteboard](crate::whiteboard).
//!
//! ```
//! # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
//! use waylay::kernel::PeerSet;
//! use waylay::moves::SideId;
//! use waylay::tactics::planning::{Flaw, HexRules};
//! use waylay::tactics::{BoardSettings, Order, Router, UnitId, hex};
//! use waylay::value::Names;
//! use waylay::whiteboard::{Edit, Position, Prefix, Status, Turn, Whiteboard, World};
//!
//! let settings = BoardSettings::parse(
//!     r#"(map: ["......"], units: [
//!         (id: "knight", side: "ana", at: (1, 1)),
//!         (id: "archer", side: "ana", at: (2, 1)),
//!     ])"#,
//! )?;
//! let (field, board) = settings.load(&Names::of("peer", [&"ana".into()])?, PeerSet::all(1))?;
//! let world = World::<HexRules> { setup: &field, state: &board, side: SideId(0), turn: Turn::FIRST };
//!
//! // Both units plan to stop on one hex, so the second plan is invalid.
//! let mut whiteboard = Whiteboard::default();
//! let mut plans = Vec::new();
//! for unit in [UnitId(0), UnitId(1)] {
//!     let so_far = whiteboard.project(world, Prefix::All).unwrap();
//!     let path = so_far.route(&mut Router::default(), unit, 0, hex(5, 1));
//!     let action = Order::Move { unit, path, skip_sighted: false }.into();
//!     plans.push(whiteboard.plan(Position::EndOf(1), action)?);
//!     whiteboard.judge(world);
//! }
//! assert_eq!(whiteboard.queue().get(plans[1]).unwrap().status, Status::Invalid(Flaw::Occupied));
//!
//! // It recovers when the first is taken back.
//! whiteboard.edit(Edit::Delete(plans[0]))?;
//! assert_eq!(whiteboard.judge(world)[0].status, Status::Valid { starts: 1, ends: 1 });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod bot;
mod combined_attack;
mod facts;
mod foes;
mod intent;
mod judge;
mod projection;
mod rules;

pub use action::{Action, Doubt, Flaw, HexRules};
pub use bot::{Bot, Request, Style};
pub use combined_attack::{CombinedAttack, PlannedAttack};
pub use facts::{Fact, PlannedUnit, touched};
