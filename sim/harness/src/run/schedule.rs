//! When each of a script's steps is due, in one run.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use waylay_core::kernel::{Moment, PeerId, Tick, Time};

use crate::expect::SeenEvent;
use crate::scenario::{Action, Cue, Script};

/// Something for the runner to do. At one time, they are done in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Job {
    /// A step at time zero on links or clocks, which comes before the peers start.
    BeforeStart(usize),
    StartPeers,
    Step(usize),
    Inspect(usize),
}

/// What a step that an event sets off is waiting for.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Event,
    /// The event has happened, and the step's own peer has yet to see it.
    Actor,
}

pub(super) struct Schedule<'a, A> {
    script: &'a Script<A>,
    jobs: BinaryHeap<Reverse<(Time, Job)>>,
    /// By step.
    waits: Vec<Option<Wait>>,
    /// By peer: the steps that wait for it to confirm a tick, in the order of those ticks.
    awaited_ticks: Vec<VecDeque<(Tick, usize)>>,
    /// By peer: the tick after the last that it confirmed, and when it confirmed that.
    next_ticks: Vec<(Tick, Time)>,
    candidates: Vec<usize>,
    /// Whether a job has been added since the runner last looked.
    pub has_new_job: bool,
    /// Whether players act on what any peer prints, as someone does who watches every console.
    pub sees_every_peer: bool,
}

impl<'a, A> Schedule<'a, A> {
    pub fn new(script: &'a Script<A>, peers: usize) -> Schedule<'a, A> {
        let mut schedule = Schedule {
            script,
            jobs: BinaryHeap::new(),
            waits: vec![None; script.steps.len()],
            awaited_ticks: vec![VecDeque::new(); peers],
            next_ticks: vec![(Tick(0), Time::ZERO); peers],
            candidates: Vec::new(),
            has_new_job: false,
            sees_every_peer: false,
        };
        schedule.add(Time::ZERO, Job::StartPeers);
        for (index, step) in script.steps.iter().enumerate() {
            match step.cue {
                _ if step.is_before_start() => schedule.add(Time::ZERO, Job::BeforeStart(index)),
                Cue::At(time) | Cue::Every(time) => {
                    schedule.add(time + step.delay, Job::Step(index))
                }
                Cue::On(_) => schedule.waits[index] = Some(Wait::Event),
            }
        }
        schedule
    }

    pub fn add(&mut self, time: Time, job: Job) {
        self.jobs.push(Reverse((time, job)));
        self.has_new_job = true;
    }

    /// Has a check inspect the peers once `interval` has passed, if it has one.
    pub fn add_inspection(&mut self, check: usize, now: Time, interval: Option<Time>) {
        if let Some(interval) = interval {
            self.add(now + interval.max(Time::from_micros(1)), Job::Inspect(check));
        }
    }

    pub fn next_time(&self) -> Time {
        self.jobs.peek().map_or(Time::NEVER, |next| next.0.0)
    }

    /// The least time before a step that is still waiting for its event could touch `peer`.
    pub fn quiet_for(&self, peer: PeerId) -> Time {
        let waiting = self.script.steps.iter().zip(&self.waits).filter(|(_, wait)| wait.is_some());
        let touching = waiting.filter(|(step, _)| match step.action {
            Action::Act(other, _) | Action::InputDelay(other, _) | Action::Peer(other, _) => {
                other == peer
            }
            Action::Links(links, _) => links.iter().any(|(_, to)| to == peer),
            // It may heal the links of its peer.
            Action::Start(_) => true,
        });
        touching.map(|(step, _)| step.delay).min().unwrap_or(Time::NEVER)
    }

    pub fn pop_due(&mut self, now: Time) -> Option<Job> {
        let Reverse((_, job)) = self.jobs.peek().copied().filter(|next| next.0.0 <= now)?;
        self.jobs.pop();
        Some(job)
    }

    /// Sets off the steps that wait for this. Returns whether any step might have been one.
    pub fn see(&mut self, seen: SeenEvent<'_>) -> bool {
        let event = seen.event;
        let mut candidates = std::mem::take(&mut self.candidates);
        self.script.triggers.candidates(event, &mut candidates);
        for &index in &candidates {
            let step = &self.script.steps[index];
            let (Some(wait), Cue::On(pattern)) = (self.waits[index], &step.cue) else { continue };
            if !pattern.is_met_by(seen) {
                continue;
            }
            // The script's own steps have no peer, and are no news to anyone.
            let is_news =
                |&actor: &PeerId| !self.sees_every_peer && event.peer.is_some_and(|on| on != actor);
            match step.action.actor().filter(is_news) {
                None => self.release(index, event.time),
                Some(actor)
                    if event.tick.is_some_and(|tick| tick < self.next_ticks[actor.index()].0) =>
                {
                    self.release(index, event.time)
                }
                Some(actor) if wait == Wait::Event => {
                    self.waits[index] = Some(Wait::Actor);
                    let Some(tick) = event.tick else { continue };
                    let awaited = &mut self.awaited_ticks[actor.index()];
                    awaited.insert(awaited.partition_point(|(it, _)| *it <= tick), (tick, index));
                }
                Some(_) => {}
            }
        }
        self.candidates = candidates;
        !self.candidates.is_empty()
    }

    #[inline]
    pub fn see_tick(&mut self, at: Moment, tick: Tick) {
        self.next_ticks[at.peer.index()] = (tick + 1, at.time);
        while let Some((_, step)) =
            self.awaited_ticks[at.peer.index()].pop_front_if(|(awaited, _)| *awaited <= tick)
        {
            self.release(step, at.time);
        }
    }

    /// Whether `peer` has confirmed `tick`.
    pub fn has_confirmed(&self, peer: PeerId, tick: Tick) -> bool {
        tick < self.next_ticks[peer.index()].0
    }

    /// When `peer` last confirmed a tick, or zero.
    pub fn last_tick_time(&self, peer: PeerId) -> Time {
        self.next_ticks[peer.index()].1
    }

    fn release(&mut self, step: usize, now: Time) {
        if self.waits[step].take().is_some() {
            self.add(now + self.script.steps[step].delay, Job::Step(step));
        }
    }

    /// Why a step that is still waiting for an event has not been done.
    pub fn reason_for_waiting(&self, step: usize) -> Option<&'static str> {
        self.waits[step].map(|wait| match wait {
            Wait::Event => "its event never happened",
            Wait::Actor => "its peer never saw the event",
        })
    }
}
