//! From what a file says to a link that follows it, in one way for every format.

use std::sync::Arc;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem, rounded};

use super::arrivals::Ticks;
use super::cellular::Cellular;
use super::delays::Delays;
use super::fit::Fit;
use super::formats::capture::{self, Captured};
use super::formats::lines::as_shown;
use super::formats::{self, irtt, mtr, table, test_connection, unix_ping, windows_ping};
use super::probes::{Probe, Probes, check_count};
use super::reading::{Facts, Flow, Reading, Stamped, UNSTAMPED};
use super::runs::Runs;
use super::timing::Timeline;
use super::{Format, Recording, RecordingOptions, Replay, Summary};

/// Samples further apart than this say little about a game's packets, which come many times faster.
const SPARSE: Time = Time::from_millis(150);

/// An interval as short as any that a file without times is likely to have.
const SHORT_INTERVAL: Time = Time::from_millis(10);

/// The usual interval of `ping`, and a longer one.
const LONG_INTERVALS: [Time; 2] = [Time::from_secs(1), Time::from_secs(2)];

/// A recording, and what keeps it from being used.
pub(super) struct Judged {
    /// If the file does not give the interval, it is a second here.
    pub recording: Recording,
    /// Why no link can follow it until the user says more.
    pub doubt: Option<Problem>,
    /// Whether the figures of its summary hold even so.
    pub is_summary_sure: bool,
    /// Whether the file has no clock at all, as opposed to one whose unit is in doubt.
    pub is_untimed: bool,
}

impl From<Recording> for Judged {
    fn from(recording: Recording) -> Judged {
        Judged { recording, doubt: None, is_summary_sure: true, is_untimed: false }
    }
}

pub(super) fn judge(file: &DataFile, options: &RecordingOptions) -> Result<Judged, Problem> {
    if options.interval == Some(Time::ZERO) {
        return Err(file.problem("the interval between samples cannot be zero"));
    }
    let format = formats::of(file, options)?;
    if format != Format::Table && options.are_of_a_table() {
        return Err(
            file.problem("this is not a table, so it has no column, unit or direction to choose")
        );
    }
    let (judge, wanted) = (Judge { file, format, options }, options.flow.as_deref());
    let Reading { flows, mut facts } = match format {
        Format::Mahimahi => return judge.cellular().map(Judged::from),
        Format::Capture => {
            let (captured, description) = capture::read(file, wanted)?;
            let facts = Facts { description, ..Facts::default() };
            return match captured {
                Captured::Pings(flow) => judge.probes(flow, Facts { lists_losses: true, ..facts }),
                Captured::Datagrams(packets) => judge.arrivals(&packets, facts),
            };
        }
        Format::Ping => unix_ping::read(&as_shown(file)),
        Format::WindowsPing => windows_ping::read(&as_shown(file)),
        Format::TestConnection => test_connection::read(&as_shown(file)),
        Format::Mtr => mtr::read(&as_shown(file), wanted.is_some()),
        Format::Irtt => irtt::read(file)?,
        Format::Table => table::read(file, options)?,
    };
    let flow = flows.choose(wanted, &file.path)?;
    if let Some(name) = flow.names.first().filter(|_| wanted.is_some() || format == Format::Mtr) {
        facts.description += &format!(", for {name}");
    }
    judge.probes(flow, facts)
}

struct Judge<'a> {
    file: &'a DataFile,
    format: Format,
    options: &'a RecordingOptions,
}

impl Judge<'_> {
    fn cellular(&self) -> Result<Recording, Problem> {
        let RecordingOptions { flow, interval, literal, start, .. } = self.options;
        if flow.is_some() || interval.is_some() || literal.is_some() {
            return Err(self
                .file
                .problem("a Mahimahi trace has no flow or interval to choose, and no fitted link")
                .hint("leave that out, or give `format` (--format) as table if these are delays"));
        }
        let trace = Cellular::read(self.file, start.unwrap_or_default())?;
        Ok(Recording {
            summary: Summary::of_cellular(&trace),
            replay: Replay::Cellular(trace.into()),
        })
    }

    fn delays(&self, probes: &Probes) -> Arc<Delays> {
        Delays::of(probes, self.options.start.unwrap_or_default()).into()
    }

    fn probes(&self, flow: Flow, mut facts: Facts) -> Result<Judged, Problem> {
        let Runs { all: runs, duplicates } = Runs::of(flow, self.file)?;
        facts.lists_losses |= runs.iter().any(|run| run.is_numbered);
        // The span and the spacing are those of the times that stand in the file, if they cover it.
        let mut written = match &runs[..] {
            [only] if facts.stamped != Stamped::Sending => {
                Vec::from_iter(only.probes.iter().map(|it| it.sent))
            }
            _ => Vec::new(),
        };
        let timeline = Timeline::new(runs, &facts);
        let given = self.options.interval;
        if given.is_some() || written.contains(&UNSTAMPED) || !timeline.has_fine_stamps {
            written = Vec::new();
        }
        let at = |interval| Probes::new(timeline.probes(interval), &facts, duplicates, self.file);
        let is_literal = |probes: &Probes| self.options.literal.unwrap_or(probes.spacing <= SPARSE);
        let recording = |probes: &Probes| {
            let (fit, trace) = (Fit::of(probes, is_literal(probes)), self.delays(probes));
            Recording {
                summary: Summary::of_probes(
                    self.format,
                    &facts.description,
                    probes,
                    &fit,
                    is_literal(probes),
                ),
                replay: match is_literal(probes) {
                    true => Replay::Delays(trace),
                    false => Replay::Fitted(fit.clone().into(), trace),
                },
            }
        };
        if given.is_some() || timeline.is_timed() {
            let probes = at(given)?;
            let mut recording = recording(&probes);
            recording.summary.time_by(&written);
            if given.is_some() || self.format != Format::Table {
                recording.summary.read_as += &format!(", one every {}", probes.spacing);
            }
            return Ok(recording.into());
        }

        // The interval matters only if two that are far apart give different results.
        let usual = at(Some(LONG_INTERVALS[0]))?;
        let other = at(Some(if facts.is_slow { LONG_INTERVALS[1] } else { SHORT_INTERVAL }))?;
        let mut recording = recording(&usual);
        let is_summary_sure = usual.outages.is_empty()
            && other.outages.is_empty()
            && Fit::of(&other, is_literal(&other)).to_string() == recording.summary.link;
        let is_constant = usual.all().iter().all(|it| it.round_trip == Some(usual.sorted[0]));
        let is_sure = is_summary_sure && (!is_literal(&other) || is_constant);
        let is_untimed = facts.stamped != Stamped::Steps;
        let lack = match is_untimed {
            false => "the unit of its times is not stated",
            true => "it has no times, or none that are fine enough",
        };
        let doubt = self
            .file
            .problem(format_args!("{lack}, and the time between its probes changes the result"))
            .hint("give `interval` (--interval): 1s for a plain ping, or 50ms for ping -i 0.05");
        recording.summary.forget_times(is_sure);
        Ok(Judged { recording, doubt: (!is_sure).then_some(doubt), is_summary_sure, is_untimed })
    }

    /// Packets that were seen at one end only.
    fn arrivals(&self, packets: &[(Time, u32)], mut facts: Facts) -> Result<Judged, Problem> {
        check_count(packets.len() as i64, self.file)?;
        if self.options.literal == Some(false) {
            return Err(self
                .file
                .problem("a capture gives no latency, so no fitted link can take its place")
                .hint("leave out `literal`"));
        }
        let times = Vec::from_iter(packets.iter().map(|&(time, _)| time));
        let ticks = Ticks::of(&times, self.options.interval).ok_or_else(|| {
            let (count, flow) = (times.len(), &facts.description);
            self.file
                .problem(format_args!("{flow} keeps no steady rate over its {count} packets, so their arrivals do not show how late each is"))
                .hint("take the flow from the server, captured at a client, or give the time between its ticks as `interval` (--interval)")
        })?;
        let probes = ticks
            .arrivals
            .iter()
            .map(|&(sent, late)| Probe { sent, round_trip: Some(late + late) });
        facts.is_one_way = true;
        let probes = Probes::new(probes.collect(), &facts, 0, self.file)?;
        let mut read_as = format!(
            "{}, sent every {} ms",
            facts.description,
            rounded(ticks.interval.as_millis_f64())
        );
        if ticks.trimmed > Time::ZERO {
            let trimmed = rounded(ticks.trimmed.as_secs_f64());
            read_as += &format!(", less {trimmed} s at its ends in which it is far slower");
        }
        let summary = Summary::of_arrivals(read_as, &probes, ticks.interval, packets);
        Ok(Recording { summary, replay: Replay::Jitter(self.delays(&probes)) }.into())
    }
}
