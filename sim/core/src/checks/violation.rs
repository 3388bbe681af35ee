//! What is said of a broken invariant.
//!
//! Logs hold it by position, so a change here is a new version of their format.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::kernel::{Tick, Time};

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    /// The invariant's name.
    pub invariant: String,
    /// When it was seen to be broken, in true time.
    pub time: Time,
    /// What was wrong.
    pub message: String,
    /// The ticks among which it began, if that is known.
    pub ticks: Option<RangeInclusive<Tick>>,
    /// More about it, a line each.
    pub details: Vec<String>,
}
