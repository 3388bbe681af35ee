//! From a flow's samples to its runs, each with one probe for every sequence number.
//!
//! A reply that is missing, late or repeated is known by its number, whatever the lines between
//! replies say.

use std::collections::VecDeque;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::flows::Flow;
use super::probes::{Probe, UNSTAMPED, check_count};
use super::samples::Section;
use super::sequence;

/// A number that has been seen, and is further back than this, starts another run.
const REORDERED: i64 = 8;

/// A probe that has no line in the file.
const MISSING: Probe = Probe { sent: UNSTAMPED, round_trip: None };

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
    /// The numbers of the first of `probes` and of the last sample.
    lowest: i64,
    latest: i64,
}

impl Run {
    fn is_answered(&self, number: i64) -> bool {
        let probe = usize::try_from(number - self.lowest).ok().and_then(|at| self.probes.get(at));
        probe.is_some_and(|probe| probe.round_trip.is_some())
    }

    /// Whether a sample with this number must be of another run.
    fn is_ended_by(&self, number: i64) -> bool {
        let is_far_back = number < self.latest - REORDERED;
        match self.is_answered(number) {
            true => number == self.lowest || is_far_back,
            false => is_far_back && number < self.first.unwrap_or(self.lowest) - REORDERED,
        }
    }
}

/// The runs of a flow.
pub(super) struct Runs<'a> {
    pub all: Vec<Run>,
    pub duplicates: usize,
    file: &'a DataFile,
    /// The run that is being read, and the number of probes before it.
    run: Run,
    earlier: i64,
}

impl Runs<'_> {
    pub fn of(
        Flow { sections, duplicates, .. }: Flow,
        file: &DataFile,
    ) -> Result<Runs<'_>, Problem> {
        let mut runs = Runs { all: Vec::new(), duplicates, file, run: Run::default(), earlier: 0 };
        sections.into_iter().try_for_each(|section| runs.add_section(section))?;
        Ok(runs)
    }

    fn add_section(
        &mut self,
        Section { mut samples, first, sent, took }: Section,
    ) -> Result<(), Problem> {
        sequence::unwrap(&mut samples);
        self.run.first = first.map(i64::from);
        self.run.probes.reserve(samples.len());
        for sample in samples {
            let sent = sample.stamp.time().unwrap_or(UNSTAMPED);
            let probe = Probe { sent, round_trip: sample.round_trip };
            match sample.number {
                Some(number) => self.add(number.into(), probe, sample.is_flagged)?,
                None => self.run.probes.push_back(probe),
            }
        }
        let sent = i64::from(sent.unwrap_or(0));
        self.run.interval = took.filter(|_| sent > 1).map(|took| took / (sent - 1));
        // Without the run's first line, the head of the log may have been cut.
        if let Some(first) = self.run.first.filter(|_| sent > 0) {
            self.reach(first + sent - 1)?;
        }
        self.end_run()
    }

    fn end_run(&mut self) -> Result<(), Problem> {
        if let Some(first) = self.run.first.filter(|_| self.run.is_numbered) {
            self.reach(first)?;
        }
        let run = std::mem::take(&mut self.run);
        self.earlier += run.probes.len() as i64;
        self.all.extend((!run.probes.is_empty()).then_some(run));
        check_count(self.earlier, self.file)
    }

    fn add(&mut self, number: i64, probe: Probe, is_flagged: bool) -> Result<(), Problem> {
        if !is_flagged && self.run.is_ended_by(number) {
            self.end_run()?;
        }
        if self.run.is_answered(number) {
            self.duplicates = self.duplicates.saturating_add(probe.round_trip.is_some().into());
            return Ok(());
        }
        let slot = self.reach(number)?;
        // A line of its own may have said when it was sent.
        let sent = if probe.sent == UNSTAMPED { slot.sent } else { probe.sent };
        *slot = Probe { sent, ..probe };
        self.run.latest = number;
        Ok(())
    }

    /// The probe with this number, after the run has been extended to include it.
    fn reach(&mut self, number: i64) -> Result<&mut Probe, Problem> {
        let run = &mut self.run;
        if run.probes.is_empty() {
            run.lowest = number;
        }
        let end = (run.lowest + run.probes.len() as i64).max(number + 1);
        check_count(self.earlier + end - run.lowest.min(number), self.file)?;
        (number..run.lowest).for_each(|_| run.probes.push_front(MISSING));
        (run.lowest, run.is_numbered) = (run.lowest.min(number), true);
        run.probes.resize((end - run.lowest) as usize, MISSING);
        Ok(&mut run.probes[(number - run.lowest) as usize])
    }
}
