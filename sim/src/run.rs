//! The [`Model`] trait, a loaded [`Scenario`], running it, and replay.
//!
//! A [`Run`] goes step by step, for a test that looks at the peers on the way. A log is replayed by
//! the model that made it.
//!
//! ```
//! # #[cfg(feature = "coop")] {
//! use waylay::coop::Coop;
//! use waylay::log::{Reader, Writer};
//! use waylay::prelude::*;
//! use waylay::run::{Replay, replay};
//!
//! let text = r#"(duration: "3s", peers: ["ana", "ben", "cy"], script: [At("1s", Crash("cy"))])"#;
//! let (scenario, mut log) = (Scenario::<Coop>::parse(text)?, Writer::new(Vec::new()));
//!
//! let mut run = scenario.start(7, &mut log);
//! run.advance_to(Time::from_secs(2));
//! assert_eq!(run.world().live().len(), 2);
//! assert!(run.finish().passed());
//!
//! let bytes = log.finish()?;
//! assert!(matches!(replay::<Coop>(Reader::new(&bytes[..])?)?, Replay::Verified { .. }));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use waylay_harness::game::GameModel;
pub use waylay_harness::run::{Replay, ReplayError, Run, replay, replay_inputs};
pub use waylay_harness::scenario::{Model, Rebuilder, Scenario};
pub use waylay_netcode::lockstep::GamePeer;

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::expect::NAMES_DECLARED;
#[doc(hidden)]
pub use waylay_harness::run::{ModelPeer, OwnScript, Playback, SCRIPT_DONE, state_at};
