//! What a node that runs by itself reports, as records and as figures.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt::Display;

use waylay_core::checks::{Metrics, Violation};
use waylay_core::kernel::{
    ConfirmedTick, Event, Moment, Observer, PeerId, Reported, ReportedChecksum, SavedState,
    StateDump, Tick, Time,
};

use waylay_netcode::lockstep::{AGREEMENT, LockstepEvent};

use crate::{LoggedEvent, Outcome, Record, Sink, Start};

/// After a desync, the states of this many ticks are kept, this far apart. Two peers learn of it at
/// different times, and must come to have one tick in common.
const KEPT_AFTER_DESYNC: u32 = 3;
const KEPT_APART: u32 = 60;

/// What one node has reported.
#[derive(Default)]
pub struct Observed {
    /// The events of the last pump.
    pub events: Vec<Event>,
    /// The checksums of the last pump: of its confirmed ticks, and those that it reported itself.
    pub checksums: Vec<(Tick, String)>,
    /// The tick after the last that it has confirmed, or whose state it has taken over.
    pub next_tick: Tick,
    /// The last confirmed tick that has a checksum.
    pub last_checksum: Option<(Tick, u64)>,
    /// The first breach of each of its own invariants.
    pub violations: Vec<Violation>,
    /// Its counters and samples. The first use of a name declares it.
    pub metrics: Metrics,
    declared: BTreeSet<String>,
    /// The first tick that is not recorded.
    end: Option<Tick>,
    states_every: Option<u32>,
    keeps_states_before: Tick,
    last_kept: Option<Tick>,
}

impl Observed {
    pub(super) fn new(start: &Start) -> Observed {
        let end = start.last_tick.map(|last| last + 1);
        Observed { end, states_every: start.states_every, ..Observed::default() }
    }

    pub(super) fn begin_pump(&mut self) {
        self.events.clear();
        self.checksums.clear();
    }

    /// The log of a player who leaves ends while it is still in the match, which can be resumed.
    pub(super) fn stop_at_this_tick(&mut self) {
        self.end = Some(self.next_tick);
    }

    pub(super) fn violate(&mut self, invariant: &str, time: Time, message: &dyn Display) {
        if self.violations.iter().all(|known| known.invariant != invariant) {
            let (invariant, message) = (invariant.to_owned(), message.to_string());
            self.violations.push(Violation {
                invariant,
                time,
                message,
                ticks: None,
                details: Vec::new(),
            });
        }
    }

    /// Whether it has got past the last tick that is recorded.
    pub fn has_reached_end(&self) -> bool {
        self.end.is_some_and(|end| self.next_tick >= end)
    }

    /// How things stand at `now`.
    pub fn outcome(&self, now: Time) -> Outcome {
        let last =
            |(tick, checksum)| format!("the state after tick {tick} has checksum {checksum:016x}");
        Outcome {
            ended: now,
            digest: self.last_checksum.map_or(0, |(_, checksum)| checksum),
            metrics: self.metrics.figures(),
            verdicts: Vec::new(),
            violations: self.violations.clone(),
            remarks: Vec::from_iter(self.last_checksum.map(last)),
        }
    }

    fn is_new(&mut self, metric: &str) -> bool {
        !self.declared.contains(metric) && self.declared.insert(metric.to_owned())
    }
}

pub(super) struct Recorder<'a> {
    pub observed: &'a mut Observed,
    pub sink: &'a mut dyn Sink,
    pub witness: &'a mut dyn Observer,
}

impl Observer for Recorder<'_> {
    fn event(&mut self, event: Event) {
        let Event { time, peer, tick, ref what } = event;
        if self.sink.wants_story() {
            self.sink.record(&Record::Event(LoggedEvent {
                time,
                peer,
                tick,
                text: what.to_string(),
            }));
        }
        if what.name() == "Desync"
            && let Ok(LockstepEvent::Desync { peer, tick }) = what.read()
        {
            self.observed.violate(
                AGREEMENT,
                time,
                &format_args!("at tick {tick}, {peer} has another state"),
            );
            self.observed.keeps_states_before =
                self.observed.next_tick + KEPT_AFTER_DESYNC * KEPT_APART;
        }
        self.observed.events.push(event);
    }

    fn confirm(&mut self, at: Moment, tick: &ConfirmedTick) -> bool {
        if self.observed.has_reached_end() {
            return false;
        }
        if self.sink.wants_everything() {
            self.sink.record(&Record::Tick(at, tick.clone()));
        }
        self.observed.next_tick = tick.tick + 1;
        if let Some(checksum) = tick.checksum {
            self.observed.last_checksum = Some((tick.tick, checksum));
            self.observed.checksums.push((tick.tick, format!("{checksum:016x}")));
        }
        self.count("lockstep.ticks", 1.0);
        true
    }

    fn restored(&mut self, at: Moment, saved: &SavedState) {
        if !self.observed.has_reached_end() {
            self.sink.record(&Record::Restored(at, saved.clone()));
            self.observed.next_tick = saved.next_tick;
        }
    }

    fn wants_checksum(&self, tick: Tick) -> bool {
        self.observed.end == Some(tick + 1)
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any) {
        self.witness.witness(at, fact);
    }

    fn wants_state(&mut self, _: PeerId, tick: Tick) -> bool {
        let Observed { states_every, keeps_states_before, last_kept, next_tick, .. } =
            *self.observed;
        let is_due = states_every.is_some_and(|every| tick.0.is_multiple_of(every))
            || tick < keeps_states_before && tick.0.is_multiple_of(KEPT_APART);
        is_due && last_kept < Some(tick) && tick < next_tick && self.sink.wants_everything()
    }

    fn state_dumped(&mut self, at: Moment, dump: StateDump) {
        self.observed.last_kept = Some(dump.tick);
        self.sink.record(&Record::State(at, dump.tick, dump.state.to_string()));
    }

    fn violate(&mut self, at: Moment, invariant: &str, message: &dyn Display) {
        self.observed.violate(invariant, at.time, message);
    }

    fn count(&mut self, metric: &str, amount: f64) {
        if self.observed.is_new(metric) {
            self.observed.metrics.counter(metric);
        }
        self.observed.metrics.add(metric, amount);
    }

    fn sample(&mut self, metric: &str, value: f64) {
        if self.observed.is_new(metric) {
            self.observed.metrics.distribution(metric);
        }
        self.observed.metrics.sample(metric, value);
    }

    fn report(&mut self, at: Moment, _: Time, what: Reported<&str>) {
        if self.sink.wants_timeline() {
            self.sink.record(&Record::Reported(at, what.map(str::to_owned)));
        }
    }

    fn checksum(&mut self, at: Moment, checksum: ReportedChecksum<'_>) {
        let (tick, value) = (checksum.tick, checksum.value.to_string());
        self.sink.record(&Record::Checksum(at, tick, value.clone()));
        self.observed.checksums.push((tick, value));
    }
}
