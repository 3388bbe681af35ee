//! What a format's reader takes from a file: samples, as they stand there.
//!
//! A reader draws no conclusions. The unit of the clock, which probes were lost, when each was sent
//! and what is an outage are worked out from these, in one way for all formats.

use waylay_core::kernel::Time;

/// The time that a file gives for a sample.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Stamp {
    At(Time),
    /// A number whose unit the file does not state.
    Count(f64),
    #[default]
    None,
}

impl Stamp {
    pub fn time(self) -> Option<Time> {
        if let Stamp::At(time) = self { Some(time) } else { None }
    }

    /// Its number, in seconds or in its own unit.
    pub fn value(self) -> Option<f64> {
        if let Stamp::Count(count) = self {
            Some(count)
        } else {
            self.time().map(Time::as_secs_f64)
        }
    }
}

/// What one line, row or packet says of a probe. The default is a lost one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sample {
    /// Its sequence number.
    pub number: Option<u32>,
    pub stamp: Stamp,
    /// `None` if it has had no reply so far.
    pub round_trip: Option<Time>,
    /// Whether the program has flagged it, as it does a reply that comes twice.
    pub is_flagged: bool,
}

impl Sample {
    pub fn new(number: Option<u32>, stamp: Stamp, round_trip: Option<Time>) -> Sample {
        Sample { number, stamp, round_trip, is_flagged: false }
    }
}

/// The samples between a program's first line and its last, or between two headers of a table.
#[derive(Default)]
pub(crate) struct Section {
    pub samples: Vec<Sample>,
    /// The number of the first probe that was sent, if the program says.
    pub first: Option<u32>,
    /// From the closing statistics: how many probes were sent, and over how long.
    pub sent: Option<u32>,
    pub took: Option<Time>,
}

/// What the stamps of a file are the times of.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Stamped {
    #[default]
    Sending,
    Reply,
    /// One of those two, and the file does not say which.
    Either,
    /// One of them too, in a unit that is not known. They are scaled to make the usual step 1 s.
    Steps,
}

/// What is known of all the samples of a file.
#[derive(Default)]
pub(crate) struct Facts {
    /// How the file was understood, in words.
    pub description: String,
    pub stamped: Stamped,
    /// The table's column that the stamps are from, in words.
    pub clock: Option<String>,
    /// Whether that column is named as counting a game's frames.
    pub counts_frames: bool,
    /// Whether a lost probe would have a line, even if none has.
    pub lists_losses: bool,
    /// Whether each round trip is twice a delay that was measured one way.
    pub is_one_way: bool,
    /// Whether the program cannot send more than one probe a second.
    pub is_slow: bool,
}

impl Facts {
    pub fn new(description: impl Into<String>, stamped: Stamped) -> Facts {
        Facts { description: description.into(), stamped, ..Facts::default() }
    }
}
