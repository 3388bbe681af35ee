//! From a flow's lines to its runs, each with one probe for every sequence number.
//!
//! A reply that is missing, late or repeated is seen for what it is by its number, whatever the
//! lines between replies say.

use std::collections::VecDeque;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::probes::{Probe, check_count};
use super::reading::{Flow, Line, UNSTAMPED};

/// A number that has been seen, and is further back than this, starts another run.
const REORDERED: i64 = 8;

/// Sequence numbers of 16 bits wrap.
const WRAP: i64 = 1 << 16;

/// A number that falls has wrapped if that makes it less than this far ahead.
const NEAR_WRAP: i64 = WRAP / 8;

/// A probe of which no line has told.
const UNHEARD: Probe = Probe { sent: UNSTAMPED, round_trip: None };

/// One run of the program that made a recording. A file may hold several.
#[derive(Default)]
pub(super) struct Run {
    /// In the order of sending. Until they are timed, `sent` is the stamp that the file has.
    pub probes: VecDeque<Probe>,
    /// Whether its probes have numbers, so that none is missing here.
    pub is_numbered: bool,
    /// The time between probes, if the closing statistics give it.
    pub interval: Option<Time>,
    /// The number of the first probe that was sent, if the program said.
    first: Option<i64>,
    /// The numbers of the first of `probes` and of the last line, once unwrapped.
    lowest: i64,
    latest: i64,
}

impl Run {
    fn unwrapped(&self, number: u32) -> i64 {
        let step = i64::from((number as u16).wrapping_sub(self.latest as u16).cast_signed());
        let is_near = i64::from(number) < WRAP && !self.probes.is_empty() && step.abs() < NEAR_WRAP;
        let laps = if i64::from(number) < WRAP { self.latest - self.latest % WRAP } else { 0 };
        if is_near && self.latest + step >= 0 {
            self.latest + step
        } else {
            laps + i64::from(number)
        }
    }

    fn is_answered(&self, number: i64) -> bool {
        let probe = usize::try_from(number - self.lowest).ok().and_then(|at| self.probes.get(at));
        probe.is_some_and(|probe| probe.round_trip.is_some())
    }

    /// Whether a line with this number cannot be of this run.
    fn is_left_by(&self, number: i64) -> bool {
        let is_far_back = number < self.latest - REORDERED;
        match self.is_answered(number) {
            true => number == self.lowest || is_far_back,
            false => is_far_back && number < self.first.unwrap_or(self.lowest) - REORDERED,
        }
    }
}

/// The runs of a flow.
pub(super) struct Runs {
    pub all: Vec<Run>,
    pub duplicates: usize,
}

/// The runs so far.
struct Builder<'a> {
    file: &'a DataFile,
    runs: Runs,
    run: Run,
    /// The probes in `runs`.
    earlier: i64,
}

impl Runs {
    pub fn of(Flow { lines, duplicates, .. }: Flow, file: &DataFile) -> Result<Runs, Problem> {
        let runs = Runs { all: Vec::new(), duplicates };
        let mut builder = Builder { file, runs, run: Run::default(), earlier: 0 };
        for line in lines {
            match line {
                Line::Start { first } => builder.start(first)?,
                Line::End { sent, took } => builder.end(sent.into(), took)?,
                Line::Probe { number: None, stamp, round_trip, .. } => {
                    builder.run.probes.push_back(Probe { sent: stamp, round_trip });
                }
                Line::Probe { number: Some(number), stamp, round_trip, is_flagged } => {
                    builder.add(number, Probe { sent: stamp, round_trip }, is_flagged)?;
                }
            }
        }
        builder.start(None)?;
        Ok(builder.runs)
    }
}

impl Builder<'_> {
    fn start(&mut self, first: Option<u32>) -> Result<(), Problem> {
        if let Some(first) = self.run.first.filter(|_| self.run.is_numbered) {
            self.reach(first)?;
        }
        let next = Run { first: first.map(i64::from), ..Run::default() };
        let run = std::mem::replace(&mut self.run, next);
        self.earlier += run.probes.len() as i64;
        self.runs.all.extend((!run.probes.is_empty()).then_some(run));
        check_count(self.earlier, self.file)
    }

    fn end(&mut self, sent: i64, took: Option<Time>) -> Result<(), Problem> {
        self.run.interval = took.filter(|_| sent > 1).map(|took| took / (sent - 1));
        // Without the run's first line, the head of the log may have been cut.
        if let Some(first) = self.run.first.filter(|_| sent > 0) {
            self.reach(first + sent - 1)?;
        }
        self.start(None)
    }

    fn add(&mut self, written: u32, probe: Probe, is_flagged: bool) -> Result<(), Problem> {
        if !is_flagged && self.run.is_left_by(self.run.unwrapped(written)) {
            self.start(None)?;
        }
        let number = self.run.unwrapped(written);
        if self.run.is_answered(number) {
            let is_reply = probe.round_trip.is_some();
            self.runs.duplicates = self.runs.duplicates.saturating_add(is_reply.into());
            return Ok(());
        }
        let slot = self.reach(number)?;
        // A line of its own may have said when it was sent.
        let sent = if probe.sent == UNSTAMPED { slot.sent } else { probe.sent };
        *slot = Probe { sent, ..probe };
        self.run.latest = number;
        Ok(())
    }

    /// The probe with this number, after the run has been made to reach so far.
    fn reach(&mut self, number: i64) -> Result<&mut Probe, Problem> {
        let run = &mut self.run;
        if run.probes.is_empty() {
            run.lowest = number;
        }
        let end = (run.lowest + run.probes.len() as i64).max(number + 1);
        check_count(self.earlier + end - run.lowest.min(number), self.file)?;
        (number..run.lowest).for_each(|_| run.probes.push_front(UNHEARD));
        (run.lowest, run.is_numbered) = (run.lowest.min(number), true);
        run.probes.resize((end - run.lowest) as usize, UNHEARD);
        Ok(&mut run.probes[(number - run.lowest) as usize])
    }
}
