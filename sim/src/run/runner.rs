//! The run loop: the world, with the script and the checks taking their turns.

use std::panic::{AssertUnwindSafe, catch_unwind};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::agenda::Job;
use super::recorder::Recorder;
use super::{Model, Scenario};
use crate::checks::{Check, resume_with};
use crate::kernel::{Event, Failure, Observer, PeerId, PeerSet, Time};
use crate::lockstep::Refusals;
use crate::log::{Outcome, Record, SCRIPT_EVENT, Sink};
use crate::net::{Halt, LinkFault, LinkSet, World};
use crate::scenario::{Action, Cue};
use crate::value::{Field, Kind, Value};

/// How many of the steps that were not done are named.
const MAX_REMARKS: usize = 5;

/// One run of a scenario, part of the way through.
pub struct Run<'a, M: Model> {
    scenario: &'a Scenario<M>,
    world: World<M::Node>,
    recorder: Recorder<'a, M>,
    /// By step, whether it has been done at least once.
    done: Vec<bool>,
    /// The steps whose players are paused.
    postponed: Vec<usize>,
    jobs_left: u64,
    is_halted: bool,
    /// Why a checksum that some node or check took means nothing.
    unhashed: Option<Failure>,
}

impl<'a, M: Model> Run<'a, M> {
    pub(super) fn new(scenario: &'a Scenario<M>, seed: u64, sink: &'a mut dyn Sink) -> Run<'a, M> {
        let settings = &scenario.settings;
        if sink.wants_story() {
            sink.record(&Record::Header(Box::new(scenario.header(seed))));
        }
        let mut world = World::new(settings.roster(), &settings.network, seed);
        world.set_event_budget(settings.max_events);
        let done = vec![false; scenario.script.steps.len()];
        let recorder = Recorder::new(scenario, seed, sink);
        let mut run = Run {
            scenario,
            world,
            recorder,
            done,
            postponed: Vec::new(),
            jobs_left: settings.max_events,
            is_halted: false,
            unhashed: None,
        };
        (0..run.recorder.checks.len()).for_each(|check| run.schedule_inspection(check));
        run
    }

    /// Adds a check of the caller's own, which is told of events, ticks and facts from now on.
    pub fn watch(&mut self, check: Box<dyn Check<M::Node>>) {
        self.recorder.checks.push(check);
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
        !self.is_halted && self.world.now() < end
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
        let refusals = Refusals::from_now();
        let result = catch_unwind(AssertUnwindSafe(|| job(self))).unwrap_or_else(|panic| {
            let (now, roster) = (self.world.now(), self.world.roster());
            let on = self.world.peer_in_call().map(|peer| format!(" on {},", roster.name(peer)));
            resume_with(format_args!("at {now}:{}", on.unwrap_or_default()), panic)
        });
        self.unhashed = self.unhashed.take().or(refusals.require_none().err());
        let Err(halt) = result else { return };
        self.is_halted = true;
        let (now, report) = (self.world.now(), &mut self.recorder.report);
        match halt {
            Halt::Failed(peer, failure) => report.violate(
                "node.failed",
                now,
                format_args!("{}: {failure}", self.world.roster().name(peer)),
            ),
            limit => report.violate("run.budget", now, limit),
        }
    }

    fn do_due_jobs(&mut self) -> Result<(), Halt> {
        while let Some(job) = self.recorder.agenda.pop_due(self.world.now()) {
            self.jobs_left = self.jobs_left.checked_sub(1).ok_or(Halt::OutOfEvents)?;
            self.perform(job)?;
        }
        Ok(())
    }

    fn advance(&mut self, end: Time) -> Result<(), Halt> {
        while self.world.now() < end && !self.recorder.sink.has_had_enough() {
            self.do_due_jobs()?;
            self.recorder.agenda.has_news = false;
            self.world.run_until(self.recorder.agenda.next_time().min(end), &mut self.recorder)?;
        }
        Ok(())
    }

    fn perform(&mut self, job: Job) -> Result<(), Halt> {
        match job {
            Job::StartPeers => {
                let lobby = self.scenario.settings.lobby();
                (lobby.roster.all() - lobby.late)
                    .into_iter()
                    .try_for_each(|peer| self.start_peer(peer))
            }
            Job::SetScene(index) | Job::Step(index) => {
                if let Cue::Every(interval) = self.scenario.script.steps[index].cue {
                    self.recorder.agenda.add(self.world.now() + interval, job);
                }
                self.do_step(index)
            }
            Job::Inspect(check) => {
                self.recorder.checks[check].inspect(&self.world, &mut self.recorder.report);
                self.schedule_inspection(check);
                Ok(())
            }
        }
    }

    fn schedule_inspection(&mut self, check: usize) {
        if let Some(interval) = self.recorder.checks[check].interval() {
            self.recorder
                .agenda
                .add(self.world.now() + interval.max(Time::from_micros(1)), Job::Inspect(check));
        }
    }

    fn start_peer(&mut self, peer: PeerId) -> Result<(), Halt> {
        self.world.start(peer, |identity| self.scenario.model.node(identity), &mut self.recorder)
    }

    fn do_step(&mut self, index: usize) -> Result<(), Halt> {
        let step = &self.scenario.script.steps[index];
        match step.action {
            Action::Act(peer, _) if self.world.node(peer).is_none() => return Ok(()),
            Action::Act(peer, _) if self.world.is_paused(peer) => {
                self.postponed.push(index);
                return Ok(());
            }
            _ => self.done[index] = true,
        }
        let what = Value::from(Kind::Record(
            SCRIPT_EVENT.into(),
            vec![Field::new("action", step.written.clone())],
        ));
        self.recorder.event(Event { time: self.world.now(), peer: None, tick: None, what });
        self.do_action(&step.action)
    }

    fn do_action(&mut self, action: &Action<M::Action>) -> Result<(), Halt> {
        let model = &self.scenario.model;
        match *action {
            Action::Act(peer, ref action) => {
                return self
                    .world
                    .call(peer, &mut self.recorder, |node, cx| model.act(node, action, cx));
            }
            Action::Links(links, ref fault) => {
                self.world.fault_links(links, fault, &mut self.recorder)
            }
            Action::Peer(peer, fault) => self.world.fault_peer(peer, fault, &mut self.recorder)?,
            Action::Start(peer) => {
                let links = LinkSet::both_ways(PeerSet::only(peer), self.world.roster().all());
                if self.world.node(peer).is_none() || self.world.is_leaving(peer) {
                    self.start_peer(peer)?;
                } else {
                    self.world.fault_links(links, &LinkFault::Heal, &mut self.recorder);
                }
            }
        }
        if !matches!(action, Action::Links(..)) {
            self.recorder
                .checks
                .iter_mut()
                .for_each(|check| check.inspect(&self.world, &mut self.recorder.report));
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
        let undone = self.undone_steps();
        let Recorder { mut checks, mut report, expectations, sink, digest, .. } = self.recorder;
        checks.iter_mut().for_each(|check| check.finish(&self.world, &mut report));
        if let Some(failure) = self.unhashed {
            report.violate("node.failed", ended, failure);
        }
        if let Some(message) = report.metrics.misused().map(str::to_owned) {
            report.violate("metrics.declared", ended, message);
        }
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
            remarks: [report.remarks, undone].concat(),
        };
        if sink.wants_story() {
            sink.record(&Record::End(Box::new(outcome.clone())));
        }
        outcome
    }

    fn undone_steps(&self) -> Vec<String> {
        let undone = || {
            self.scenario.script.steps.iter().enumerate().filter(|&(index, _)| !self.done[index])
        };
        let remarks = undone().take(MAX_REMARKS).map(|(index, step)| {
            let is_late = matches!(step.cue, Cue::At(time) | Cue::Every(time) if time + step.delay >= self.world.now());
            let otherwise = if is_late || step.action.actor().is_none() { "the run ended first" } else { "its peer was not running in time" };
            format!("{} was not done: {}", step.written, self.recorder.agenda.reason_for_waiting(index).unwrap_or(otherwise))
        });
        let more = undone().count().checked_sub(MAX_REMARKS).filter(|&more| more > 0);
        remarks.chain(more.map(|more| format!("{more} more steps were not done"))).collect()
    }
}
