//! What a log is made of.
//!
//! `postcard` writes these by position. A change to any of them, or to the kernel's types that
//! they hold, is a new [`FORMAT_VERSION`](super::FORMAT_VERSION).

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use waylay_core::checks::{Reading, Violation};
use waylay_core::kernel::{
    ConfirmedTick, Moment, PeerId, Reported, SavedState, Tick, Time, Transit,
};
use waylay_netcode::motion::ErrorSpan;

use crate::recording::{Probe, Pump, Sent, Start};

/// The name of the event that each step of a script makes: `Script(action: Crash("cy"))`.
pub const SCRIPT_EVENT: &str = "Script";

/// The name of the event that each line of an unmodified program makes: `Printed(line: "ready")`.
pub const PRINTED_EVENT: &str = "Printed";

/// One record. A log is a header, then events, ticks and packets in order of time, then an end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    /// What was run.
    Header(Box<Header>),
    /// Something happened.
    Event(LoggedEvent),
    /// A tick was confirmed for the first time.
    Tick(Moment, ConfirmedTick),
    /// A packet was put on a link. The number is a hash of its payload.
    Packet(Transit, [u8; 4]),
    /// A peer's state after a tick, as RON: kept at intervals, or because peers disagreed.
    State(Moment, Tick, String),
    /// How it came out.
    End(Box<Outcome>),
    /// All of the IP packet that the record before it tells of, if a program sent that.
    Payload(Time, Vec<u8>),
    /// An unmodified program has read something that its behaviour depends on.
    Source(Moment, Source),
    /// A peer has reported something to be measured. This and the next two are made only for the
    /// log of unmodified programs, and for a sink that [asks](Sink::wants_timeline).
    Reported(Moment, Reported<String>),
    /// The metrics that have changed in the last tenth of a second.
    Metrics(Time, Vec<(String, Reading)>),
    /// As the run ends: the error of one peer's motion, over all of it.
    Errors(Moment, Vec<ErrorSpan>),
    /// The peer whose recording this is has started. It comes straight after the header, and only
    /// a recording has this or the kinds that follow.
    Started(Moment, Start),
    /// It was given input or packets, or was woken. What came of that follows.
    Pump(Moment, Pump),
    /// It sent a packet.
    Sent(Moment, Sent),
    /// It took over a state.
    Restored(Moment, SavedState),
    /// It reported a checksum of its own.
    Checksum(Moment, Tick, String),
    /// It learnt a round trip, or gave up on one.
    Probe(Moment, Probe),
}

/// A program's command, or a file that it has run or read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Source {
    /// What it is called. A file's folder is left out.
    pub name: String,
    /// The hash of its contents.
    pub hash: u64,
}

/// All that is needed to run the scenario again, and to name things in its log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The version of Waylay.
    pub engine: String,
    /// The model's name.
    pub model: String,
    /// The version of the model's rules.
    pub rules: u32,
    /// The scenario's name.
    pub name: String,
    /// The run's seed.
    pub seed: u64,
    /// How long it was to run.
    pub duration: Time,
    /// The peers' names.
    pub peers: Vec<String>,
    /// The lanes' names.
    pub lanes: Vec<String>,
    /// The metrics that a snapshot shows.
    pub headlines: Vec<String>,
    /// How the network and the data files were understood.
    pub notes: Vec<String>,
    /// The scenario as RON, with what it extends and every override worked in.
    pub scenario: String,
    /// The name and text of each data file.
    pub files: Vec<(String, std::sync::Arc<String>)>,
    /// How the default checksum hashed a state. A game that has its own changes it with its rules.
    pub checksum_method: String,
}

/// An event as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoggedEvent {
    /// When it happened, in true time.
    pub time: Time,
    /// Where it happened, or where it was first confirmed.
    pub peer: Option<PeerId>,
    /// The tick, if it happened in strict state.
    pub tick: Option<Tick>,
    /// Its name and named fields, as RON.
    pub text: String,
}

impl LoggedEvent {
    /// The event's name.
    pub fn name(&self) -> &str {
        self.text.trim_start_matches("r#").split('(').next().unwrap_or_default()
    }
}

/// How a run came out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// When it ended: sooner than planned if a node failed.
    pub ended: Time,
    /// The hash of every delivery, event and confirmed tick.
    pub digest: u64,
    /// Each metric, or `None` if it has no samples.
    pub metrics: BTreeMap<String, Option<f64>>,
    /// Each expectation, in the scenario's order.
    pub verdicts: Vec<Verdict>,
    /// The first breach of each invariant that was broken.
    pub violations: Vec<Violation>,
    /// What a reader should know, though it fails nothing.
    pub remarks: Vec<String>,
}

impl Outcome {
    /// Whether every expectation and every invariant held.
    pub fn passed(&self) -> bool {
        self.violations.is_empty() && self.verdicts.iter().all(|verdict| verdict.held)
    }

    /// The value of a metric, if it has one.
    pub fn metric(&self, name: &str) -> Option<f64> {
        *self.metrics.get(name)?
    }
}

/// Whether an expectation held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The expectation, as RON.
    pub expectation: String,
    /// Whether it held.
    pub held: bool,
    /// What was seen.
    pub found: String,
    /// When the event that `found` speaks of happened, if it speaks of one.
    pub time: Option<Time>,
}

/// Takes a run's records as they are made. `()` takes none, and costs nothing.
///
/// The page of `waylay::log` has an example.
pub trait Sink {
    /// Takes the next record.
    fn record(&mut self, record: &Record);

    /// Whether it wants the header, the events and the end.
    fn wants_story(&self) -> bool {
        true
    }

    /// Whether it wants every tick and packet as well.
    fn wants_everything(&self) -> bool {
        true
    }

    /// Whether it wants what peers report, and the metrics over time.
    fn wants_timeline(&self) -> bool {
        false
    }

    /// Whether the run may as well stop, since this will look at no more of it.
    fn has_had_enough(&self) -> bool {
        false
    }
}

impl Sink for () {
    fn record(&mut self, _: &Record) {}

    fn wants_story(&self) -> bool {
        false
    }

    fn wants_everything(&self) -> bool {
        false
    }
}

impl Sink for Vec<Record> {
    fn record(&mut self, record: &Record) {
        self.push(record.clone());
    }
}

/// Both of two sinks.
impl<A: Sink, B: Sink> Sink for (&mut A, &mut B) {
    fn record(&mut self, record: &Record) {
        self.0.record(record);
        self.1.record(record);
    }

    fn wants_story(&self) -> bool {
        self.0.wants_story() || self.1.wants_story()
    }

    fn wants_everything(&self) -> bool {
        self.0.wants_everything() || self.1.wants_everything()
    }

    fn wants_timeline(&self) -> bool {
        self.0.wants_timeline() || self.1.wants_timeline()
    }
}
