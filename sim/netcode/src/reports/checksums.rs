//! Holding peers' checksums to each other, tick by tick.

use std::collections::{BTreeMap, VecDeque};

use waylay_core::checks::Report;
use waylay_core::kernel::{Moment, PeerId, PeerSet, ReportedChecksum, Tick, Time};
use waylay_core::value::{Change, Problem, Value};

use super::{Tally, VALID};

/// The invariant that is broken when two peers report other checksums for one tick.
pub const CHECKSUMS_AGREE: &str = "checksum.agreement";

/// How many ticks' checksums are kept, for a peer that is behind.
const MAX_TICKS: usize = 1 << 16;

/// How many values, over all the states that are kept. The oldest states go first.
const MAX_VALUES: usize = 1 << 20;

const MAX_BYTES: usize = 128;

/// Peers that have each given this many checksums should have had a tick in common.
const ENOUGH: u64 = 10;

/// How many matches' checksums are kept, for a peer that is still in an earlier one.
const MAX_MATCHES: usize = 8;

#[derive(Default)]
pub(super) struct Checksums {
    /// By name, the latest last.
    matches: VecDeque<(String, Match)>,
    given: BTreeMap<PeerId, u64>,
    has_compared: bool,
}

#[derive(Default)]
struct Match {
    /// By tick, as the first peer to report it had it.
    firsts: BTreeMap<Tick, First>,
    /// The ticks that have states, oldest first, with the values in each, and the sum of those.
    states: VecDeque<(Tick, usize)>,
    values: usize,
    /// The first tick on which two peers differ.
    desync: Option<Tick>,
}

struct First {
    peer: PeerId,
    value: String,
    state: Option<Value>,
    /// The others that have had the same.
    agreeing: PeerSet,
}

impl Checksums {
    pub fn take(
        &mut self,
        at: Moment,
        checksum: ReportedChecksum<'_>,
        tally: &mut Tally,
        report: &mut Report,
    ) {
        let (tick, value) = (checksum.tick, checksum.value.to_string());
        let name = report.roster.name(at.peer).clone();
        if value.is_empty() || value.len() > MAX_BYTES {
            let rule = format_args!("on {name}, a checksum has 1 to {MAX_BYTES} bytes of text");
            return report.violate(VALID, at.time, rule);
        }
        let state = |report: &mut Report| {
            let refused = |problem: Problem| {
                report.violate(VALID, at.time, format_args!("on {name}, {}", problem.message()));
            };
            checksum.state?().map_err(refused).ok()
        };
        *self.given.entry(at.peer).or_default() += 1;
        let compared = tally.compared.get_or_insert(0);
        let known = self.matches.iter().rposition(|(name, _)| name == checksum.of_match);
        let place = known.unwrap_or_else(|| {
            self.matches.drain(..(self.matches.len() + 1).saturating_sub(MAX_MATCHES));
            self.matches.push_back((checksum.of_match.to_owned(), Match::default()));
            self.matches.len() - 1
        });
        let game = &mut self.matches[place].1;
        // Until another has spoken, a peer may think better of a tick.
        let is_alone = |first: &&mut First| first.peer == at.peer && first.agreeing.is_empty();
        let Some(first) = game.firsts.get_mut(&tick).filter(|first| !is_alone(first)) else {
            let state = state(report);
            return game
                .keep(tick, First { peer: at.peer, value, state, agreeing: PeerSet::EMPTY });
        };
        *compared += 1;
        self.has_compared = true;
        if first.value == value {
            first.agreeing.insert(at.peer);
        } else if game.desync.is_none_or(|known| tick < known) {
            let state = state(report);
            game.report_desync(at, tick, (&value, state), report);
        }
    }

    /// Checksums that were never compared have checked nothing.
    pub fn finish(self, ended: Time, report: &mut Report) {
        if self.has_compared || self.given.is_empty() {
            return;
        }
        let message = "no two peers gave a checksum for the same tick, so none was compared";
        match self.given.values().filter(|&&given| given >= ENOUGH).count() {
            0 | 1 => report.remark(message),
            _ => report.violate(VALID, ended, message),
        }
    }
}

impl Match {
    fn keep(&mut self, tick: Tick, first: First) {
        if let Some(values) = first.state.as_ref().map(values_in) {
            self.states.push_back((tick, values));
            self.values += values;
        }
        self.firsts.insert(tick, first);
        if self.firsts.len() > MAX_TICKS {
            self.firsts.pop_first();
        }
        while self.values > MAX_VALUES
            && self.states.len() > 1
            && let Some((oldest, values)) = self.states.pop_front()
        {
            self.values -= values;
            self.firsts.entry(oldest).and_modify(|first| first.state = None);
        }
    }

    /// A peer that is behind may show an earlier tick to differ, which then takes the place of this.
    fn report_desync(
        &mut self,
        at: Moment,
        tick: Tick,
        (value, state): (&str, Option<Value>),
        report: &mut Report,
    ) {
        self.desync = Some(tick);
        let first = &self.firsts[&tick];
        let other = first.agreeing.without(at.peer).first().filter(|_| first.peer == at.peer);
        let peers = [other.unwrap_or(first.peer), at.peer];
        let [a, b] = peers.map(|peer| report.roster.name(peer).clone());
        let agreed = self.firsts.range(..tick).rev().find(|(_, first)| {
            peers.iter().all(|&peer| peer == first.peer || first.agreeing.contains(peer))
        });
        let agreed = agreed.map(|(&tick, _)| tick);

        let mut details =
            Vec::from_iter(agreed.map(|tick| format!("they last agreed on tick {tick}")));
        match (&first.state, state) {
            (Some(left), Some(right)) => {
                let changes = left.changes_to(&right);
                details.push(match changes.is_empty() {
                    true => {
                        "the states are alike, so the checksum covers more than they do".to_owned()
                    }
                    false => format!("the fields that differ after tick {tick}:"),
                });
                let fields = Change::describe_all(&changes, [&a, &b]);
                details.extend(fields.iter().map(|field| format!("  {field}")));
            }
            (None, Some(_)) => details.push(format!("{a} gave no state, or too long before")),
            (Some(_), None) => details.push(format!("{b} gave no state")),
            (None, None) => {}
        }
        let message = format!("at tick {tick}, {a} has {} and {b} has {value}", first.value);
        report.violations.retain(|violation| violation.invariant != CHECKSUMS_AGREE);
        report.violate(CHECKSUMS_AGREE, at.time, message);
        report.elaborate(CHECKSUMS_AGREE, |violation| {
            violation.ticks = Some(agreed.map_or(Tick(0), |tick| tick + 1)..=tick);
            violation.details = details;
        });
    }
}

fn values_in(state: &Value) -> usize {
    1 + state.children().map(values_in).sum::<usize>()
}
