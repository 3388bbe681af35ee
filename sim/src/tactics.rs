//! Hex rules that agree with Battle for Wesnoth: terrain, zones of control, fog, ambush, combat.
//!
//! [`waylay_planning::tactics`] has an example, and the rest of the types.

pub use waylay_planning::tactics::{
    Battlefield, Board, BoardSettings, Fighter, Forecast, Health, Hex, Odds, Order, Outcome,
    Property, Reach, Refusal, Router, Specials, Stop, Terrain, Unit, UnitId, View, Walk, Weapon,
    fight, hex,
};

/// The hex rules on the whiteboard.
pub mod planning {
    pub use waylay_planning::tactics::planning::{Action, Bot, Fact, Flaw, HexRules, touched};
}
