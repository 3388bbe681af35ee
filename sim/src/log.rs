//! Replay logs: their [`Record`]s, reading and writing them, and a run's [`Story`] and [`Outcome`].
//!
//! A run gives its records to a [`Sink`]: a [`Story`], a [`Writer`], or one of your own.
//!
//! ```
//! # #[cfg(feature = "coop")] {
//! use waylay::coop::Coop;
//! use waylay::log::{Record, Sink};
//! use waylay::prelude::*;
//!
//! struct Departures(u32);
//!
//! impl Sink for Departures {
//!     fn record(&mut self, record: &Record) {
//!         self.0 += u32::from(matches!(record, Record::Event(event) if event.name() == "PeerLeft"));
//!     }
//! }
//!
//! let text = r#"(duration: "3s", peers: ["ana", "ben", "cy"], script: [At("1s", Leave("cy"))])"#;
//! let (mut story, mut departures) = (Story::default(), Departures(0));
//! Scenario::<Coop>::parse(text)?.run(0, &mut (&mut story, &mut departures));
//!
//! assert_eq!(departures.0, 1);
//! assert!(story.to_string().contains(r#"PeerLeft(peer: "cy""#));
//! # }
//! # Ok::<(), waylay::value::Problem>(())
//! ```

pub use waylay_harness::log::{
    Arrival, Detail, Header, Input, LogError, LoggedEvent, Outcome, Probe, Pump, Reader, Record,
    Sent, Sink, Start, Story, Verdict, Writer,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::log::{
    DECLARED_LATER, Difference, Driver, Follower, PRINTED_EVENT, SCRIPT_EVENT, Source, compare,
    compare_players, exact_inputs, is_log,
};
