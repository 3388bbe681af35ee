//! `trail`: packets that each carry a segment of path, sent just in time.
//!
//! A segment runs from the oldest tick that the receiver has still to play, through the present, on
//! into a forecast. The owner knows what the receiver will draw from the segments so far, and sends
//! the next at the last moment that keeps the error small. `docs/trail.md` is the specification.

mod bend;
mod code;
mod forecast;
mod learner;
mod memory;
mod rate_control;
mod receive;
mod resolution;
mod segment;
mod send;

pub(super) use code::SegmentFormat;
pub use forecast::{Forecast, Forecaster};
pub use learner::Learner;
pub(super) use receive::{SegmentBuffer, SegmentReader};
pub(super) use segment::KnotLayout;
pub use segment::Segment;
pub(super) use send::{JustInTime, SendRules};
