//! Replay logs: their records, the file format, the story that they tell, and their differences.
//!
//! A log holds no game's types. Events are RON text and inputs are opaque bytes, so any `waylay`
//! can show and compare any log.

mod diff;
mod file;
mod json;
mod record;
mod story;
mod text;

pub use diff::{Comparison, Difference, Follower, StateDifference, compare};
pub use file::{FORMAT_VERSION, LogError, Reader, Writer};
pub use record::{
    Header, LoggedEvent, Outcome, PRINTED_EVENT, Record, SCRIPT_EVENT, Sink, Source, Verdict,
};
pub use story::{DECLARED_LATER, Detail, Story};
