//! Waylay's netcode on real sockets, with no simulator, no thread and no async runtime.
//!
//! Every peer describes the same [`Match`], and starts a [`Session`] as one of its players. The
//! game's own loop then gives input, advances the session, and draws what is shown.
//!
//! ```
//! use waylay_play::{Event, Key, Match, Udp};
//! # use waylay_play::{kernel::Lobby, lockstep::*, value::*};
//! # #[derive(serde::Serialize, serde::Deserialize)]
//! # struct Rope(i32);
//! # impl Game for Rope {
//! #     const NAME: &'static str = "rope";
//! #     type Setup = ();
//! #     type Command = i32;
//! #     type Event = ();
//! #     fn setup(it: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> { it.read() }
//! #     fn new(_: &(), _: &Lobby, _: u64) -> Rope { Rope(0) }
//! #     fn idle_input(_: &()) -> Option<i32> { Some(0) }
//! #     fn step(&mut self, step: &mut Step<'_, Rope>) {
//! #         self.0 += step.commands.iter().map(|(_, pull)| pull).sum::<i32>();
//! #     }
//! # }
//!
//! let (key, rules) = (Key::random()?, Match::new(["ana", "ben"]).input_delay(2).rollback(8));
//! let (here, there) = (Udp::bind("127.0.0.1:0")?, Udp::bind("127.0.0.1:0")?);
//! let addresses = [("ana", here.address()), ("ben", there.address())];
//! let mut ana = rules.session::<Rope>("ana")?.key(key.clone()).start(here, addresses)?;
//! let mut ben = rules.session::<Rope>("ben")?.key(key).start(there, addresses)?;
//!
//! // Ana pulls the rope until ben is shown that it has moved.
//! while ben.shown().is_none_or(|rope| rope.0 < 10) {
//!     ana.input(&1)?;
//!     for session in [&mut ana, &mut ben] {
//!         session.advance()?;
//!         assert!(!session.events().iter().any(|it| matches!(it, Event::Refused(_))));
//!     }
//!     std::thread::sleep(std::time::Duration::from_millis(16));
//! }
//! assert!(ben.link("ana").is_some_and(|link| link.round_trip.is_some()));
//! # Ok::<(), waylay_play::Error>(())
//! ```
//!
//! Packets are encrypted and authenticated with the session's [`Key`]. Those who hold it are
//! trusted: nothing here stops a member from cheating. `docs/shipping.md` is the manual.

#![deny(missing_docs)]

mod builder;
mod description;
mod endpoint;
mod error;
mod event;
mod key;
mod lobby;
mod log_file;
mod session;
mod terms;
mod tick_recorder;
mod transport;

pub use builder::Builder;
pub use description::Match;
pub use endpoint::{Dropped, LinkStats};
pub use error::Error;
pub use event::Event;
pub use key::Key;
pub use session::{GameSession, Session};
pub use tick_recorder::TickRecorder;
pub use transport::{Transport, Udp};
/// What a game needs of Waylay's other crates, so that it can ship with this one alone.
#[doc(no_inline)]
pub use {
    waylay_core::{checks, kernel, parts, picture, value},
    waylay_netcode::lockstep,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use builder::Blueprint;
