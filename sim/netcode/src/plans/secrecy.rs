//! No plan is delivered to a peer outside its side's team.
//!
//! It trusts no peer's account: it reads the packets as they are delivered.

use std::collections::BTreeMap;
use std::sync::Arc;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{Lane, Moment, Packet, PeerId, wire};
use waylay_planning::whiteboard::Alliances;

use crate::channel::Channel;

/// The name of the invariant that no uncommitted plan reaches an opponent.
pub const SECRECY: &str = "plans.secret";

pub(super) struct Secrecy {
    alliances: Arc<Alliances>,
    lane: Lane,
    /// By sender and receiver, where some of the sender's sides are the receiver's allies and some
    /// are not: a channel that puts the messages together again, to see which they are about.
    taps: BTreeMap<(PeerId, PeerId), Channel>,
    lives: BTreeMap<PeerId, u16>,
}

impl Secrecy {
    pub fn new(alliances: Arc<Alliances>, lane: Lane) -> Secrecy {
        Secrecy { alliances, lane, taps: BTreeMap::new(), lives: BTreeMap::new() }
    }

    fn leaks(&mut self, Moment { time, peer: to }: Moment, packet: Packet<'_>) -> bool {
        let may_see = |side| self.alliances.team(side).contains(to);
        let sides = || self.alliances.sides_of(packet.from);
        if sides().all(may_see) {
            return false;
        } else if !sides().any(may_see) {
            return true;
        }
        let life = self.lives.get(&to).copied().unwrap_or(0);
        let tap = self.taps.entry((packet.from, to)).or_insert_with(|| Channel::new(life));
        let mut leaks = tap.receive(time, packet.bytes).is_err();
        while let Some(mut message) = tap.next_message() {
            leaks |= !wire::take(&mut message).is_ok_and(may_see);
        }
        leaks
    }
}

impl<N> Check<N> for Secrecy {
    fn is_invariant(&self) -> bool {
        true
    }

    fn watches_packets(&self) -> bool {
        true
    }

    fn delivered(&mut self, at: Moment, packet: Packet<'_>, report: &mut Report) {
        if packet.lane == self.lane && self.leaks(at, packet) {
            let [from, to] = [packet.from, at.peer].map(|peer| report.roster.name(peer).clone());
            let message = format_args!("{from} sent {to} plans of a side that is not its ally");
            report.violate(SECRECY, at.time, message);
        }
    }

    /// A peer that has restarted listens afresh, and so must its taps.
    fn inspect(&mut self, world: &WorldView<'_, N>, _: &mut Report) {
        for peer in world.live() {
            if self.lives.insert(peer, world.life(peer)).unwrap_or(0) != world.life(peer) {
                self.taps.retain(|&(_, to), _| to != peer);
            }
        }
    }
}
