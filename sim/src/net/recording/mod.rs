//! Recordings of real networks: reading them, summing them up, and replaying them on a link.

mod cellular;
mod delays;
mod figures;
mod fit;
mod irtt;
mod probes;
mod stamps;
mod summary;
mod table;
mod unix_ping;
mod windows_ping;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use summary::Summary;
pub use table::Unit;

pub(super) use cellular::Cursor;
pub(crate) use stamps::{Stamps, ticks_of_date};

use self::cellular::Cellular;
use self::delays::Delays;
use self::fit::Fit;
use self::probes::Probes;
use super::LinkSettings;
use crate::kernel::Time;
use crate::value::{DataFile, Fields, Loader, Problem, Spanned, Value};

/// Samples further apart than this say little about a game's packets, which come many times faster.
const SPARSE: Time = Time::from_millis(150);

/// The kinds of recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// The output of `ping` on Linux or macOS.
    Ping,
    /// The output of `ping` on Windows, in any language.
    WindowsPing,
    /// The JSON that `irtt client -o` writes.
    Irtt,
    /// A table with a column of delays.
    Table,
    /// Mahimahi's delivery opportunities: on each line, a millisecond with room for 1,500 bytes.
    Mahimahi,
}

/// How to read a recording, where the file does not say.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct RecordingOptions {
    /// The kind of file. Default: told from its contents.
    pub format: Option<Format>,
    /// A table's column of delays, by name or by number from 1. Default: told from the header.
    pub column: Option<String>,
    /// The unit of a table's delays. Default: what the header says, or else milliseconds.
    pub unit: Option<Unit>,
    /// Whether a table's delays are one way. Default: what the header says, or else round trip.
    pub one_way: Option<bool>,
    /// The time between samples. Default: what the file says, or else one second.
    pub interval: Option<Time>,
    /// How far into the recording a run starts. Default: 0.
    pub start: Option<Time>,
    /// Whether to replay each sample, not a fitted link. Default: if they are 150 ms apart or less.
    pub literal: Option<bool>,
}

/// A recording of a real network.
#[derive(Debug)]
pub struct Recording {
    summary: Summary,
    replay: Replay,
}

/// How a link follows a recording. It goes round when it reaches the end.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Replay {
    /// Sample by sample.
    Delays(Arc<Delays>),
    /// As a link with these settings, and with the recording's outages.
    Fitted(Arc<LinkSettings>, Arc<Delays>),
    Cellular(Arc<Cellular>),
}

impl Replay {
    pub fn has_delays(&self) -> bool {
        !matches!(self, Replay::Cellular(_))
    }

    /// Whether a packet sent at `now` meets an outage.
    pub fn is_out(&self, now: Time) -> bool {
        match self {
            Replay::Delays(trace) | Replay::Fitted(_, trace) => trace.is_out(now),
            Replay::Cellular(_) => false,
        }
    }
}

impl Recording {
    /// Reads a recording of any [`Format`].
    pub fn read(file: &DataFile, options: &RecordingOptions) -> Result<Recording, Problem> {
        if options.interval == Some(Time::ZERO) {
            return Err(file.problem("the interval between samples cannot be zero"));
        }
        check_not_hops(file)?;
        let format = options.format.unwrap_or_else(|| detect(file, options));
        if format != Format::Table
            && (options.column.is_some() || options.unit.is_some() || options.one_way.is_some())
        {
            return Err(file
                .problem("this is not a table, so it has no column, unit or direction to choose"));
        }
        let start = options.start.unwrap_or_default();
        let probes = match format {
            Format::Mahimahi => {
                let trace = Cellular::read(file, start)?;
                return Ok(Recording {
                    summary: Summary::of_cellular(&trace),
                    replay: Replay::Cellular(trace.into()),
                });
            }
            Format::Ping => unix_ping::read(file, options.interval)?,
            Format::WindowsPing => windows_ping::read(file, options.interval),
            Format::Irtt => irtt::read(file)?,
            Format::Table => table::read(file, options)?,
        };
        let probes = Probes::new(probes, file)?;
        let is_literal = options.literal.unwrap_or(probes.spacing <= SPARSE);
        let fit = Fit::of(&probes, is_literal);
        let trace = Arc::new(Delays::of(&probes, start));
        Ok(Recording {
            summary: Summary::of_probes(format, &probes, &fit, is_literal),
            replay: if is_literal {
                Replay::Delays(trace)
            } else {
                Replay::Fitted(fit.settings().into(), trace)
            },
        })
    }

    /// Its figures, and how it was read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(super) fn replay(&self) -> Replay {
        self.replay.clone()
    }
}

/// Refuses the reports of `mtr` and WinMTR, whose rows would pass for probes.
fn check_not_hops(file: &DataFile) -> Result<(), Problem> {
    let is_heading = |line: &&str| line.contains("Best") && line.contains("Wrst");
    match file.text.lines().take(10).find(is_heading) {
        Some(line) => Err(file
            .problem_with(line, "this report sums up each hop of a route, and lists no probes")
            .hint("record a ping of the last hop")),
        None => Ok(()),
    }
}

fn detect(file: &DataFile, options: &RecordingOptions) -> Format {
    let names_a_table = options.column.is_some()
        || options.unit.is_some()
        || options.one_way.is_some()
        || options.interval.is_some();
    if file.text.trim_start().starts_with('{') {
        Format::Irtt
    } else if file.text.lines().take(1000).any(unix_ping::is_probe) {
        Format::Ping
    } else if file.text.lines().take(1000).any(windows_ping::is_reply) {
        Format::WindowsPing
    } else if !names_a_table && Cellular::looks_like(file) {
        Format::Mahimahi
    } else {
        Format::Table
    }
}

/// Reads a scenario's `trace`: a file's name, or `(file: ..., ...)` with [`RecordingOptions`].
pub(super) fn load(setting: &Value, loader: &mut Loader<'_>) -> Result<Arc<Recording>, Problem> {
    let (name, options): (Spanned<String>, RecordingOptions) = match setting.as_str() {
        Some(_) => (setting.read()?, RecordingOptions::default()),
        None => {
            let mut fields = Fields::of(setting)?;
            (fields.required("file")?, fields.rest()?)
        }
    };
    let file = loader.read(&name)?;
    let recording = loader
        .parsed(&file, &options, || Recording::read(&file, &options))
        .map_err(|problem| problem.or_at(name.span))?;
    let Summary { read_as, replayed_as, .. } = recording.summary();
    loader.note(&name, format_args!("{read_as}; {replayed_as}"));
    Ok(recording)
}
