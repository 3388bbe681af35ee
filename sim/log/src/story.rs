//! A run as a story that a reviewer can judge: the text that is snapshot-tested.

use std::collections::BTreeMap;
use std::fmt;

use waylay_core::checks::FIGURES;
use waylay_core::kernel::{Moment, PeerId, Time};
use waylay_core::value::{plain, rounded};
use waylay_netcode::reports::is_reported;

use super::{Header, Outcome, PRINTED_EVENT, Record, SCRIPT_EVENT, Sink};

/// How many events of one name are listed. The rest are counted.
const EVENTS_LISTED: usize = 12;

/// How many of a script's steps are listed.
const STEPS_LISTED: usize = 60;

/// How many lines of each program's output are listed.
const LINES_LISTED: usize = 20;

/// The headline that stands for the metrics which peers declare as they run.
pub const DECLARED_LATER: &str = "*";

/// How many of the metrics a story gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// The model's headlines, as in a snapshot.
    #[default]
    Headlines,
    /// All that are about the run as a whole, and have a value. A distribution takes one line.
    Overall,
    /// Those of single peers and entities too.
    Everything,
}

/// The story of one run, in memory that does not grow with the run. It displays as text.
#[derive(Clone, Debug, Default)]
pub struct Story {
    header: Header,
    lines: Vec<String>,
    /// By name, and for output by peer too: how many events there were, and when the last was.
    counts: BTreeMap<(String, Option<PeerId>), (usize, Time)>,
    outcome: Option<Outcome>,
    detail: Detail,
    is_portable: bool,
    /// In a recording: whose it is, and how far it has got.
    recorded: Option<Moment>,
}

impl Story {
    /// A story with no records yet.
    pub fn new(detail: Detail) -> Story {
        Story { detail, ..Story::default() }
    }

    /// A story that leaves out what an unmodified program owes to its system's libraries: its
    /// output, its traffic, the notes on its calls, and the digest.
    pub fn portable() -> Story {
        Story { is_portable: true, ..Story::default() }
    }

    /// What was run.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the run's end has been recorded.
    pub fn is_whole(&self) -> bool {
        self.outcome.is_some()
    }

    /// The lines that say what was run.
    pub fn opening(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let Header { name, seed, duration, peers, notes, .. } = &self.header;
            writeln!(f, "{}", plain(name))?;
            // A real match need have no set length.
            let duration =
                if *duration == Time::ZERO { String::new() } else { format!("{duration}, ") };
            writeln!(f, "seed {seed}, {duration}{}", plain(&peers.join(", ")))?;
            notes.iter().try_for_each(|note| writeln!(f, "{}", plain(note)))
        })
    }

    /// The metrics and the verdict, if the run's end has been recorded.
    pub fn ending(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            let Some(outcome) = &self.outcome else {
                let stop =
                    |at: Moment| writeln!(f, "\nthe recording stops at {}, with no end", at.time);
                return self.recorded.map_or(Ok(()), stop);
            };
            paragraph(f, self.metric_lines(outcome))?;
            let notes = if self.is_portable { outcome.remarks.len() } else { 0 };
            paragraph(f, outcome.verdict_lines(true).split_off(notes))?;
            let verdict = if outcome.passed() { "passed" } else { "FAILED" };
            match self.is_portable || self.recorded.is_some() {
                true => writeln!(f, "\n{verdict}"),
                false => writeln!(f, "\n{verdict}, digest {:016x}", outcome.digest),
            }
        })
    }

    fn metric_lines(&self, outcome: &Outcome) -> Vec<String> {
        let measured =
            || outcome.metrics.iter().filter_map(|(name, value)| Some((name, (*value)?)));
        // A part of the game that the scenario does not use has nothing but zeros.
        let is_in_use = |name: &str| {
            measured().any(|(other, value)| {
                value != 0.0 && other.split('.').next() == name.split('.').next()
            })
        };
        let has_later = self.recorded.is_some()
            || self.header.headlines.iter().any(|name| name == DECLARED_LATER);
        let is_listed = |name: &String| match self.detail {
            _ if name.starts_with("net.") && self.is_portable => false,
            _ if has_later && !name.starts_with("net.") && !is_reported(name) => true,
            Detail::Headlines => self.header.headlines.contains(name) && is_in_use(name),
            Detail::Overall => !name.contains('[') && is_in_use(name),
            Detail::Everything => true,
        };
        let mut listed: Vec<(&str, String)> = Vec::new();
        for (name, value) in measured().filter(|(name, _)| is_listed(name)) {
            let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
            match outcome.distribution(stem).filter(|_| {
                self.detail == Detail::Overall
                    || has_later && self.detail == Detail::Headlines && !is_reported(name)
            }) {
                Some(_) if listed.iter().any(|(known, _)| *known == stem) => {}
                Some(figures) => listed.push((stem, figures)),
                None => listed.push((name, rounded(value))),
            }
        }
        let width = listed.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(200);
        listed.iter().map(|(name, value)| format!("{name:width$}  {value}")).collect()
    }
}

impl Outcome {
    /// The figures of the distribution called `name`, in one line, if there is one with samples.
    fn distribution(&self, name: &str) -> Option<String> {
        let figure = |it| Some(format!("{it} {}", rounded(self.metric(&format!("{name}.{it}"))?)));
        Some(FIGURES.map(figure).into_iter().collect::<Option<Vec<_>>>()?.join(", "))
    }

    /// A line for each broken invariant and failed expectation and, `with_good`, for the rest.
    pub fn verdict_lines(&self, with_good: bool) -> Vec<String> {
        let remarks = self.remarks.iter().map(|remark| format!("note    {remark}"));
        let verdicts =
            self.verdicts.iter().filter(|verdict| with_good || !verdict.held).map(|verdict| {
                match verdict.held {
                    true => format!("held    {}", verdict.expectation),
                    false => format!("FAILED  {}: {}", verdict.expectation, verdict.found),
                }
            });
        let violations = self.violations.iter().flat_map(|broken| {
            let headline =
                format!("BROKEN  {} at {}: {}", broken.invariant, broken.time, broken.message);
            std::iter::once(headline)
                .chain(broken.details.iter().map(|detail| format!("        {detail}")))
        });
        remarks.chain(verdicts).chain(violations).map(|line| plain(&line).into_owned()).collect()
    }
}

fn paragraph(f: &mut fmt::Formatter<'_>, lines: Vec<String>) -> fmt::Result {
    if !lines.is_empty() {
        writeln!(f)?;
    }
    lines.iter().try_for_each(|line| writeln!(f, "{}", plain(line)))
}

fn most_listed(name: &str) -> usize {
    match name {
        SCRIPT_EVENT => STEPS_LISTED,
        PRINTED_EVENT => LINES_LISTED,
        _ => EVENTS_LISTED,
    }
}

impl Sink for Story {
    fn record(&mut self, record: &Record) {
        self.recorded.iter_mut().for_each(|at| at.time = record.time().unwrap_or(at.time));
        match record {
            Record::Started(at, _) => {
                self.recorded = Some(*at);
                self.lines.push(record.to_line(&self.header));
            }
            Record::Header(header) => self.header.clone_from(header),
            Record::Event(event) if self.is_portable && event.name() == PRINTED_EVENT => {}
            Record::Event(event) => {
                let printer = event.peer.filter(|_| event.name() == PRINTED_EVENT);
                let (count, last) =
                    self.counts.entry((event.name().to_owned(), printer)).or_default();
                (*count, *last) = (*count + 1, event.time);
                if *count <= most_listed(event.name()) {
                    self.lines.push(event.to_line(&self.header));
                }
            }
            Record::End(outcome) => self.outcome = Some(Outcome::clone(outcome)),
            _ => {}
        }
    }

    fn wants_everything(&self) -> bool {
        false
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unlisted =
            self.counts.iter().filter(|((name, _), (count, _))| *count > most_listed(name));
        let mut unlisted = Vec::from_iter(unlisted);
        unlisted.sort_by_key(|(_, (_, last))| *last);
        let unlisted = unlisted.into_iter().map(|((name, peer), (count, last))| {
            let on = peer.map(|peer| format!(" on {}", self.header.peer(peer))).unwrap_or_default();
            self.header.line(
                *last,
                "and by now",
                &format!("{} more {name}{on}", count - most_listed(name)),
            )
        });
        self.opening().fmt(f)?;
        paragraph(f, self.lines.iter().cloned().chain(unlisted).collect())?;
        self.ending().fmt(f)
    }
}
