//! Where two runs part ways.

use std::collections::VecDeque;
use std::io::Read;

use super::{Header, LogError, Outcome, Reader, Record, Sink};
use crate::kernel::Time;

/// How many records of each kind, packets and others, are shown before a difference.
const CONTEXT: usize = 3;

/// The first place at which two sequences of records differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The earlier of the two records' times.
    pub time: Time,
    /// The last few lines that both have.
    pub context: Vec<String>,
    /// What the first has next.
    pub left: Vec<String>,
    /// What the second has next.
    pub right: Vec<String>,
}

/// The records that two runs have had in common, until they differ.
#[derive(Default)]
struct Common {
    count: u64,
    /// The last few packets, and the last few other records, each with its place.
    recent: [VecDeque<(u64, Record)>; 2],
}

impl Common {
    fn compare(
        &mut self,
        left: Record,
        right: &Record,
        headers: [&Header; 2],
    ) -> Option<Difference> {
        if left != *right {
            return Some(self.difference(&left, right, headers));
        }
        let recent = &mut self.recent[usize::from(matches!(left, Record::Packet(..)))];
        if recent.len() == CONTEXT {
            recent.pop_front();
        }
        recent.push_back((self.count, left));
        self.count += 1;
        None
    }

    fn difference(&self, left: &Record, right: &Record, headers: [&Header; 2]) -> Difference {
        let mut context: Vec<&(u64, Record)> = self.recent.iter().flatten().collect();
        context.sort_by_key(|(place, _)| *place);
        let lines = |record: &Record, other: &Record, header| match (record, other) {
            (Record::End(outcome), Record::End(other)) => outcome.lines_unlike(other),
            _ => vec![record.to_line(header)],
        };
        Difference {
            time: left.time().min(right.time()).unwrap_or_default(),
            context: context.iter().map(|(_, record)| record.to_line(headers[0])).collect(),
            left: lines(left, right, headers[0]),
            right: lines(right, left, headers[1]),
        }
    }
}

impl Outcome {
    fn lines_unlike(&self, other: &Outcome) -> Vec<String> {
        let lines = |outcome: &Outcome| {
            let value =
                |value: &Option<f64>| value.map_or("none".to_owned(), |value| value.to_string());
            let metrics = outcome
                .metrics
                .iter()
                .map(|(name, metric)| format!("{} {}", crate::value::plain(name), value(metric)));
            let digest = format!("ended at {}, digest {:016x}", outcome.ended, outcome.digest);
            metrics.chain(outcome.verdict_lines(true)).chain([digest]).collect::<Vec<_>>()
        };
        let others = std::collections::BTreeSet::from_iter(lines(other));
        lines(self).into_iter().filter(|line| !others.contains(line)).collect()
    }
}

/// How two logs differ.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// The first records that differ.
    pub first: Option<Difference>,
    /// The first events or ticks that differ, if packets differed before them.
    pub first_in_play: Option<Difference>,
}

/// Compares all that follows two logs' headers. An error says which of them, 0 or 1, it is from.
pub fn compare<R: Read>(mut logs: [Reader<R>; 2]) -> Result<Comparison, (usize, LogError)> {
    let headers = logs.each_ref().map(|log| log.header().clone());
    let mut comparison = Comparison::default();
    let mut common = Common::default();
    let mut pair = [None, None];
    while comparison.first_in_play.is_none() {
        for (side, (log, record)) in logs.iter_mut().zip(&mut pair).enumerate() {
            let is_skipped = |record: &Record| {
                comparison.first.is_some() && matches!(record, Record::Packet(..))
            };
            if record.as_ref().is_none_or(is_skipped) {
                *record = log
                    .find(|record| !record.as_ref().is_ok_and(is_skipped))
                    .transpose()
                    .map_err(|error| (side, error))?;
            }
        }
        let [Some(left), Some(right)] = std::mem::take(&mut pair) else { break };
        let is_packet = [&left, &right].iter().any(|record| matches!(record, Record::Packet(..)));
        if comparison.first.is_none() && is_packet && left != right {
            comparison.first = Some(common.difference(&left, &right, headers.each_ref()));
            common.recent[1].clear();
            pair = [Some(left), Some(right)];
        } else if comparison.first.is_none() || !is_same_play(&left, &right) {
            comparison.first_in_play = common.compare(left, &right, headers.each_ref());
        }
    }
    // A log that is damaged further on must not pass for a whole one.
    for (side, log) in logs.iter_mut().enumerate() {
        log.try_for_each(|record| record.map(drop)).map_err(|error| (side, error))?;
    }
    if comparison.first.is_none() {
        comparison.first = comparison.first_in_play.take();
    }
    Ok(comparison)
}

/// Once the packets differ so do all times, and what is left to ask is whether the same happened.
fn is_same_play(left: &Record, right: &Record) -> bool {
    match (left, right) {
        (Record::Tick(_, left), Record::Tick(_, right)) => left == right,
        (Record::Event(left), Record::Event(right)) => {
            (left.tick, &left.text) == (right.tick, &right.text)
        }
        (left, right) => matches!((left, right), (Record::End(_), Record::End(_))),
    }
}

/// A sink that holds a run to a log, record by record.
pub struct Follower<R: Read> {
    log: Reader<R>,
    common: Common,
    result: Result<Option<Difference>, LogError>,
}

impl<R: Read> Follower<R> {
    /// Follows `log`.
    pub fn new(log: Reader<R>) -> Follower<R> {
        Follower { log, common: Common::default(), result: Ok(None) }
    }

    /// How many records matched, and the first difference, with the log on the left.
    pub fn finish(mut self) -> Result<(u64, Option<Difference>), LogError> {
        let difference = self.result?;
        self.log.try_for_each(|record| record.map(drop))?;
        Ok((self.common.count, difference))
    }
}

impl<R: Read> Sink for Follower<R> {
    fn has_had_enough(&self) -> bool {
        !matches!(self.result, Ok(None))
    }

    fn record(&mut self, record: &Record) {
        if !self.has_had_enough()
            && !matches!(record, Record::Header(_))
            && let Some(logged) = self.log.next()
        {
            self.result =
                logged.map(|logged| self.common.compare(logged, record, [self.log.header(); 2]));
        }
    }
}
