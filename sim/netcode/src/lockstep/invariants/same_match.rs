//! A match that is run again from exact inputs is the same match, or the run says why not.

use std::sync::Arc;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{ConfirmedTick, Moment, PeerSet, Roster, Tick};

use crate::lockstep::RecordedMatch;

const NAME: &str = "lockstep.same_match";

pub(in crate::lockstep) struct SameMatch {
    recorded: Arc<RecordedMatch>,
    /// The first tick that no peer has confirmed.
    next: u32,
}

impl SameMatch {
    pub fn new(recorded: Arc<RecordedMatch>) -> SameMatch {
        SameMatch { next: recorded.first_tick(), recorded }
    }

    /// How `tick` is not the one that was recorded.
    fn difference(&self, tick: &ConfirmedTick, roster: &Roster) -> Option<String> {
        let (recorded, number) = (&self.recorded, tick.tick.0);
        let (left, joined) = recorded.changes_at(number);
        let other_input =
            roster.all().filter(|it| tick.inputs.of(it) != recorded.input(it, number));
        let say = |peers: PeerSet, what: &str| {
            peers.first().map(|peer| format!("{} {what}", roster.name(peer)))
        };
        let checksums = tick.checksum.zip(recorded.checksums.get(&number).copied());
        let other_state = "the same inputs give another state than in the match: the game or its \
                           settings have changed, or it is not deterministic";
        say(tick.left - left, "is dropped, which did not happen in the match")
            .or_else(|| say(left - tick.left, "does not leave, as it did in the match"))
            .or_else(|| say(tick.joined - joined, "joins, which did not happen in the match"))
            .or_else(|| say(joined - tick.joined, "does not join, as it did in the match"))
            .or_else(|| say(other_input, "has another input than in the match"))
            .or_else(|| checksums.filter(|(now, then)| now != then).map(|_| other_state.to_owned()))
    }
}

impl<N> Check<N> for SameMatch {
    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        if !is_first {
            return;
        }
        self.next = tick.tick.0 + 1;
        if let Some(difference) = self.difference(tick, &report.roster) {
            report.violate(NAME, at.time, format_args!("at tick {}, {difference}", tick.tick));
            report.elaborate(NAME, |it| _ = it.ticks.get_or_insert(tick.tick..=tick.tick));
        }
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        if self.recorded.has_other_rules {
            report.remark("the match was played under other rules, so its states are not compared");
        }
        let last = self.recorded.last_needed();
        if self.next > last {
            return;
        }
        let why = match self.recorded.changes_at(self.next).1.first().filter(|_| self.next > 0) {
            Some(peer) => format!("{} has yet to join there", world.roster().name(peer)),
            None => "unless play has stopped, it needs a longer `duration`".to_owned(),
        };
        let next = Tick(self.next);
        let message =
            format_args!("the run ends before tick {next}, and the match goes on to {last}: {why}");
        report.violate(NAME, world.now(), message);
    }
}
