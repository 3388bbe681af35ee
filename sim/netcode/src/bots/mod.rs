//! Real-time enemies that give every player about the same fight, without being in lockstep.
//!
//! One peer, a bot's *authority*, runs its [`Brain`] and counts its health. It sends [`Decision`]s,
//! and every peer, the authority included, acts them out for itself. Hits in both directions are
//! judged on the machine of the player concerned. Only who decides, in which *epoch*, and which
//! bots live is strict state: a [`Table`] inside the game.
//!
//! A game [loads](Setup::load) a setup, keeps a [`Table`] and steps it, and lists a [`BotsPart`].
//! That does the rows after the second below, which a peer that is wired by hand must do itself:
//!
//! | Where | Do |
//! | --- | --- |
//! | `Model::load` | [`Setup::load`] |
//! | [`Game::step`](crate::lockstep::Game::step) | [`Table::evaluate`] the [`Table::chores`] and the players' [`Order`]s, and pass the events to [`Step::emit_other`](crate::lockstep::Step::emit_other) |
//! | Each lockstep update | [`Bots::follow`] |
//! | Each packet on one of the [`LANES`] | [`Bots::receive`] |
//! | The end of each call of the node | [`Bots::poll`], and submit its [`Bots::orders`] |
//! | `Model::declare` and `checks` | [`declare`] and [`check`] |
//!
//! `docs/bots.md` has the scenario's fields, the events and the metrics.

mod arena;
mod bot;
mod checks;
mod damage;
mod decide;
mod decision;
mod events;
mod identity;
mod part;
mod peer;
mod picture;
mod script;
mod setup;
mod spatial;
mod strict;
mod trajectory;
mod wire;

pub use arena::{Arena, Path, Rect};
pub use bot::Bot;
pub use checks::{check, declare};
pub use damage::Share;
pub use decide::{Brain, Fighter, Mind};
pub use decision::{Aim, Decision, Goal, Worded};
pub use events::{BotEvent, Dropped, Held, Means};
pub use identity::{ActionId, AvatarId, BotId, CoverId, Handle, PathId, SpawnerId};
pub use part::BotsPart;
pub use peer::{Bots, Shot};
pub use script::{Action, Mark};
pub use setup::{Attack, Cast, Entry, Fight, Gun, Habits, Kind, MAX_BOTS, Policy, Setup, SyncMode};
pub use strict::{Assignment, Cause, Life, Order, Property, Refusal, Table, TableEvent};
pub use wire::{LANE, LANES, POSITIONS_LANE};
