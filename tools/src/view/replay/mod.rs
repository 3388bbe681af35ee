//! The page that plays a log back.

mod curves;
mod entities;
mod events;
mod network;
mod playback;
mod programs;
mod rerun;
mod stage;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use waylay::avatars::AvatarsPart;
use waylay::kernel::{Moment, Time};
use waylay::log::{Header, LoggedEvent, Outcome, Reader, Record};
use waylay::value::{Span as Place, Value};

use self::curves::Curves;
use self::entities::Entities;
use self::network::Network;
use self::rerun::{Observations, rerun};
use super::animation::{Animation, States};
use super::pack::{Pack, Steady};
use super::page::{self, MAX_UNPACKED_BYTES};
use super::timeline::Span;
use crate::model::AnyModel;
use crate::terminal::counted;
use crate::{Disk, Error};

/// The limits of a page. Past any of them, a range is asked for.
const MAX_BYTES: usize = 20_000_000;
const MAX_SPAN: Time = Time::from_secs(3600);
const MAX_PACKETS: usize = 12_000_000;

/// The default rate is the highest of these that gives no more frames than `MAX_FRAMES`.
const RATES: [u32; 9] = [60, 30, 20, 15, 12, 10, 6, 4, 2];
const MAX_FRAMES: f64 = 7200.0;

/// How much of a failed run is shown before its failure and after, if not all of it fits.
const AROUND_FAILURE: [Time; 2] = [Time::from_secs(50), Time::from_secs(10)];

/// Which part of a log to show, and how finely.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub from: Option<Time>,
    pub to: Option<Time>,
    pub rate: Option<u32>,
}

/// A finished page.
pub struct Replay {
    html: String,
    notices: Vec<String>,
}

/// How a log ends, which must be known before anything in it can be put on a timeline.
struct Ending {
    header: Header,
    time: Time,
    outcome: Option<Outcome>,
    damage: Option<String>,
    /// In a recording: whose it is, and when it starts.
    recorded: Option<Moment>,
}

/// What a log holds within a span.
struct Contents {
    network: Network,
    events: Vec<LoggedEvent>,
    kept_states: States,
    size: usize,
}

/// What peers reported, and the metrics as they went: from the log of unmodified programs, and
/// otherwise from a second run.
struct Timeline {
    entities: Entities,
    curves: Curves,
    /// Whether the run measured motion, whose errors it gives only as it ends.
    has_motion: bool,
}

impl Timeline {
    fn take(&mut self, record: &Record) {
        match record {
            Record::Reported(at, what) => self.entities.add(*at, what),
            Record::Metrics(time, changed) => self.curves.add_metrics(*time, changed),
            Record::Errors(at, spans) => self.curves.add_errors(at.peer, spans),
            _ => {}
        }
    }
}

/// Writes the page of a failed run beside its log. A long run is shown around its failure.
pub fn page_of_failure(model: AnyModel, log: &Path, disk: &Disk) -> Result<PathBuf, Error> {
    // A log that is tested again may be written again, so it must not count as an input.
    let reader = Disk::default();
    let replay = Replay::of(model, log, &reader, Options::default()).or_else(|_| {
        let ending = Ending::of(reader.open_log(log)?);
        let (failure, [before, after]) = (ending.failure().unwrap_or(ending.time), AROUND_FAILURE);
        let from = Some((failure - before).max(Time::ZERO));
        Replay::of(model, log, &reader, Options { from, to: Some(failure + after), rate: None })
    })?;
    let path = log.with_extension("html");
    replay.write(&path, disk).map(|_| path)
}

impl Replay {
    pub fn of(model: AnyModel, log: &Path, disk: &Disk, options: Options) -> Result<Replay, Error> {
        let ending = Ending::of(disk.open_log(log)?);
        let header = &ending.header;
        let span = ending.span(options).map_err(|reason| Error::file(log, reason))?;
        let too_large = || Error::file(log, too_large(span, "20 MB"));
        let contents = Contents::of(disk.open_log(log)?, span).ok_or_else(too_large)?;

        let fits = |&rate: &u32| span.seconds() * f64::from(rate) <= MAX_FRAMES;
        let rate = options.rate.or(RATES.into_iter().find(fits)).unwrap_or(1);
        let (mut animation, mut observed) =
            (Animation::new(span, rate, header.peers.len()), Observations::default());
        let frames = ending.outcome.as_ref().and_then(|outcome| outcome.metric("motion.frames"));
        let (entities, curves) = (Entities::new(span, rate), Curves::new(span));
        let mut timeline = Timeline { entities, curves, has_motion: frames > Some(0.0) };
        let drawn = rerun(
            model,
            disk.open_log(log)?,
            (span, rate),
            &mut animation,
            (&mut observed, &mut timeline),
        );
        let Timeline { entities, curves, .. } = timeline;
        let left_out = entities.notice();
        entities.draw(header, &mut animation);
        if animation.size() + contents.size > MAX_UNPACKED_BYTES {
            return Err(too_large());
        }

        let notices = Vec::from_iter(ending.notices().chain(drawn.err()).chain(left_out));
        let charts = (curves.error_charts(header))
            .chain(
                animation.charts(&header.peers, curves.has_errors().then_some(AvatarsPart::SCENE)),
            )
            .chain(curves.metric_charts(header))
            .chain(contents.network.charts(header));
        let pack = &mut Pack::default();
        let data = json!({
            "kind": "replay",
            "title": header.name,
            "facts": facts(header, span, ending.time),
            "notices": notices,
            "has_programs": programs::played(header),
            "peers": header.peers,
            "lanes": header.lanes,
            "scenario": header.scenario,
            "span": [span.from.as_secs_f64(), span.to.as_secs_f64()],
            "failure": ending.failure().map(Time::as_secs_f64),
            "outcome": ending.outcome.as_ref().map(Outcome::to_json),
            "charts": Vec::from_iter(charts.map(|chart| chart.draw())),
            "events": events::pack(contents.events, &observed.submissions, (header, span), pack),
            "links": contents.network.pack(pack),
            "stalls": pack_stalls(&observed.stalls, span, pack),
            "animation": animation.pack(pack),
            "kept_states": contents.kept_states.pack(pack),
        });
        let html = page::html(&data, pack);
        if html.len() > MAX_BYTES { Err(too_large()) } else { Ok(Replay { html, notices }) }
    }

    /// What the page lacks, and why.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Returns the size of the file.
    pub fn write(&self, path: &Path, disk: &Disk) -> Result<usize, Error> {
        disk.write(path, self.html.as_bytes()).map(|()| self.html.len())
    }
}

fn too_large(span: Span, limit: &str) -> String {
    let length = Time::from_secs((span.seconds() / 4.0).clamp(1.0, 120.0) as i64);
    let (from, to) = (span.from, span.from + length);
    format!(
        "a page holds at most {limit}, and this would be more; give a time range, such as --from {from} --to {to}"
    )
}

fn facts(header: &Header, span: Span, end: Time) -> Vec<String> {
    let length = match span.from > Time::ZERO || span.to < end {
        true => format!("{} to {} of {end}", span.from, span.to),
        false => end.to_string(),
    };
    let peers = counted(header.peers.len() as u64, "peer");
    vec![
        format!("seed {}", header.seed),
        peers,
        length,
        format!("{} rules {}", header.model, header.rules),
    ]
}

/// The edges of each peer's stalls, in tenths of a millisecond from the start of the span.
fn pack_stalls(stalls: &[Vec<Time>], span: Span, pack: &mut Pack) -> Json {
    let columns = stalls.iter().map(|edges| {
        let mut column = Steady::default();
        for stall in edges.chunks(2) {
            let ends =
                [stall[0].max(span.from), stall.get(1).map_or(span.to, |&end| end.min(span.to))];
            if ends[0] < ends[1] {
                ends.into_iter()
                    .for_each(|end| column.push(((end - span.from).as_micros() / 100) as i32));
            }
        }
        pack.add(&column)
    });
    json!(Vec::from_iter(columns))
}

impl Ending {
    fn of(log: Reader<impl Read>) -> Ending {
        let header = log.header().clone();
        let recorded = log.recording().map(|(at, _)| *at);
        let mut ending = Ending { header, time: Time::ZERO, outcome: None, damage: None, recorded };
        for record in log {
            match record {
                Ok(Record::End(outcome)) => {
                    (ending.time, ending.outcome) = (outcome.ended, Some(*outcome));
                }
                Ok(record) => ending.time = ending.time.max(record.time().unwrap_or_default()),
                Err(error) => ending.damage = Some(format!("The log is not whole: {error}.")),
            }
        }
        ending
    }

    fn notices(&self) -> impl Iterator<Item = String> {
        let recording = self.recorded.map(|at| {
            let end = if self.outcome.is_none() { " It stops with no end, as when its process is killed." } else { "" };
            let name = self.header.peer(at.peer);
            format!("This is what {name} recorded of a real match. A packet is drawn as taking half of the last round trip.{end}")
        });
        recording.into_iter().chain(self.damage.clone())
    }

    /// When the run failed: at its first broken invariant, or else when something happened that
    /// was not expected to, or else as it ended.
    fn failure(&self) -> Option<Time> {
        let Some(outcome) = &self.outcome else {
            return Some(self.time).filter(|_| self.recorded.is_none());
        };
        let first = outcome.violations.iter().map(|violation| violation.time).min();
        let unmet = outcome.verdicts.iter().filter(|verdict| !verdict.held);
        let seen = unmet.filter_map(|verdict| verdict.time);
        (!outcome.passed()).then(|| first.or(seen.min()).unwrap_or(self.time))
    }

    fn span(&self, Options { from, to, .. }: Options) -> Result<Span, String> {
        let end = self.time.max(Time::from_millis(1));
        let start = self
            .recorded
            .map(|at| at.time)
            .filter(|start| (Time::from_secs(1)..end).contains(start));
        let span =
            Span { from: from.or(start).unwrap_or_default(), to: to.map_or(end, |to| to.min(end)) };
        if span.from >= end {
            Err(format!("--from is {}, and the log ends at {end}", span.from))
        } else if span.from >= span.to || span.from < Time::ZERO {
            Err("--from must be at least 0s, and before --to".to_owned())
        } else if span.to - span.from > MAX_SPAN {
            Err(too_large(span, "an hour"))
        } else {
            Ok(span)
        }
    }
}

impl Contents {
    /// It is `None` as soon as that is too much for a page.
    fn of(log: Reader<impl Read>, span: Span) -> Option<Contents> {
        let peers = log.header().peers.len();
        let (mut network, mut kept_states) = (Network::new(span, peers), States::new(peers));
        let (mut events, mut size) = (Vec::new(), 0);
        let is_inside = |record: &Record| record.time().is_some_and(|time| span.contains(time));
        for record in log.map_while(Result::ok).filter(is_inside) {
            match record {
                Record::Packet(transit, _) => network.add(&transit),
                Record::Sent(at, sent) => network.add_sent(at, sent),
                Record::Pump(at, pump) => {
                    pump.arrivals.iter().for_each(|it| network.add_arrival(at, it))
                }
                Record::Probe(_, probe) => network.add_probe(probe),
                Record::Tick(at, _) => network.add_tick(at.time),
                Record::Event(event) => {
                    size += event.text.len();
                    events.push(event);
                }
                Record::State(at, tick, state) if at.peer.index() < peers => {
                    let state = Value::parse(&state, Place::NOWHERE).unwrap_or_default();
                    let millis = (at.time - span.from).as_millis_f64() as i32;
                    kept_states.add(at.peer.index(), millis, Some(tick), &state);
                }
                _ => {}
            }
            if size > MAX_UNPACKED_BYTES || network.packets > MAX_PACKETS {
                return None;
            }
        }
        Some(Contents { network, events, kept_states, size })
    }
}
