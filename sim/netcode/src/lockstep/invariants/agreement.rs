//! Confirmed states agree: every peer confirms each tick as the first to confirm it did.
//!
//! When two do not, their states after that tick are taken from this very run. A bug that comes from a clock
//! or from hash order will not come again in another run.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

use waylay_core::checks::{Check, Report};
use waylay_core::kernel::{ConfirmedTick, MAX_PEERS, Moment, PeerId, Roster, StateDump, Tick};
use waylay_core::value::Value;

use super::past_states::PastStates;
use crate::lockstep::events::Fact;
use crate::lockstep::{AGREEMENT, differences};

/// How many ticks are remembered. A peer that is further behind than this is sent a state.
const WINDOW: usize = 4096;

pub(in crate::lockstep) struct Agreement {
    recent: VecDeque<First>,
    /// The checksum of the events of the tick that a peer is about to confirm, or 0 for none.
    events: u64,
    /// By peer.
    progress: [Progress; MAX_PEERS],
    disagreement: Option<Disagreement>,
    past: PastStates,
    /// The invariants that some peer's copies have broken by differing.
    diverged: Vec<&'static str>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The last tick that it confirmed.
    last: Tick,
    /// The first tick after the last good checksum of its state.
    unchecked: Tick,
    /// Its first tick after it last took over another's state, or 0 if it has not.
    resumed: Tick,
}

/// A tick as the first to confirm it had it.
#[derive(Clone)]
struct First {
    peer: PeerId,
    tick: ConfirmedTick,
    events: u64,
}

/// The first disagreement.
struct Disagreement {
    peers: [PeerId; 2],
    tick: Tick,
    /// The tick at which the states are compared: later, if the first peer had moved on and its
    /// state could not be had again.
    compared: Tick,
    shown: [Option<StateDump>; 2],
    /// Whether the two had other events in that tick.
    is_about_events: bool,
}

impl Default for Agreement {
    fn default() -> Agreement {
        Agreement {
            recent: VecDeque::new(),
            events: 0,
            progress: [Default::default(); MAX_PEERS],
            disagreement: None,
            past: PastStates::default(),
            diverged: Vec::new(),
        }
    }
}

impl Agreement {
    #[cold]
    fn report_disagreement(
        &mut self,
        at: Moment,
        First { peer: other, tick: first, events }: First,
        (second, second_events): (&ConfirmedTick, u64),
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
                (what, self.progress[at.peer.index()].unchecked.min(tick)..=tick)
            };
        let when = if *suspects.start() == tick {
            format!("at tick {tick}")
        } else {
            format!("from some tick of {} to {tick}", suspects.start())
        };
        let [a, b] = peers.map(|peer| report.roster.name(peer).clone());
        report.violate(AGREEMENT, at.time, format_args!("{when}, {a} and {b} disagree on {what}"));
        report.elaborate(AGREEMENT, |violation| violation.ticks = Some(suspects));

        let reached = self.progress[other.index()].last.max(tick);
        let past = (reached > tick && first.checksum != second.checksum)
            .then(|| self.past.after(&first, self.recent.iter().map(|first| &first.tick)))
            .flatten();
        let compared = if past.is_some() { tick } else { reached };
        report.next_saved = Tick(u32::MAX);
        report.ask_for_state(at.peer, tick);
        match &past {
            Some(state) => report.state_found = Some((other, tick, state.to_string())),
            None => peers.into_iter().for_each(|peer| report.ask_for_state(peer, compared)),
        }
        let past =
            past.map(|state| StateDump { tick, commands: Vec::new(), events: Vec::new(), state });
        let is_about_events = events != second_events && first.checksum == second.checksum;
        self.disagreement =
            Some(Disagreement { peers, tick, compared, shown: [past, None], is_about_events });
    }

    /// A state that is taken over is as good as the last checksum before it.
    fn resume(&mut self, peer: PeerId, next: Tick) {
        let mut ticks = self.recent.iter().rev().map(|first| &first.tick);
        let hashed = ticks.find(|tick| tick.tick < next && tick.checksum.is_some());
        let progress = &mut self.progress[peer.index()];
        (progress.resumed, progress.unchecked) = (next, hashed.map_or(Tick(0), |at| at.tick + 1));
    }
}

impl<N> Check<N> for Agreement {
    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        match fact.downcast_ref() {
            Some(&Fact::Emitted(events)) => self.events = events,
            Some(&Fact::Resumes(next)) => self.resume(at.peer, Tick(next)),
            // Of several peers' breaches, the first is the one that is kept.
            Some(Fact::CopyDiverged(invariant, lines)) if !self.diverged.contains(invariant) => {
                self.diverged.push(invariant);
                report.elaborate(invariant, |violation| violation.details.clone_from(lines));
            }
            Some(Fact::Plays { new_game, keeps_each })
                if self.past.new_game.is_none() && report.roster.count() > 1 =>
            {
                self.past.keeps_each = *keeps_each;
                (self.past.new_game, report.next_saved) = (Some(new_game.clone()), Tick(0));
            }
            Some(Fact::Saved(saved)) => {
                let kept = saved.take().zip(self.recent.back());
                let next = kept.map(|(saved, first)| self.past.keep(first.tick.tick, saved));
                report.next_saved = next.unwrap_or(Tick(u32::MAX));
            }
            _ => {}
        }
    }

    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        let events = std::mem::take(&mut self.events);
        if is_first {
            if self.recent.len() == WINDOW {
                self.recent.pop_front();
            }
            self.recent.push_back(First { peer: at.peer, tick: tick.clone(), events });
        } else if self.disagreement.is_none() {
            let place =
                self.recent.front().and_then(|oldest| tick.tick.0.checked_sub(oldest.tick.tick.0));
            if let Some(first) = place
                .and_then(|place| self.recent.get(place as usize))
                .filter(|first| first.tick != *tick || first.events != events)
            {
                self.report_disagreement(at, first.clone(), (tick, events), report);
            }
        }
        let Progress { last, unchecked, .. } = &mut self.progress[at.peer.index()];
        (*last, *unchecked) =
            (tick.tick, if tick.checksum.is_some() { tick.tick + 1 } else { *unchecked });
    }

    fn state_dumped(&mut self, at: Moment, dump: &StateDump, report: &mut Report) {
        let Some(disagreement) = &mut self.disagreement else { return };
        let Some(side) = disagreement.peers.iter().position(|&peer| peer == at.peer) else {
            return;
        };
        let mut lines = Vec::new();
        if (side, dump.tick) == (1, disagreement.tick) {
            lines.extend(disagreement.describe_tick(dump, &report.roster));
            for peer in disagreement.peers {
                let (name, tick) = (report.roster.name(peer), self.progress[peer.index()].resumed);
                let line = || format!("{name} went on from a saved state at tick {tick}");
                lines.extend((tick > Tick(0)).then(line));
            }
        }
        if dump.tick == disagreement.compared {
            disagreement.shown[side] = Some(dump.clone());
            let has_loaded =
                disagreement.peers.iter().any(|it| self.progress[it.index()].resumed > Tick(0));
            lines.extend(disagreement.describe_differences(has_loaded, &report.roster));
        }
        report.elaborate(AGREEMENT, |violation| violation.details.extend(lines));
    }
}

impl Disagreement {
    /// What the second peer has of the tick itself.
    fn describe_tick(&self, second: &StateDump, roster: &Roster) -> Vec<String> {
        let Disagreement { peers, tick, compared, .. } = *self;
        let commands = second.commands.iter();
        let commands = commands.map(|(by, command)| format!("{command} from {}", roster.name(*by)));
        let mut lines = vec![format!("inputs of tick {tick}: {}", list(commands))];
        if self.is_about_events && compared > tick {
            let [a, b] = peers.map(|peer| roster.name(peer));
            let events = list(second.events.iter().map(Value::to_string));
            lines.push(format!("its events on {b}, where the story has those on {a}: {events}"));
        }
        lines
    }

    /// How the two peers differ, once both have shown themselves.
    fn describe_differences(&self, has_loaded: bool, roster: &Roster) -> Vec<String> {
        let Disagreement { peers, tick, compared, .. } = *self;
        let [Some(left), Some(right)] = &self.shown else { return Vec::new() };
        let names = peers.map(|peer| &**roster.name(peer));
        let mut lines = Vec::new();

        if self.is_about_events && compared == tick {
            let texts =
                |at| [left, right].map(|side| list(side.events.get(at).map(Value::to_string)));
            let places = 0..left.events.len().max(right.events.len());
            if let Some([a, b]) = places.map(texts).find(|[a, b]| a != b) {
                let [on_a, on_b] = names;
                lines.push(format!("the first event that differs: {a} on {on_a}, {b} on {on_b}"));
            }
        }

        let cause = differences::lost_on_load(&left.state, &right.state).filter(|_| has_loaded);
        lines.extend(cause.map(|cause| format!("likely cause: {cause}")));
        let heading = format!("the fields that differ after tick {compared}:");
        lines.extend(match differences::describe(heading, [&left.state, &right.state], names) {
            fields if !fields.is_empty() => fields,
            _ if compared > tick => {
                vec![format!("by tick {compared}, the first that both could show, serde sees no difference")]
            }
            _ => vec!["serde sees no difference in the state, so the cause is in something that it leaves out".to_owned()],
        });
        lines
    }
}

/// The first of `items` with commas between them, or "none".
fn list(items: impl IntoIterator<Item = String, IntoIter: ExactSizeIterator>) -> String {
    const LISTED: usize = 20;
    let items = items.into_iter();
    let rest = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    match Vec::from_iter(items.take(LISTED).chain(rest)) {
        items if items.is_empty() => "none".to_owned(),
        items => items.join(", "),
    }
}
