//! Deterministic simulation and replay for multiplayer netcode.
//!
//! Waylay runs every peer of a game on virtual time, over a network that misbehaves as a scenario
//! tells it to. The same scenario and seed give the same bytes on every machine. This crate opens
//! no file, starts no thread and reads no clock; the `waylay` command is the crate `waylay-cli`.
//!
//! # Bring a game
//!
//! Implement [`Game`](lockstep::Game): a state, its commands and a step. Waylay supplies the
//! lockstep, and checks in every run that the peers agree.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use waylay::prelude::*;
//!
//! #[derive(Serialize, Deserialize)]
//! struct TugOfWar {
//!     rope: i32,
//! }
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! enum Command {
//!     Pull(i32),
//! }
//!
//! #[derive(Serialize, Deserialize)]
//! enum Event {
//!     Moved { rope: i32 },
//! }
//!
//! impl Game for TugOfWar {
//!     const NAME: &'static str = "tug-of-war";
//!
//!     type Setup = ();
//!     type Command = Command;
//!     type Event = Event;
//!
//!     fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
//!         section.read()
//!     }
//!
//!     fn new(_: &(), _: &Lobby, _seed: u64) -> TugOfWar {
//!         TugOfWar { rope: 0 }
//!     }
//!
//!     fn step(&mut self, step: &mut Step<'_, TugOfWar>) {
//!         for (_player, Command::Pull(strength)) in step.commands {
//!             self.rope += strength;
//!             step.emit(Event::Moved { rope: self.rope });
//!         }
//!     }
//! }
//!
//! let scenario = Scenario::<GameModel<TugOfWar>>::parse(
//!     r#"Scenario(
//!         peers: ["ana", "ben", "cy"],
//!         network: (latency: "40ms", jitter: "15ms", loss: 0.1),
//!         script: [
//!             At("1s", Act("ana", Pull(3))),
//!             On(Moved, [Crash("cy"), Act("ben", Pull(-1))]),
//!         ],
//!         expect: [Happens(Moved(rope: 2)), Happens(PeerLeft(peer: "cy"))],
//!     )"#,
//! )?;
//! assert!((0..20).all(|seed| scenario.run(seed, &mut ()).passed()));
//! # Ok::<(), Problem>(())
//! ```
//!
//! # Bring your own netcode
//!
//! Implement [`Node`](kernel::Node): packets and wake-ups, in and out. A [`Model`](run::Model) puts
//! nodes under scenarios and every command, or a [`World`](net::World) runs them by hand.
//!
//! ```
//! use waylay::net::{Network, Preset, World};
//! use waylay::prelude::*;
//!
//! /// Sends every packet straight back.
//! struct Echo;
//!
//! impl Node for Echo {
//!     fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
//!         cx.others().into_iter().for_each(|peer| cx.send(peer, b"hello"));
//!         Ok(())
//!     }
//!
//!     fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
//!         cx.send(packet.from, packet.bytes);
//!         Ok(())
//!     }
//!
//!     fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
//!         Ok(())
//!     }
//! }
//!
//! let roster = waylay::kernel::Roster::new(["ana", "ben"])?;
//! let mut world = World::new(&roster, &Network::mesh(Preset::Lan.into()), 7);
//! for peer in roster.all() {
//!     world.start(peer, |_| Echo, &mut ())?;
//! }
//! world.run_until(Time::from_secs(3), &mut ())?;
//! // Two packets, each taking 3 ms on average.
//! assert!((1950..2050).contains(&world.traffic().delivered));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Use the parts
//!
//! [`moves`], [`whiteboard`], [`tactics`] and [`motion`] work inside a real game, with no
//! simulator running. A peer can be a list of [`parts`], such as [`avatars`] and [`bots`].
//! [`coop`], the built-in game, is one.
//!
//! This crate has what a game and its tests need. The crates behind it, such as [`waylay_netcode`]
//! and [`waylay_planning`], also have their lower-level types.

#![deny(missing_docs)]

pub mod avatars;
pub mod bots;
pub mod checks;
#[cfg(feature = "coop")]
pub mod coop;
pub mod kernel;
pub mod lockstep;
pub mod log;
pub mod motion;
pub mod moves;
pub mod net;
pub mod parts;
pub mod picture;
pub mod prelude;
pub mod run;
pub mod scenario;
pub mod tactics;
pub mod value;
pub mod whiteboard;

#[doc(hidden)]
pub use waylay_core::linear;
