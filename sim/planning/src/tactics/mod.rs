//! Hex rules that agree with Battle for Wesnoth: terrain, zones of control, fog, ambush, combat.
//!
//! A [`Battlefield`] holds what never changes and a [`Board`] the rest. An [`Order`] is evaluated
//! into [moves](crate::moves) on the board's properties. Nothing here needs a simulator.
//!
//! ```
//! # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
//! use waylay::kernel::PeerSet;
//! use waylay::moves::MoveDraft;
//! use waylay::tactics::{BoardSettings, Order, Property, Router, Stop, UnitId, hex};
//! use waylay::value::Names;
//!
//! let settings = BoardSettings::parse(
//!     r#"(map: ["....f"], units: [
//!         (id: "knight", side: "ana", at: (1, 1)),
//!         (id: "ranger", side: "raiders", at: (5, 1), hides_in: [Forest]),
//!     ])"#,
//! )?;
//! let (field, mut board) = settings.load(&Names::of("peer", [&"ana".into()])?, PeerSet::all(1))?;
//!
//! // The route is found on what the knight's team can see, so it runs into the ambush.
//! let unit = UnitId(0);
//! let view = board.view(&field, field.team_of(unit));
//! let mover = field.mover(board.unit(unit)).unwrap();
//! let path = Router::default().route(&field.map, &view, &mover, hex(5, 1)).unwrap();
//!
//! let order = Order::Move { unit, path, skip_sighted: false };
//! let walk = board.execute(&field, &order, &mut MoveDraft::<Property>::default())?.walk.unwrap();
//! assert_eq!(walk.to, hex(4, 1));
//! assert!(matches!(walk.stop, Some(Stop::Ambushed(_))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod battlefield;
mod board;
mod combat;
mod execute;
mod fog;
mod forecast;
mod hex;
mod ids;
mod intent;
mod load;
mod map;
mod movement;
mod names;
mod order;
pub mod planning;
mod property;
mod reach;
mod route;
mod settings;
mod sight;
mod stats;
mod unit;
mod vision;
mod walk;

pub use battlefield::{Battlefield, Kind, Side, Trigger, Weapon};
pub use board::{Board, Dialogue};
pub use combat::{Fighter, Health, Special, Specials, fight};
pub use forecast::{Forecast, Odds};
pub use hex::{Cell, Grid, Hex, Path, hex};
pub use ids::{KindId, TeamId, TriggerId, UnitId};
pub use intent::Intent;
pub use map::{IMPASSABLE, Map, PerTerrain, Terrain};
pub use movement::{Leg, Mover, Occupancy, Occupant};
pub use names::weapon_names;
pub use order::{Order, Outcome, Refusal, Stop, Walk};
pub use property::{Property, Touch};
pub use reach::Reach;
pub use route::Router;
pub use settings::BoardSettings;
pub use sight::View;
pub use unit::{Combatant, Place, Unit};
