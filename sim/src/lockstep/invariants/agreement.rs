//! Confirmed states agree: every peer confirms each tick as the first to confirm it did.
//!
//! When two do not, both are asked for their states there and then. A bug that comes from a clock
//! or from hash order will not come again in another run.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

use crate::checks::{Check, Report};
use crate::kernel::{ConfirmedTick, Disclosure, MAX_PEERS, Moment, PeerId, Tick};
use crate::lockstep::AGREEMENT;
use crate::lockstep::events::Fact;
use crate::value::{Change, Value};

/// How many ticks are remembered. A peer that is further behind than this is sent a state.
const WINDOW: usize = 4096;

pub(in crate::lockstep) struct Agreement {
    recent: VecDeque<First>,
    /// The checksum of the events of the tick that a peer is about to confirm, or 0 for none.
    events: u64,
    /// By peer: the last tick that it confirmed, and the first after its last good checksum.
    progress: [(Tick, Tick); MAX_PEERS],
    inquiry: Option<Inquiry>,
}

/// A tick as the first to confirm it had it.
#[derive(Clone)]
struct First {
    peer: PeerId,
    tick: ConfirmedTick,
    events: u64,
}

/// The first disagreement.
struct Inquiry {
    peers: [PeerId; 2],
    tick: Tick,
    /// The tick at which the states are compared: later, if the first peer had already moved on.
    compared: Tick,
    states: [Option<Value>; 2],
}

impl Default for Agreement {
    fn default() -> Agreement {
        Agreement {
            recent: VecDeque::new(),
            events: 0,
            progress: [Default::default(); MAX_PEERS],
            inquiry: None,
        }
    }
}

impl Agreement {
    #[cold]
    fn inquire(
        &mut self,
        at: Moment,
        First { peer: other, tick: first, .. }: First,
        second: &ConfirmedTick,
        report: &mut Report,
    ) {
        let (peers, tick) = ([other, at.peer], second.tick);
        let (what, suspects): (_, RangeInclusive<Tick>) =
            if (first.joined, first.left) != (second.joined, second.left) {
                ("who is playing", tick..=tick)
            } else if first.inputs != second.inputs {
                ("the inputs", tick..=tick)
            } else {
                let what = match first.checksum == second.checksum {
                    true => "the events, though their inputs are the same",
                    false => "the state, though their inputs are the same",
                };
                (what, self.progress[at.peer.index()].1.min(tick)..=tick)
            };
        let when = if *suspects.start() == tick {
            format!("at tick {tick}")
        } else {
            format!("from some tick of {} to {tick}", suspects.start())
        };
        let [a, b] = peers.map(|peer| report.roster.name(peer).clone());
        report.violate(AGREEMENT, at.time, format_args!("{when}, {a} and {b} disagree on {what}"));
        report.elaborate(AGREEMENT, |violation| violation.ticks = Some(suspects));

        let compared = self.progress[other.index()].0.max(tick);
        report.ask_for_state(at.peer, tick);
        peers.into_iter().for_each(|peer| report.ask_for_state(peer, compared));
        self.inquiry = Some(Inquiry { peers, tick, compared, states: [None, None] });
    }
}

impl<N> Check<N> for Agreement {
    fn witness(&mut self, _: Moment, fact: &dyn Any, _: &mut Report) {
        if let Some(&Fact::Emitted(events)) = fact.downcast_ref() {
            self.events = events;
        }
    }

    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        let events = std::mem::take(&mut self.events);
        if is_first {
            if self.recent.len() == WINDOW {
                self.recent.pop_front();
            }
            self.recent.push_back(First { peer: at.peer, tick: tick.clone(), events });
        } else if self.inquiry.is_none() {
            let place =
                self.recent.front().and_then(|oldest| tick.tick.0.checked_sub(oldest.tick.tick.0));
            if let Some(first) = place
                .and_then(|place| self.recent.get(place as usize))
                .filter(|first| first.tick != *tick || first.events != events)
            {
                self.inquire(at, first.clone(), tick, report);
            }
        }
        let (last, unchecked) = &mut self.progress[at.peer.index()];
        (*last, *unchecked) =
            (tick.tick, if tick.checksum.is_some() { tick.tick + 1 } else { *unchecked });
    }

    fn disclosed(&mut self, at: Moment, disclosure: &Disclosure, report: &mut Report) {
        let Some(Inquiry { peers, tick, compared, states }) = &mut self.inquiry else { return };
        let roster = report.roster.clone();
        let mut lines = Vec::new();
        if (at.peer, disclosure.tick) == (peers[1], *tick) {
            let commands = disclosure
                .commands
                .iter()
                .map(|(player, command)| format!("{command} from {}", roster.name(*player)));
            let commands =
                Some(commands.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
            lines.push(format!("inputs of tick {tick}: {}", commands.as_deref().unwrap_or("none")));
        }
        if let Some(side) =
            peers.iter().position(|&peer| peer == at.peer).filter(|_| disclosure.tick == *compared)
        {
            states[side] = Some(disclosure.state.clone());
            if let [Some(left), Some(right)] = states {
                let changes = left.changes_to(right);
                lines.push(match changes.is_empty() {
                    true if compared > tick => format!("by tick {compared}, the first that both could show, serde sees no difference"),
                    true => "serde sees no difference, so the cause is in something that it leaves out".to_owned(),
                    false => format!("the fields that differ after tick {compared}:"),
                });
                let fields = Change::describe_all(&changes, peers.map(|peer| &**roster.name(peer)));
                lines.extend(fields.iter().map(|field| format!("  {field}")));
            }
        }
        report.elaborate(AGREEMENT, |violation| violation.details.extend(lines));
    }
}
