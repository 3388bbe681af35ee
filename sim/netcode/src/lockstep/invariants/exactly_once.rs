//! Each input up to its player's agreed last one is applied exactly once, and none after.
//!
//! What each player gave is held against what was confirmed, tick by tick, and each peer must
//! confirm every tick in turn.

use std::any::Any;
use std::collections::BTreeMap;

use waylay_core::checks::{Check, Report};
use waylay_core::kernel::{ConfirmedTick, Inputs, Moment, PeerId, PeerSet};

use crate::lockstep::events::{Fact, Input};

const NAME: &str = "lockstep.exactly_once";

pub(in crate::lockstep) struct ExactlyOnce {
    /// The inputs that are given and not yet confirmed, by tick, player and epoch of admission.
    given: BTreeMap<(u32, PeerId, u32), Input>,
    /// The players, by the confirmed ticks alone.
    members: PeerSet,
    /// By peer: the epoch of each of its admissions, by that epoch's first tick.
    admissions: Vec<BTreeMap<u32, u32>>,
    /// By peer, the tick that it must confirm next.
    next: Vec<u32>,
}

impl ExactlyOnce {
    /// `members` are those of a match that is resumed.
    pub fn new(peers: usize, members: PeerSet) -> ExactlyOnce {
        ExactlyOnce {
            given: BTreeMap::new(),
            members,
            admissions: vec![BTreeMap::new(); peers],
            next: vec![0; peers],
        }
    }

    /// The first way in which a tick's inputs are not the ones that its members gave.
    fn find_fault(&mut self, confirmed: &ConfirmedTick) -> Option<(PeerId, &'static str)> {
        let tick = confirmed.tick.0;
        let mut expected = Inputs::default();
        while let Some(given) = self.given.first_entry().filter(|given| given.key().0 <= tick) {
            let ((given_for, player, since), input) = given.remove_entry();
            let admission = self.admissions[player.index()]
                .range(..=tick)
                .next_back()
                .map_or(0, |(_, &since)| since);
            if given_for == tick && self.members.contains(player) && since == admission {
                expected.push(player, &input);
            }
        }
        if expected == confirmed.inputs {
            return None;
        }
        let players = expected.iter().chain(confirmed.inputs.iter()).map(|(player, _)| player);
        players
            .map(|player| (player, expected.of(player), confirmed.inputs.of(player)))
            .find_map(|(player, given, applied)| {
                let fault = match (given, applied) {
                    _ if given == applied => return None,
                    (_, []) => "was given and not applied",
                    ([], _) if self.members.contains(player) => "was never given",
                    ([], _) => "came after its departure",
                    _ => "is not the one that was given",
                };
                Some((player, fault))
            })
            .or(confirmed.inputs.iter().next().map(|(player, _)| (player, "was applied twice")))
    }
}

impl<N> Check<N> for ExactlyOnce {
    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        match fact.downcast_ref() {
            Some(Fact::Sealed { since, tick, input }) => {
                drop(self.given.insert((*tick, at.peer, *since), input.clone()))
            }
            Some(Fact::Resumes(tick)) => self.next[at.peer.index()] = *tick,
            Some(Fact::Learnt(view)) => {
                for player in view
                    .members
                    .filter(|player| view.epoch > 0 && view.admission(player).since == view.epoch)
                {
                    let since = self.admissions[player.index()].entry(view.start).or_default();
                    *since = view.epoch.max(*since);
                }
            }
            _ => {}
        }
    }

    fn confirmed(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool, report: &mut Report) {
        let next = std::mem::replace(&mut self.next[at.peer.index()], tick.tick.0 + 1);
        if next != tick.tick.0 {
            let name = report.roster.name(at.peer).clone();
            report.violate(
                NAME,
                at.time,
                format_args!("{name} applied tick {} when tick {next} was next", tick.tick),
            );
        }
        if !is_first {
            return;
        }
        self.members = (self.members - tick.left) | tick.joined;
        if let Some((player, fault)) = self.find_fault(tick) {
            let name = report.roster.name(player).clone();
            report.violate(
                NAME,
                at.time,
                format_args!("at tick {}, an input of {name} {fault}", tick.tick),
            );
        }
    }
}
