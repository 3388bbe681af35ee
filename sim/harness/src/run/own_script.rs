//! The steps of a script that one player can do by itself, for a real match.

use waylay_core::kernel::{Event, PeerId, Time};
use waylay_netcode::lockstep::{LANE, LocalInput};

use super::schedule::{Job, Schedule};
use crate::expect::SeenEvent;
use crate::log::Input;
use crate::net::PeerFault;
use crate::scenario::{Action, Cue, Model, Scenario, Script};

/// One player's `Act`, `InputDelay` and `Leave` steps.
pub trait OwnScript {
    /// Sets off the steps that wait for an event of this peer's.
    fn see(&mut self, event: &Event);

    /// When the next step may be due.
    fn next_time(&self) -> Time;

    /// Takes the steps that are due by `now`.
    fn take_due(&mut self, now: Time) -> Vec<Input>;
}

struct Own<'a, A> {
    script: &'a Script<A>,
    schedule: Schedule<'a, A>,
    me: PeerId,
}

impl<M: Model> Scenario<M> {
    /// The steps that are for `me` to do.
    #[doc(hidden)]
    pub fn own_script(&self, me: PeerId) -> Box<dyn OwnScript + '_> {
        let schedule = Schedule::new(&self.script, self.settings.roster().count());
        Box::new(Own { script: &self.script, schedule, me })
    }
}

impl<A> OwnScript for Own<'_, A> {
    fn see(&mut self, event: &Event) {
        self.schedule.see(SeenEvent { event, is_first: true });
    }

    fn next_time(&self) -> Time {
        self.schedule.next_time()
    }

    fn take_due(&mut self, now: Time) -> Vec<Input> {
        let mut inputs = Vec::new();
        while let (due, Some(job)) = (self.schedule.next_time(), self.schedule.pop_due(now)) {
            let Job::Step(index) = job else { continue };
            let step = &self.script.steps[index];
            if step.action.actor() != Some(self.me) {
                continue;
            } else if let Cue::Every(interval) = step.cue {
                self.schedule.add(due + interval, job);
            }
            inputs.extend(match step.action {
                Action::Act(..) => {
                    step.written.children().last().map(|it| Input::Action(it.to_string()))
                }
                Action::InputDelay(_, ticks) => LocalInput::<()>::InputDelay(ticks)
                    .to_bytes()
                    .ok()
                    .map(|it| Input::Bytes(LANE, it)),
                Action::Peer(_, PeerFault::Leave) => Some(Input::Leave),
                _ => None,
            });
        }
        inputs
    }
}
