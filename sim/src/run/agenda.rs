//! When each of a script's steps is due, in one run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::kernel::{Event, Moment, PeerId, PeerSet, Tick, Time};
use crate::net::PeerFault;
use crate::scenario::{Action, Cue, Script};

/// Something for the runner to do. At one time, they are done in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Job {
    /// A step at time zero that sets the scene, and so comes before the peers start.
    SetScene(usize),
    StartPeers,
    Step(usize),
    Inspect(usize),
}

/// A step that waits for an event, and then for its actor to have seen that event.
struct Trigger {
    step: usize,
    /// The tick of the first match, if it was in strict state.
    tick: Option<Tick>,
    /// The peers on which a match has happened.
    seen_by: PeerSet,
    has_fired: bool,
}

pub(super) struct Agenda<'a, A> {
    script: &'a Script<A>,
    jobs: BinaryHeap<Reverse<(Time, Job)>>,
    triggers: Vec<Trigger>,
    /// Whether a trigger has fired and waits for its actor to confirm a tick.
    awaits_ticks: bool,
    /// Whether a job has been added since the runner last looked.
    pub has_news: bool,
}

impl<'a, A> Agenda<'a, A> {
    pub fn new(script: &'a Script<A>) -> Agenda<'a, A> {
        let mut agenda = Agenda {
            script,
            jobs: BinaryHeap::new(),
            triggers: Vec::new(),
            awaits_ticks: false,
            has_news: false,
        };
        agenda.add(Time::ZERO, Job::StartPeers);
        for (index, step) in script.steps.iter().enumerate() {
            let is_scenery = matches!(
                step.action,
                Action::Links(..)
                    | Action::Peer(
                        _,
                        PeerFault::Offset(_)
                            | PeerFault::Jump(_)
                            | PeerFault::Drift(_)
                            | PeerFault::Slow(_)
                    )
            );
            match step.cue {
                Cue::At(Time::ZERO) if is_scenery && step.delay == Time::ZERO => {
                    agenda.add(Time::ZERO, Job::SetScene(index))
                }
                Cue::At(time) | Cue::Every(time) => agenda.add(time + step.delay, Job::Step(index)),
                Cue::On(_) => agenda.triggers.push(Trigger {
                    step: index,
                    tick: None,
                    seen_by: PeerSet::EMPTY,
                    has_fired: false,
                }),
            }
        }
        agenda
    }

    pub fn add(&mut self, time: Time, job: Job) {
        self.jobs.push(Reverse((time, job)));
        self.has_news = true;
    }

    pub fn next_time(&self) -> Time {
        self.jobs.peek().map_or(Time::NEVER, |next| next.0.0)
    }

    pub fn pop_due(&mut self, now: Time) -> Option<Job> {
        let Reverse((_, job)) = self.jobs.peek().copied().filter(|next| next.0.0 <= now)?;
        self.jobs.pop();
        Some(job)
    }

    pub fn see(&mut self, event: &Event) {
        let mut has_matched = false;
        for trigger in &mut self.triggers {
            if matches!(&self.script.steps[trigger.step].cue, Cue::On(pattern) if pattern.matches(event))
            {
                if !std::mem::replace(&mut trigger.has_fired, true) {
                    trigger.tick = event.tick;
                }
                // The script's own steps are no news to anyone.
                trigger.seen_by =
                    trigger.seen_by | event.peer.map_or(PeerSet::all(usize::MAX), PeerSet::only);
                has_matched = true;
            }
        }
        if has_matched {
            self.release(event.time);
        }
    }

    #[inline]
    pub fn see_tick(&mut self, at: Moment, tick: Tick) {
        if self.awaits_ticks {
            for trigger in self
                .triggers
                .iter_mut()
                .filter(|trigger| trigger.tick.is_some_and(|cue| cue <= tick))
            {
                trigger.seen_by.insert(at.peer);
            }
            self.release(at.time);
        }
    }

    /// Schedules each step whose actor, if it has one, has seen its cue.
    fn release(&mut self, now: Time) {
        let steps = &self.script.steps;
        let is_seen = |trigger: &Trigger, actor: PeerId| trigger.seen_by.contains(actor);
        let is_ready = |trigger: &mut Trigger| {
            trigger.has_fired
                && steps[trigger.step].action.actor().is_none_or(|actor| is_seen(trigger, actor))
        };
        for Trigger { step, .. } in self.triggers.extract_if(.., is_ready).collect::<Vec<_>>() {
            self.add(now + steps[step].delay, Job::Step(step));
        }
        self.awaits_ticks = self.triggers.iter().any(|trigger| trigger.tick.is_some());
    }

    /// Why a step that is still waiting for an event has not been done.
    pub fn reason_for_waiting(&self, step: usize) -> Option<&'static str> {
        let trigger = self.triggers.iter().find(|trigger| trigger.step == step)?;
        Some(if trigger.has_fired {
            "its peer never saw the event"
        } else {
            "its event never happened"
        })
    }
}
