//! The run loop: the world, with the script and the checks taking their turns.

use std::panic::{AssertUnwindSafe, catch_unwind};

use waylay_core::checks::{Check, WorldView, resume_with};
use waylay_core::kernel::{
    ChecksumErrors, Event, Failure, Moment, Node, Observer, PeerId, PeerSet, Time,
};
use waylay_core::value::{Field, Kind, Value};
use waylay_netcode::lockstep::{LANE, LocalInput};
use waylay_netcode::reports::Reports;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::oversleeping;
use super::recorder::Recorder;
use super::schedule::Job;
use super::steps::Steps;
use crate::expect::NAMES_DECLARED;
use crate::log::{Outcome, Record, SCRIPT_EVENT, Sink};
use crate::net::{LinkFault, LinkSet};
use crate::scenario::{Action, Cue, Model, Scenario};
use crate::world::{Halt, Scheduler, World};

/// One run of a scenario, part of the way through. The page of `waylay::run` has an example.
pub struct Run<'a, M: Model> {
    scenario: &'a Scenario<M>,
    world: World<M::Node>,
    /// What runs the world, if its peers take turns.
    scheduler: Option<Scheduler<M::Node>>,
    recorder: Recorder<'a, M>,
    steps: Steps<'a, M::Action>,
    /// The steps whose players are paused.
    postponed: Vec<usize>,
    jobs_left: u64,
    is_halted: bool,
    /// Why a checksum that some node or check took means nothing.
    checksum_error: Option<Failure>,
}

impl<'a, M: Model> Run<'a, M> {
    pub(super) fn new(scenario: &'a Scenario<M>, seed: u64, sink: &'a mut dyn Sink) -> Run<'a, M> {
        let settings = &scenario.settings;
        if sink.wants_story() {
            sink.record(&Record::Header(Box::new(scenario.header(seed))));
        }
        let mut world = World::new(settings.roster(), &settings.network, seed);
        world.set_event_budget(settings.max_events);
        let turns = scenario.model.turns(sink.wants_everything());
        let scheduler = turns.map(|turns| Scheduler::new(turns, &mut world));
        Run {
            scenario,
            world,
            recorder: Recorder::new(scenario, seed, sink, scheduler.is_some()),
            scheduler,
            steps: Steps::new(&scenario.script),
            postponed: Vec::new(),
            jobs_left: settings.max_events,
            is_halted: false,
            checksum_error: None,
        }
    }

    /// Adds a check of the caller's own, which is told of all that happens from now on.
    pub fn watch(&mut self, check: Box<dyn Check<M::Node>>) {
        self.recorder.add_check(check, self.world.now());
    }

    /// The peers and the network, as they are now.
    pub fn world(&self) -> &World<M::Node> {
        &self.world
    }

    /// Runs everything before `time`, or before the scenario's end if that is sooner. Returns
    /// whether there is more to run.
    pub fn advance_to(&mut self, time: Time) -> bool {
        let end = self.scenario.settings.duration;
        self.attempt(|run| run.advance(time.min(end)));
        !self.is_halted && self.world.now() < end && !self.is_match_over()
    }

    /// Whether this is a recorded match, and every peer that is running has played all of it.
    fn is_match_over(&self) -> bool {
        self.recorder.last_tick.is_some_and(|last| {
            let live = self.world.live();
            !live.is_empty()
                && live.into_iter().all(|peer| self.recorder.schedule.has_confirmed(peer, last))
        })
    }

    /// Does now what a script could. Unlike a script's step it makes no event, and since it is
    /// not in the scenario, a log of this run will not replay.
    pub fn apply(&mut self, action: &Action<M::Action>) {
        self.attempt(|run| run.do_due_jobs().and_then(|()| run.do_action(action)));
    }

    /// Does `job`, unless the run has halted, and halts the run if it fails.
    fn attempt(&mut self, job: impl FnOnce(&mut Self) -> Result<(), Halt>) {
        if self.is_halted {
            return;
        }
        let errors = ChecksumErrors::from_now();
        let result = catch_unwind(AssertUnwindSafe(|| job(self))).unwrap_or_else(|panic| {
            let (now, roster) = (self.world.now(), self.world.roster());
            let on = self.world.peer_in_call().map(|peer| format!(" on {},", roster.name(peer)));
            resume_with(format_args!("at {now}:{}", on.unwrap_or_default()), panic)
        });
        self.checksum_error = self.checksum_error.take().or(errors.require_none().err());
        let Err(halt) = result else { return };
        self.is_halted = true;
        let (now, report) = (self.world.now(), &mut self.recorder.report);
        match halt {
            Halt::Failed(peer, failure) => {
                let text = format!("{}: {failure}", self.world.roster().name(peer));
                let mut lines = text.lines().map(str::to_owned);
                report.violate("node.failed", now, lines.next().unwrap_or_default());
                report.elaborate("node.failed", |violation| violation.details.extend(lines));
            }
            limit => report.violate("run.budget", now, limit),
        }
    }

    fn do_due_jobs(&mut self) -> Result<(), Halt> {
        while let Some(job) = self.recorder.schedule.pop_due(self.world.now()) {
            self.jobs_left = self.jobs_left.checked_sub(1).ok_or(Halt::OutOfEvents)?;
            self.perform(job)?;
        }
        Ok(())
    }

    fn advance(&mut self, end: Time) -> Result<(), Halt> {
        while self.world.now() < end
            && !self.recorder.sink.has_had_enough()
            && !self.is_match_over()
        {
            self.do_due_jobs()?;
            self.recorder.schedule.has_new_job = false;
            let Run { world, recorder, scheduler, .. } = self;
            let limit = recorder.schedule.next_time().min(recorder.timeline.due).min(end);
            match scheduler {
                None => world.run_until(limit, recorder)?,
                Some(scheduler) => {
                    scheduler.run_until(world, limit, recorder, |recorder, peer| {
                        recorder.schedule.quiet_for(peer)
                    })?
                }
            }
            if world.now() >= recorder.timeline.due {
                recorder.read_metrics(world.now());
            }
        }
        Ok(())
    }

    fn perform(&mut self, job: Job) -> Result<(), Halt> {
        match job {
            Job::StartPeers => {
                let lobby = self.scenario.settings.lobby();
                self.start_peers(lobby.roster.all() - lobby.late)
            }
            Job::BeforeStart(index) | Job::Step(index) => {
                if let Cue::Every(interval) = self.scenario.script.steps[index].cue {
                    self.recorder.schedule.add(self.world.now() + interval, job);
                }
                self.do_step(index)
            }
            Job::Inspect(check) => {
                self.recorder.checks[check]
                    .inspect(&WorldView::of(&self.world), &mut self.recorder.report);
                let interval = self.recorder.checks[check].interval();
                self.recorder.schedule.add_inspection(check, self.world.now(), interval);
                Ok(())
            }
        }
    }

    fn start_peers(&mut self, peers: PeerSet) -> Result<(), Halt> {
        self.steps.will_start(peers, &self.world);
        peers.into_iter().try_for_each(|peer| {
            self.world.start(
                peer,
                |identity| self.scenario.model.node(identity),
                &mut self.recorder,
            )
        })
    }

    fn do_step(&mut self, index: usize) -> Result<(), Halt> {
        let step = &self.scenario.script.steps[index];
        if matches!(step.action, Action::Act(peer, _) | Action::InputDelay(peer, _) if self.world.is_paused(peer))
        {
            self.postponed.push(index);
            self.steps.postpone(index);
            return Ok(());
        }
        // A log of 0.1.0 has an event for each fault, even one on a peer that was not running.
        let is_logged =
            self.scenario.is_of_first_release && !matches!(step.action, Action::Act(..));
        if !self.steps.came_due(index, &self.world) && !is_logged {
            return Ok(());
        }
        let what = Value::from(Kind::Record(
            SCRIPT_EVENT.into(),
            vec![Field::new("action", step.written.clone())],
        ));
        self.recorder.event(Event { time: self.world.now(), peer: None, tick: None, what });
        self.do_action(&step.action).map(|()| self.steps.carried_out(index, &self.world))
    }

    fn do_action(&mut self, action: &Action<M::Action>) -> Result<(), Halt> {
        let model = &self.scenario.model;
        match *action {
            Action::Act(peer, ref action) => {
                return self
                    .world
                    .call(peer, &mut self.recorder, |node, cx| model.act(node, action, cx));
            }
            Action::InputDelay(peer, ticks) => {
                return self.world.call(peer, &mut self.recorder, |node, cx| {
                    node.input(LANE, &LocalInput::<()>::InputDelay(ticks).to_bytes()?, cx)?;
                    node.wake(cx)
                });
            }
            Action::Links(links, ref fault) => {
                self.world.fault_links(links, fault, &mut self.recorder)
            }
            Action::Peer(peer, fault) => self.world.fault_peer(peer, fault, &mut self.recorder)?,
            Action::Start(peer) => {
                let links = LinkSet::of_peer(peer, self.world.roster());
                if self.world.node(peer).is_none() || self.world.is_leaving(peer) {
                    self.start_peers(PeerSet::only(peer))?;
                } else {
                    self.world.fault_links(links, &LinkFault::Heal, &mut self.recorder);
                }
            }
        }
        if !matches!(action, Action::Links(..)) {
            self.recorder.checks.iter_mut().for_each(|check| {
                check.inspect(&WorldView::of(&self.world), &mut self.recorder.report)
            });
            std::mem::take(&mut self.postponed)
                .into_iter()
                .try_for_each(|index| self.do_step(index))?;
        }
        Ok(())
    }

    /// Runs to the end, and judges the run.
    pub fn finish(mut self) -> Outcome {
        self.advance_to(Time::NEVER);
        let ended = self.world.now();
        let cut_short =
            self.is_halted || ended < self.scenario.settings.duration && !self.is_match_over();
        if self.recorder.report.wants_timeline {
            self.recorder.read_metrics(ended);
        }
        let Recorder {
            mut checks,
            mut report,
            reports,
            expectations,
            sink,
            digest,
            schedule,
            closing,
            ..
        } = self.recorder;
        self.scenario.traffic.report(&self.world, &mut report);
        checks.iter_mut().for_each(|check| check.finish(&WorldView::of(&self.world), &mut report));
        let errors = (0..).map(PeerId).zip(Reports::finish(reports, ended, &mut report));
        for (peer, spans) in errors.filter(|(_, spans)| !spans.is_empty()) {
            sink.record(&Record::Errors(Moment { time: ended, peer }, spans));
        }
        if !cut_short {
            self.scenario.settings.judge_measuring(ended, &mut report);
        }
        if cut_short {
            report.violations.retain(|violation| violation.invariant != NAMES_DECLARED);
        }
        if let Some(failure) = self.checksum_error {
            report.violate("node.failed", ended, failure);
        }
        if let Some(message) = report.metrics.misused().map(str::to_owned) {
            report.violate("metrics.declared", ended, message);
        }
        if !cut_short {
            oversleeping::judge(&self.world, &mut report);
        }
        self.steps.judge((&self.world, &schedule), (closing.0, cut_short), &mut report);
        let metrics = report.metrics.figures();
        let outcome = Outcome {
            ended,
            digest: xxh3_64_with_seed(&self.world.digest().to_le_bytes(), digest.value()),
            verdicts: expectations
                .iter()
                .map(|(expectation, progress)| expectation.judge(*progress, &metrics, ended))
                .collect(),
            metrics,
            violations: report.violations,
            remarks: report.remarks,
        };
        if sink.wants_story() {
            sink.record(&Record::End(Box::new(outcome.clone())));
        }
        outcome
    }
}

impl<M: Model> Scenario<M> {
    /// Runs to the end on `seed`, and gives `sink` the records that it wants.
    pub fn run(&self, seed: u64, sink: &mut dyn Sink) -> Outcome {
        self.start(seed, sink).finish()
    }

    /// A run at time zero, to be stepped by hand.
    pub fn start<'a>(&'a self, seed: u64, sink: &'a mut dyn Sink) -> Run<'a, M> {
        Run::new(self, seed, sink)
    }
}
