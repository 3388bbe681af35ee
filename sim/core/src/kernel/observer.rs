//! What peers report to the log and the checks. Nothing flows back to a peer.

use std::any::Any;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Packet, PeerId, PeerSet, Reported, Tick, Time, Transit, wire};
use crate::value::{Problem, Value};

/// When something happened, in true time, and on which peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// True time.
    pub time: Time,
    /// The peer.
    pub peer: PeerId,
}

/// Something that scripts react to, expectations test and the story tells.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// When it happened, in true time.
    pub time: Time,
    /// Where it happened, or where it was first confirmed. The script's own steps have no peer.
    pub peer: Option<PeerId>,
    /// The tick, if it happened in strict state and is therefore the same on every peer.
    pub tick: Option<Tick>,
    /// Its name and named fields.
    pub what: Value,
}

/// A tick that a peer has confirmed, with all that is needed to step it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfirmedTick {
    /// Which tick.
    pub tick: Tick,
    /// The players whose first tick it is.
    pub joined: PeerSet,
    /// The players who took part in the tick before, and have since departed.
    pub left: PeerSet,
    /// The players' inputs.
    pub inputs: Inputs,
    /// The state's checksum after the tick, on the ticks that are hashed.
    pub checksum: Option<u64>,
}

/// The inputs of one tick, as opaque bytes. Empty ones are left out, so most ticks have none.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct Inputs(SmallVec<[u8; 24]>);

impl PartialEq for Inputs {
    #[inline]
    fn eq(&self, other: &Inputs) -> bool {
        wire::same_bytes(&self.0, &other.0)
    }
}

impl Inputs {
    /// Adds the input of `peer`. Peers are added in order.
    #[inline]
    pub fn push(&mut self, peer: PeerId, input: &[u8]) {
        if !input.is_empty() {
            self.0.push(peer.0);
            wire::put_bytes(&mut self.0, input);
        }
    }

    /// Each input that is not empty, in the order of the peers.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (PeerId, &[u8])> {
        let mut rest = self.0.as_slice();
        std::iter::from_fn(move || {
            Some((PeerId(*rest.split_off_first()?), wire::take_bytes(&mut rest).ok()?))
        })
    }

    /// The input of `peer`.
    #[inline]
    pub fn of(&self, peer: PeerId) -> &[u8] {
        self.iter().find(|&(other, _)| other == peer).map_or(&[], |(_, input)| input)
    }

    /// Calls `each` with every command, when each input is a list of `C`s as the lockstep writes it.
    #[inline]
    pub fn for_each_command<C: DeserializeOwned>(
        &self,
        mut each: impl FnMut(PeerId, C),
    ) -> Result<(), wire::Error> {
        for (player, mut input) in self.iter() {
            for _ in 0..wire::take::<u16>(&mut input)? {
                each(player, wire::take(&mut input)?);
            }
        }
        Ok(())
    }

    /// All of the inputs, encoded.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// A dump of a peer's strict state, made because a check or the log asked for it.
#[derive(Clone, Debug, PartialEq)]
pub struct StateDump {
    /// The last tick that it played.
    pub tick: Tick,
    /// That tick's commands.
    pub commands: Vec<(PeerId, Value)>,
    /// That tick's events.
    pub events: Vec<Value>,
    /// The state after it.
    pub state: Value,
}

/// A strict state in its saved form, and its place in the match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedState {
    /// The tick that it plays next.
    pub next_tick: Tick,
    /// Those who took part in the tick before.
    pub players: PeerSet,
    /// The state, as the game saves it.
    pub bytes: Vec<u8>,
}

/// What a peer says of its state after a tick.
#[derive(Clone, Copy)]
pub struct ReportedChecksum<'a> {
    /// The match that it is of, if peers name their matches.
    pub of_match: &'a str,
    /// The tick.
    pub tick: Tick,
    /// The checksum, which is compared as text.
    pub value: &'a dyn std::fmt::Display,
    /// Gives the state itself, if the peer offers it.
    pub state: Option<&'a dyn Fn() -> Result<Value, Problem>>,
}

/// Sees everything that happens in a run. `()` is the observer that looks at nothing.
#[expect(unused_variables, reason = "the names document the hooks")]
pub trait Observer {
    /// An event has happened.
    fn event(&mut self, event: Event) {}

    /// A peer has confirmed a tick. Returns whether it is the first to do so.
    fn confirm(&mut self, at: Moment, tick: &ConfirmedTick) -> bool {
        false
    }

    /// A peer has taken over a state.
    fn restored(&mut self, at: Moment, saved: &SavedState) {}

    /// Whether `tick` should come with a checksum, though it is not one of those that are hashed.
    fn wants_checksum(&self, tick: Tick) -> bool {
        false
    }

    /// A peer has stated a fact for the checks.
    fn witness(&mut self, at: Moment, fact: &dyn Any) {}

    /// Whether the first peer to confirm `tick` should save its state for the checks.
    fn wants_saved(&self, tick: Tick) -> bool {
        false
    }

    /// Whether `peer` should dump the state that it has after `tick`.
    fn wants_state(&mut self, peer: PeerId, tick: Tick) -> bool {
        false
    }

    /// A peer has dumped its state.
    fn state_dumped(&mut self, at: Moment, dump: StateDump) {}

    /// A peer has found one of its own invariants broken.
    fn violate(&mut self, at: Moment, invariant: &str, message: &dyn std::fmt::Display) {}

    /// Adds to a counter.
    fn count(&mut self, metric: &str, amount: f64) {}

    /// Adds to a distribution.
    fn sample(&mut self, metric: &str, value: f64) {}

    /// A peer that has run for `uptime` has reported something to be measured.
    fn report(&mut self, at: Moment, uptime: Time, what: Reported<&str>) {}

    /// A peer has reported a checksum.
    fn checksum(&mut self, at: Moment, checksum: ReportedChecksum<'_>) {}

    /// Whether to call [`sent`](Observer::sent) and [`delivered`](Observer::delivered).
    fn watches_packets(&self) -> bool {
        false
    }

    /// A packet has been put on a link.
    fn sent(&mut self, transit: Transit, payload: &[u8]) {}

    /// A packet is about to be given to a peer.
    fn delivered(&mut self, at: Moment, packet: Packet<'_>) {}

    /// Whether the run should hand control back before its next event.
    fn interrupts(&self) -> bool {
        false
    }
}

impl Observer for () {}
