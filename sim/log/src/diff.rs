//! The first difference between two runs.

use std::collections::{BTreeSet, VecDeque};
use std::io::Read;

use waylay_core::kernel::{Tick, Time};
use waylay_core::value::{Change, Span, Value, plain};

use super::{Header, LogError, Mismatches, Outcome, Reader, Record, Sink, Source};

/// How many records of each kind, packets and others, are shown before a difference.
const CONTEXT: usize = 3;

/// How many states of one log wait for the other to reach their ticks.
const STATES_AHEAD: usize = 16;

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
    /// Each stretch in which they differ, from here to the end, if that has been looked into.
    pub all: Vec<String>,
}

impl Difference {
    /// That between two records, of which one may be missing, after those of the `context`.
    pub fn between(
        context: &[Record],
        records: [Option<&Record>; 2],
        headers: [&Header; 2],
    ) -> Difference {
        let lines = |side: usize| match (records[side], records[1 - side]) {
            (Some(Record::End(outcome)), Some(Record::End(other))) => outcome.lines_not_in(other),
            (record, _) => {
                vec![record.map_or("nothing more".to_owned(), |it| it.to_line(headers[side]))]
            }
        };
        Difference {
            time: records.iter().filter_map(|record| (*record)?.time()).min().unwrap_or_default(),
            context: context.iter().map(|record| record.to_line(headers[0])).collect(),
            left: lines(0),
            right: lines(1),
            all: Vec::new(),
        }
    }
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
        left: &Record,
        right: &Record,
        headers: [&Header; 2],
    ) -> Option<Difference> {
        if left != right {
            return Some(self.difference(left, right, headers));
        }
        let recent = &mut self.recent[usize::from(matches!(left, Record::Packet(..)))];
        if recent.len() == CONTEXT {
            recent.pop_front();
        }
        recent.push_back((self.count, left.clone()));
        self.count += 1;
        None
    }

    fn difference(&self, left: &Record, right: &Record, headers: [&Header; 2]) -> Difference {
        let mut context: Vec<&(u64, Record)> = self.recent.iter().flatten().collect();
        context.sort_by_key(|(place, _)| *place);
        let context = Vec::from_iter(context.into_iter().map(|(_, record)| record.clone()));
        Difference::between(&context, [Some(left), Some(right)], headers)
    }
}

impl Outcome {
    /// Whether this has all that `earlier` does, which another release made of the same run. What
    /// has been added since does not count: new invariants, metrics and notes, or new wording.
    fn confirms(&self, earlier: &Outcome) -> bool {
        let held = |outcome: &Outcome| Vec::from_iter(outcome.verdicts.iter().map(|it| it.held));
        let is_broken = |name: &str| self.violations.iter().any(|it| it.invariant == name);
        (self.ended, self.digest, held(self)) == (earlier.ended, earlier.digest, held(earlier))
            && earlier
                .metrics
                .iter()
                .all(|(name, then)| self.metrics.get(name).is_none_or(|now| now == then))
            && earlier.violations.iter().all(|violation| is_broken(&violation.invariant))
    }

    fn lines_not_in(&self, other: &Outcome) -> Vec<String> {
        let lines = |outcome: &Outcome| {
            let value =
                |value: &Option<f64>| value.map_or("none".to_owned(), |value| value.to_string());
            let metrics = outcome
                .metrics
                .iter()
                .map(|(name, metric)| format!("{} {}", plain(name), value(metric)));
            let digest = format!("ended at {}, digest {:016x}", outcome.ended, outcome.digest);
            metrics.chain(outcome.verdict_lines(true)).chain([digest]).collect::<Vec<_>>()
        };
        let others = BTreeSet::from_iter(lines(other));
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
    /// The first states that differ, if both logs kept states.
    pub first_state: Option<StateDifference>,
}

/// The fields in which two logs' states first differ.
#[derive(Clone, Debug, PartialEq)]
pub struct StateDifference {
    /// The first tick at which both logs kept a state, and those differ.
    pub tick: Tick,
    /// The fields.
    pub changes: Vec<Change>,
}

impl StateDifference {
    /// That of two states after `tick`, as RON, if they differ.
    pub(crate) fn of(tick: Tick, left: &str, right: &str) -> Option<StateDifference> {
        let parse = |state| Value::parse(state, Span::NOWHERE).unwrap_or_default();
        (left != right)
            .then(|| StateDifference { tick, changes: parse(left).changes_to(&parse(right)) })
    }
}

/// Whether two runs that differ in this alone are the same run. A packet's record has the hash of
/// its payload, and the outcome has the metrics.
fn is_incidental(record: &Record) -> bool {
    use Record::{Errors, Metrics, Payload, Reported, Source};
    matches!(record, Payload(..) | Source(..) | Reported(..) | Metrics(..) | Errors(..))
}

/// Two logs, read side by side.
struct Pair<R: Read> {
    logs: [Reader<R>; 2],
    /// The latest states of each that the other has yet to reach.
    states: [VecDeque<(Tick, String)>; 2],
    first_state: Option<StateDifference>,
}

pub(crate) type Sided<T> = Result<T, (usize, LogError)>;

impl<R: Read> Pair<R> {
    /// The next record of one log that is not a state, nor a packet if those are to be skipped.
    fn next(&mut self, side: usize, skips_packets: bool) -> Sided<Option<Record>> {
        loop {
            match self.logs[side].next().transpose().map_err(|error| (side, error))? {
                Some(Record::State(_, tick, state)) => self.keep_state(side, tick, state),
                Some(Record::Packet(..)) if skips_packets => {}
                Some(record) if is_incidental(&record) => {}
                record => return Ok(record),
            }
        }
    }

    fn keep_state(&mut self, side: usize, tick: Tick, state: String) {
        if self.first_state.is_some() {
            return;
        }
        if self.states[side].len() == STATES_AHEAD {
            self.states[side].pop_front();
        }
        self.states[side].push_back((tick, state));
        let at_tick = |side: usize| {
            self.states[side].iter().find(|(kept, _)| *kept == tick).map(|(_, state)| state)
        };
        if let (Some(left), Some(right)) = (at_tick(0), at_tick(1)) {
            self.first_state = StateDifference::of(tick, left, right);
        }
    }

    /// Reads both to their ends, keeping them at about the same tick. A log that is damaged
    /// further on must not pass for a whole one.
    fn finish(&mut self) -> Sided<()> {
        let mut reached = [Some(Tick(0)); 2];
        while let Some(side) =
            (0..2).filter(|&side| reached[side].is_some()).min_by_key(|&side| reached[side])
        {
            match self.next(side, true)? {
                Some(Record::Tick(_, tick)) => reached[side] = Some(tick.tick),
                Some(_) => {}
                None => reached[side] = None,
            }
        }
        Ok(())
    }
}

/// Compares all that follows two logs' headers. An error says which of them, 0 or 1, it is from.
pub fn compare<R: Read>(logs: [Reader<R>; 2]) -> Sided<Comparison> {
    let headers = logs.each_ref().map(|log| log.header().clone());
    let headers = headers.each_ref();
    let mut pair = Pair { logs, states: Default::default(), first_state: None };
    let (mut first, mut first_in_play, mut common) = (None, None, Common::default());
    let is_packet = |record: &Record| matches!(record, Record::Packet(..));
    while first.is_none()
        && let (Some(left), Some(right)) = (pair.next(0, false)?, pair.next(1, false)?)
    {
        first = common.compare(&left, &right, headers);
        if first.is_some() && (is_packet(&left) || is_packet(&right)) {
            let mut pending =
                [left, right].map(|record| Some(record).filter(|record| !is_packet(record)));
            first_in_play = first_difference_in_play(&mut pair, &mut pending, headers)?;
        }
    }
    pair.finish()?;
    Ok(Comparison { first, first_in_play, first_state: pair.first_state })
}

fn first_difference_in_play<R: Read>(
    pair: &mut Pair<R>,
    pending: &mut [Option<Record>; 2],
    headers: [&Header; 2],
) -> Sided<Option<Difference>> {
    loop {
        let mut next = |side: usize| {
            pending[side].take().map_or_else(|| pair.next(side, true), |record| Ok(Some(record)))
        };
        let (Some(left), Some(right)) = (next(0)?, next(1)?) else { return Ok(None) };
        if !is_same_play(&left, &right) {
            return Ok(Some(Common::default().difference(&left, &right, headers)));
        }
    }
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

/// A sink that compares a run with a log, record by record.
pub struct Follower<R: Read> {
    log: Reader<R>,
    common: Common,
    result: Result<Option<Difference>, LogError>,
    /// What the programs have read, in the log and in the run.
    sources: [BTreeSet<Source>; 2],
    /// What differs from the first difference on, if the run is to go on past that.
    mismatches: Option<Mismatches>,
}

impl<R: Read> Follower<R> {
    /// Follows `log`.
    pub fn new(log: Reader<R>) -> Follower<R> {
        let (common, sources) = Default::default();
        Follower { log, common, result: Ok(None), sources, mismatches: None }
    }

    /// Follows `log` past the first difference, to list the rest.
    pub fn to_the_end(log: Reader<R>) -> Follower<R> {
        Follower { mismatches: Some(Mismatches::default()), ..Follower::new(log) }
    }

    /// The first difference so far, with the log on the left.
    pub fn difference(&self) -> Option<&Difference> {
        self.result.as_ref().ok()?.as_ref()
    }

    /// How many records matched, and the first difference, with the log on the left.
    pub fn finish(&mut self) -> Result<(u64, Option<Difference>), LogError> {
        let mut difference = std::mem::replace(&mut self.result, Ok(None))?;
        while let Some(logged) = self.next_logged().transpose()? {
            self.mismatches.iter_mut().for_each(|mismatches| mismatches.add(true, &logged));
        }
        if let (Some(difference), Some(mismatches)) = (&mut difference, &self.mismatches) {
            difference.all = mismatches.lines();
        }
        Ok((self.common.count, difference))
    }

    /// The first thing that the run read before it differed, and that the log's run never did.
    pub fn other_source(&self) -> Option<&Source> {
        self.sources[1].difference(&self.sources[0]).next()
    }

    fn next_logged(&mut self) -> Option<Result<Record, LogError>> {
        self.log.find(|record| {
            if let Ok(Record::Source(_, source)) = record {
                self.sources[0].insert(source.clone());
            }
            !record.as_ref().is_ok_and(is_incidental)
        })
    }
}

impl<R: Read> Sink for Follower<R> {
    fn has_had_enough(&self) -> bool {
        self.result.as_ref().map_or(true, |found| found.is_some() && self.mismatches.is_none())
    }

    fn record(&mut self, record: &Record) {
        if !matches!(self.result, Ok(None)) {
            self.mismatches.iter_mut().for_each(|mismatches| mismatches.add(false, record));
        } else if let Record::Source(_, source) = record {
            self.sources[1].insert(source.clone());
        } else if !matches!(record, Record::Header(_))
            && !is_incidental(record)
            && let Some(logged) = self.next_logged()
        {
            let header = self.log.header();
            let is_of_another_release = header.engine != env!("CARGO_PKG_VERSION");
            self.result = logged.map(|logged| {
                let is_confirmed = matches!((&logged, record), (Record::End(then), Record::End(now))
                    if is_of_another_release && now.confirms(then));
                let record = if is_confirmed { &logged } else { record };
                let difference = self.common.compare(&logged, record, [header; 2])?;
                if let Some(mismatches) = &mut self.mismatches {
                    mismatches.add(true, &logged);
                    mismatches.add(false, record);
                }
                Some(difference)
            });
        }
    }
}
