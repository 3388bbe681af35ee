//! Confirmed states agree: every peer confirms each tick as the first to confirm it did.

use std::collections::VecDeque;

use crate::checks::{Check, Report};
use crate::kernel::{ConfirmedTick, Moment, PeerId};

/// How many ticks are remembered. A peer that is further behind than this is sent a state.
const WINDOW: usize = 4096;

#[derive(Default)]
pub(in crate::lockstep) struct Agreement {
    recent: VecDeque<(PeerId, ConfirmedTick)>,
}

impl<N> Check<N> for Agreement {
    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        if is_first {
            if self.recent.len() == WINDOW {
                self.recent.pop_front();
            }
            return self.recent.push_back((at.peer, tick.clone()));
        }
        let place =
            self.recent.front().and_then(|(_, oldest)| tick.tick.0.checked_sub(oldest.tick.0));
        let Some((other, first)) = place
            .and_then(|place| self.recent.get(place as usize))
            .filter(|(_, first)| first != tick)
        else {
            return;
        };
        let what = if (first.joined, first.left) != (tick.joined, tick.left) {
            "who is playing"
        } else if first.inputs != tick.inputs {
            "the inputs"
        } else {
            "the state, though their inputs are the same"
        };
        let [first, second] = [*other, at.peer].map(|peer| report.roster.name(peer).clone());
        report.violate(
            "lockstep.agreement",
            at.time,
            format_args!("at tick {}, {first} and {second} disagree on {what}", tick.tick),
        );
    }
}
