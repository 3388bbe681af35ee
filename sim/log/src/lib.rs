//! Replay logs: their records, the file format, the story that they tell, and their differences.
//!
//! A log holds no game's types. Events are RON text and inputs are opaque bytes, so any `waylay`
//! can show and compare any log. It is of a simulated run, or it is a *recording*: one peer's view
//! of a real match, as a [`Driver`] writes it.
//!
//! Users reach it through the crates `waylay` and `waylay-play`.

#![deny(missing_docs)]

#[cfg(feature = "inspect")]
mod diff;
mod driver;
mod exact;
mod file;
#[cfg(feature = "inspect")]
mod json;
#[cfg(feature = "inspect")]
mod mismatches;
#[cfg(feature = "inspect")]
mod players;
mod rebuild;
mod record;
mod recording;
mod story;
mod text;

#[cfg(feature = "inspect")]
pub use self::{
    diff::{Comparison, Difference, Follower, StateDifference, compare},
    mismatches::Mismatches,
    players::compare_players,
};
pub use driver::{Act, Driver, Observed, Outgoing};
pub use exact::exact_inputs;
pub use file::{FORMAT_VERSION, LogError, Reader, Writer, is_log};
pub use rebuild::{Rebuilt, last_state};
pub use record::{
    Header, LoggedEvent, Outcome, PRINTED_EVENT, Record, SCRIPT_EVENT, Sink, Source, Verdict,
};
pub use recording::{Arrival, Input, Probe, Pump, Sent, Start};
pub use story::{DECLARED_LATER, Detail, Story};
