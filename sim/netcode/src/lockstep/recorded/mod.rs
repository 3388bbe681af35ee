//! A match that has been played, to be played again with everything on its own tick.
//!
//! Each player takes its own inputs from here, in place of those that it is given. Play stops at a
//! tick on which the players changed, until an election has made that very change. A player who is
//! out of the match keeps running, and follows as an observer does.

mod load;

use std::collections::BTreeMap;

use serde::Serialize;
use waylay_core::kernel::{Failure, PeerId, PeerSet, SavedState, Tick};

use super::compact;
use super::events::Input;
use super::view::View;

/// The inputs, joins and departures of a match, by tick.
#[derive(Debug, Default)]
pub struct RecordedMatch {
    /// The state that it goes on from, unless it starts at tick 0.
    pub(super) start: Option<SavedState>,
    /// The game's seed, so that a run's own varies only its network.
    pub(super) seed: Option<u64>,
    /// Those who are there as it starts.
    pub(super) players: PeerSet,
    /// By peer, and by the first tick of a stretch with one input: its last tick, and the input.
    inputs: Vec<BTreeMap<u32, (u32, Input)>>,
    /// By tick: who left, and who joined.
    changes: BTreeMap<u32, (PeerSet, PeerSet)>,
    pub(super) checksums: BTreeMap<u32, u64>,
    pub(super) has_other_rules: bool,
    last_tick: Option<Tick>,
}

/// A change of membership that has yet to be made.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub tick: u32,
    pub out: PeerSet,
    pub into: PeerSet,
}

/// One player's input for a tick in which it gives these commands.
pub fn encode_commands(commands: &[impl Serialize]) -> Result<Vec<u8>, Failure> {
    let mut input = Vec::new();
    if !commands.is_empty() {
        compact::append_command(&mut input, &commands)?;
    }
    Ok(input)
}

impl RecordedMatch {
    /// The tick after which it ends, if it has an end.
    pub fn last_tick(&self) -> Option<Tick> {
        self.last_tick
    }

    pub(super) fn first_tick(&self) -> u32 {
        self.start.as_ref().map_or(0, |saved| saved.next_tick.0)
    }

    /// The first tick that has an input or a change of players, or is past the end.
    pub(super) fn first_eventful(&self) -> u32 {
        let inputs = self.inputs.iter().filter_map(|inputs| inputs.keys().next());
        let first = inputs.chain(self.changes.keys().next()).min().copied();
        first.into_iter().chain(self.last_tick.map(|last| last.0 + 1)).min().unwrap_or(u32::MAX)
    }

    /// The last tick that a run must reach, for all of this to have had its effect.
    pub(super) fn last_needed(&self) -> u32 {
        let stretches = self.inputs.iter().filter_map(BTreeMap::last_key_value);
        let inputs =
            stretches.map(|(&first, &(last, _))| if last == u32::MAX { first } else { last });
        let others = [self.changes.keys().next_back(), self.checksums.keys().next_back()];
        let last = inputs.chain(others.into_iter().flatten().copied()).max();
        self.last_tick.map(|last| last.0).or(last).unwrap_or(0)
    }

    pub(super) fn input(&self, player: PeerId, tick: u32) -> &[u8] {
        match self.inputs[player.index()].range(..=tick).next_back() {
            Some((_, (last, input))) if tick <= *last => input,
            _ => &[],
        }
    }

    /// Who left at `tick`, and who joined.
    pub(super) fn changes_at(&self, tick: u32) -> (PeerSet, PeerSet) {
        match self.changes.get(&tick) {
            None if tick == 0 => (PeerSet::EMPTY, self.players),
            changes => changes.copied().unwrap_or_default(),
        }
    }

    /// The first change that `view` does not have. One who leaves and joins on one tick takes two.
    pub(super) fn next_change(&self, view: &View) -> Option<Change> {
        self.changes.range(view.start..).find_map(|(&tick, &(left, joined))| {
            let is_back =
                |peer| view.admission(peer).since > 0 && view.admission(peer).first_input == tick;
            let out = (left & view.members).filter(|peer| !is_back(peer));
            let into = joined - view.members;
            (!(out | into).is_empty()).then_some(Change { tick, out, into })
        })
    }
}
