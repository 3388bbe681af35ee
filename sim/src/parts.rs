//! A peer as a list of [`Parts`], each of which brings its own lanes, actions, checks and picture.
//!
//! Waylay's own are [`LockstepPart`](crate::lockstep::LockstepPart),
//! [`PlansPart`](crate::whiteboard::PlansPart), [`AvatarsPart`](crate::avatars::AvatarsPart) and
//! [`BotsPart`](crate::bots::BotsPart). `docs/parts.md` is the manual.
//!
//! This game has one part of its own, with an action, a metric and a goodbye.
//!
//! ```
//! use waylay::parts::{HasParts, Others, Part, Parts, PartsModel};
//! use waylay::prelude::*;
//!
//! const LANE: Lane = Lane::new(7);
//!
//! /// A player waves at the others when told to, and when it leaves.
//! struct Waves;
//!
//! fn wave(cx: &mut Context<'_>) {
//!     cx.others().into_iter().for_each(|peer| cx.send_on(LANE, peer, b"o/"));
//! }
//!
//! impl Part for Waves {
//!     type State = ();
//!     type Action = ();
//!
//!     fn start(&self, _: &Identity) {}
//!
//!     fn lanes(&self) -> Vec<(Lane, &'static str)> {
//!         vec![(LANE, "waves")]
//!     }
//!
//!     fn declare(&self, vocabulary: &mut Vocabulary) {
//!         vocabulary.metrics.counter("waves.seen");
//!     }
//!
//!     fn verbs(&self) -> Vec<&'static str> {
//!         vec!["Wave"]
//!     }
//!
//!     fn action(&self, _: PeerId, action: &Value) -> Result<(), Problem> {
//!         action.read()
//!     }
//!
//!     fn act(
//!         &self, _: &mut (), _: &(), _: &mut Others<'_>, cx: &mut Context<'_>,
//!     ) -> Result<(), Failure> {
//!         wave(cx);
//!         Ok(())
//!     }
//!
//!     fn receive(
//!         &self, _: &mut (), _: Packet<'_>, _: &mut Others<'_>, cx: &mut Context<'_>,
//!     ) -> Result<(), Failure> {
//!         cx.count("waves.seen", 1.0);
//!         Ok(())
//!     }
//!
//!     fn leave(&self, _: &mut (), cx: &mut Context<'_>) {
//!         wave(cx);
//!     }
//! }
//!
//! struct Lounge;
//!
//! impl HasParts for Lounge {
//!     const NAME: &'static str = "lounge";
//!
//!     fn parts(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Parts, Problem> {
//!         game.read().and_then(|()| Parts::new().with(Waves))
//!     }
//! }
//!
//! let scenario = Scenario::<PartsModel<Lounge>>::parse(
//!     r#"Scenario(
//!         peers: ["ana", "ben", "cy"],
//!         script: [At("1s", Act("ana", Wave)), At("2s", Leave("cy"))],
//!     )"#,
//! )?;
//! assert_eq!(scenario.run(0, &mut ()).metric("waves.seen"), Some(4.0));
//! # Ok::<(), Problem>(())
//! ```

pub use waylay_core::parts::{Action, Others, Part, Parts, Peer};
pub use waylay_harness::parts::{HasParts, PartsModel};
