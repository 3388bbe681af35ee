//! The observer of a scenario's run: it feeds the digest, the script, the checks and the log.

use std::any::Any;

use waylay_core::checks::{Check, Report};
use waylay_core::kernel::{
    ConfirmedTick, Event, Moment, Observer, Packet, PeerId, Reported, ReportedChecksum, StateDump,
    Tick, Time, Transit,
};
use waylay_netcode::reports::Reports;
use xxhash_rust::xxh3::xxh3_64;

use super::lost_checks;
use super::schedule::Schedule;
use super::timeline::Timeline;
use super::unseen::UnseenEvents;
use crate::expect::{Expectation, PatternIndex, Progress, SeenEvent};
use crate::log::{LoggedEvent, Record, Sink, Source};
use crate::scenario::{Model, Scenario};
use crate::world::Digest;

pub(super) struct Recorder<'a, M: Model> {
    pub schedule: Schedule<'a, M::Action>,
    pub checks: Vec<Box<dyn Check<M::Node>>>,
    pub report: Report,
    /// The measures of what peers report, once one has.
    pub reports: Option<Reports>,
    pub timeline: Timeline,
    scenario: &'a Scenario<M>,
    pub expectations: Vec<(&'a Expectation, Progress)>,
    expected: &'a PatternIndex,
    candidates: Vec<usize>,
    unseen: UnseenEvents,
    pub sink: &'a mut dyn Sink,
    /// Of every event and every confirmed tick.
    pub digest: Digest,
    /// The first tick that no peer has confirmed.
    frontier: u32,
    /// When the run's last second or so begins, and its first tick. Every tick of it is hashed, so
    /// that a desync after the last regular checksum is caught.
    pub closing: (Time, Option<Tick>),
    /// The last tick of a recorded match, with which the run ends.
    pub last_tick: Option<Tick>,
    log_states_every: Option<u32>,
    next_logged_state: Tick,
    logs_events: bool,
    logs_everything: bool,
    logs_payloads: bool,
    /// The indices of the checks that watch packets.
    watchers: Vec<usize>,
    text: String,
}

impl<'a, M: Model> Recorder<'a, M> {
    /// `has_programs` says that the peers are unmodified programs.
    pub fn new(
        scenario: &'a Scenario<M>,
        seed: u64,
        sink: &'a mut dyn Sink,
        has_programs: bool,
    ) -> Recorder<'a, M> {
        let checks = scenario.model.checks(seed);
        let log_states_every =
            scenario.settings.log_states_every.filter(|_| sink.wants_everything());
        let closing = Tick(3).time(scenario.settings.lobby().tick_rate).max(Time::from_secs(1));
        // The viewer runs any other log again, and asks then.
        let wants_timeline = sink.wants_timeline() || sink.wants_everything() && has_programs;
        let last_tick = scenario.settings.exact_inputs.as_ref().and_then(|file| file.last_tick());
        let mut recorder = Recorder {
            scenario,
            reports: None,
            timeline: Timeline::new(wants_timeline),
            unseen: UnseenEvents::new(scenario.watched, scenario.settings.roster().count()),
            log_states_every,
            next_logged_state: Tick(log_states_every.map_or(u32::MAX, |_| 0)),
            schedule: Schedule::new(&scenario.script, scenario.settings.roster().count()),
            report: Report::new(
                scenario.vocabulary.metrics.clone(),
                scenario.settings.roster().clone(),
            ),
            expectations: scenario
                .expectations
                .iter()
                .map(|expectation| (expectation, Progress::default()))
                .collect(),
            expected: &scenario.expected,
            candidates: Vec::new(),
            digest: Digest::default(),
            frontier: 0,
            closing: (scenario.settings.duration - closing, last_tick),
            last_tick,
            logs_events: sink.wants_story(),
            logs_everything: sink.wants_everything(),
            logs_payloads: sink.wants_everything() && has_programs,
            watchers: Vec::new(),
            text: String::new(),
            checks: Vec::with_capacity(checks.len()),
            sink,
        };
        recorder.report.wants_timeline = wants_timeline;
        recorder.schedule.sees_every_peer = has_programs;
        checks.into_iter().for_each(|check| recorder.add_check(check, Time::ZERO));
        if !scenario.unproven.is_empty() {
            recorder.add_check(Box::new(scenario.unproven.clone()), Time::ZERO);
        }
        if let Some(undeclared) = &scenario.undeclared {
            recorder.add_check(Box::new(undeclared.clone()), Time::ZERO);
        }
        recorder
    }

    pub fn add_check(&mut self, check: Box<dyn Check<M::Node>>, now: Time) {
        let index = self.checks.len();
        self.watchers.extend(check.watches_packets().then_some(index));
        self.schedule.add_inspection(index, now, check.interval());
        self.checks.push(check);
    }

    /// Gives the sink the metrics that have changed.
    pub fn read_metrics(&mut self, now: Time) {
        self.timeline.read(now, &self.report.metrics).iter().for_each(|it| self.sink.record(it));
    }

    #[inline]
    fn measures(&mut self) -> (&mut Reports, &mut Report) {
        let Recorder { reports, report, scenario, .. } = self;
        let start = || Reports::new(scenario.settings.measuring(), &scenario.entities, report);
        (reports.get_or_insert_with(start), report)
    }

    /// Shows an event to the expectations and the script. Returns whether it might concern any.
    fn show(&mut self, seen: SeenEvent<'_>) -> bool {
        self.expected.candidates(seen.event, &mut self.candidates);
        for &index in &self.candidates {
            let (expectation, progress) = &mut self.expectations[index];
            expectation.see(seen, progress);
        }
        self.schedule.see(seen) || !self.candidates.is_empty()
    }
}

impl<M: Model> Observer for Recorder<'_, M> {
    fn event(&mut self, event: Event) {
        let Event { time, peer, tick, ref what } = event;
        self.text.clear();
        what.append_to(&mut self.text);
        let peer_and_length =
            u64::from(peer.map_or(u8::MAX, |peer| peer.0)) | (self.text.len() as u64) << 8;
        self.digest.add([time.as_micros() as u64, peer_and_length], self.text.as_bytes());
        if self.logs_events {
            let record = Record::Event(LoggedEvent {
                time,
                peer,
                tick,
                text: std::mem::take(&mut self.text),
            });
            self.sink.record(&record);
            if let Record::Event(logged) = record {
                self.text = logged.text;
            }
        }
        self.checks.iter_mut().for_each(|check| check.event(&event, &mut self.report));
        if self.show(SeenEvent { event: &event, is_first: true }) {
            self.unseen.keep(&event);
        }
    }

    fn confirm(&mut self, at: Moment, tick: &ConfirmedTick) -> bool {
        let is_first = tick.tick.0 >= self.frontier;
        if is_first {
            self.frontier = tick.tick.0 + 1;
            if at.time >= self.closing.0 {
                let first = Tick(self.frontier);
                self.closing.1 = Some(self.closing.1.map_or(first, |known| known.min(first)));
            }
            let inputs = tick.inputs.as_bytes();
            self.digest.add(
                [tick.checksum.unwrap_or(0), u64::from(tick.tick.0) << 32 | inputs.len() as u64],
                inputs,
            );
            if self.logs_everything {
                self.sink.record(&Record::Tick(at, tick.clone()));
            }
        }
        self.checks
            .iter_mut()
            .for_each(|check| check.confirmed(at, tick, is_first, &mut self.report));
        if self.logs_everything
            && let Some((peer, tick, state)) = self.report.state_found.take()
        {
            self.sink.record(&Record::State(Moment { peer, ..at }, tick, state));
        }
        self.schedule.see_tick(at, tick.tick);
        self.schedule.has_new_job |= self.last_tick == Some(tick.tick);
        while let Some(event) = self.unseen.next(at, tick.tick) {
            self.show(SeenEvent { event: &event, is_first: false });
        }
        is_first
    }

    fn wants_checksum(&self, tick: Tick) -> bool {
        self.closing.1.is_some_and(|first| tick >= first)
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any) {
        if self.logs_payloads
            && let Some(source) = fact.downcast_ref::<Source>()
        {
            self.sink.record(&Record::Source(at, source.clone()));
        }
        if let Some(lost) = lost_checks::missing_for((at, fact), &self.checks, &mut self.report) {
            lost.into_iter().for_each(|check| self.add_check(check, at.time));
        }
        self.checks.iter_mut().for_each(|check| check.witness(at, fact, &mut self.report));
    }

    fn wants_saved(&self, tick: Tick) -> bool {
        tick >= self.report.next_saved
    }

    fn wants_state(&mut self, peer: PeerId, tick: Tick) -> bool {
        tick >= self.next_logged_state || self.report.states_wanted.contains(&(peer, tick))
    }

    fn state_dumped(&mut self, at: Moment, dump: StateDump) {
        let tick = dump.tick;
        if let Some(interval) = self.log_states_every.filter(|_| tick >= self.next_logged_state) {
            self.next_logged_state = tick + interval;
        }
        if self.logs_everything {
            self.sink.record(&Record::State(at, tick, dump.state.to_string()));
        }
        if self.report.states_wanted.extract_if(.., |wanted| *wanted == (at.peer, tick)).count() > 0
        {
            self.checks
                .iter_mut()
                .for_each(|check| check.state_dumped(at, &dump, &mut self.report));
        }
    }

    fn violate(&mut self, at: Moment, invariant: &str, message: &dyn std::fmt::Display) {
        self.report.violate(invariant, at.time, message);
    }

    fn count(&mut self, metric: &str, amount: f64) {
        self.report.metrics.add(metric, amount);
    }

    fn sample(&mut self, metric: &str, value: f64) {
        self.report.metrics.sample(metric, value);
    }

    fn report(&mut self, at: Moment, uptime: Time, what: Reported<&str>) {
        if self.reports.is_none() && what == Reported::Stopped {
            return;
        } else if self.report.wants_timeline {
            self.sink.record(&Record::Reported(at, what.map(str::to_owned)));
        }
        let (reports, report) = self.measures();
        reports.take(at, uptime, &what, report);
    }

    fn checksum(&mut self, at: Moment, checksum: ReportedChecksum<'_>) {
        let (reports, report) = self.measures();
        reports.checksum(at, checksum, report);
    }

    #[inline]
    fn watches_packets(&self) -> bool {
        self.logs_everything || !self.watchers.is_empty()
    }

    fn sent(&mut self, transit: Transit, payload: &[u8]) {
        if self.logs_everything {
            self.sink.record(&Record::Packet(transit, (xxh3_64(payload) as u32).to_le_bytes()));
        }
        if self.logs_payloads {
            self.sink.record(&Record::Payload(transit.sent, payload.to_vec()));
        }
        self.watchers
            .iter()
            .for_each(|&check| self.checks[check].sent(transit, payload, &mut self.report));
    }

    fn delivered(&mut self, at: Moment, packet: Packet<'_>) {
        self.watchers
            .iter()
            .for_each(|&check| self.checks[check].delivered(at, packet, &mut self.report));
    }

    #[inline]
    fn interrupts(&self) -> bool {
        self.schedule.has_new_job
    }
}
