//! Replay logs: their [`Record`]s, reading and writing them, and a run's [`Story`] and [`Outcome`].

pub use waylay_harness::log::{
    Detail, Header, LogError, LoggedEvent, Outcome, Reader, Record, Sink, Story, Verdict, Writer,
};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::log::{Difference, Follower, SCRIPT_EVENT, compare};
