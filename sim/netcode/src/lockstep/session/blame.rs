//! Putting each stall down to the peer that was being waited for.
//!
//! A voter knows whose inputs it lacks. A relay's client is sent whole ticks, so while some client
//! stalls the relay ends each packet with the player that it has lately waited longest for.

use waylay_core::kernel::{Context, PeerId, PeerSet, Time};

use super::Session;
use super::messages::SyncState;
use crate::lockstep::stall_metric;

/// How long a relay remembers a wait, and a client's stall.
const MEMORY: Time = Time::from_secs(1);

#[derive(Default)]
pub(super) struct Blame {
    /// The time in stalls that is not yet put down to anyone, as of `counted`.
    owed: Time,
    pub counted: Time,
    /// The last player to have given an input that was lacking.
    last_arrival: Option<PeerId>,
    /// On a relay's client: whom the relay names.
    pub named: Option<PeerId>,
    /// On a relay: when it last had all inputs of a tick; its longest recent wait, with its cause
    /// and its end; and when it last heard of a stall.
    completed: Time,
    longest_wait: Option<(Time, PeerId, Time)>,
    heard_of_stall: Option<Time>,
}

impl Blame {
    fn note_wait(&mut self, peer: PeerId, now: Time) {
        let wait = now - self.completed;
        if self.longest_wait.is_none_or(|(longest, _, end)| wait >= longest || now - end > MEMORY) {
            self.longest_wait = Some((wait, peer, now));
        }
    }

    /// On a relay: the peer to name to its clients.
    #[inline]
    pub fn culprit(&self, now: Time) -> Option<PeerId> {
        self.heard_of_stall.filter(|&heard| now - heard <= MEMORY)?;
        self.longest_wait.map(|(_, peer, _)| peer)
    }
}

impl Session {
    pub(in crate::lockstep) fn stalled_for(&self, peer: PeerId) -> Time {
        self.remotes.get(peer.index()).map_or(Time::ZERO, |remote| remote.stalled_for)
    }

    /// An input that this voter lacked has come from `player`.
    #[inline]
    pub(super) fn note_arrival(&mut self, player: PeerId, now: Time) {
        self.blame.last_arrival = Some(player);
        if self.lacking.is_empty() && self.config.lobby.relay.is_some() {
            self.blame.note_wait(player, now);
            self.blame.completed = now;
        }
    }

    /// On a relay: takes in how far a client has got.
    #[inline]
    pub(super) fn note_client(&mut self, client: PeerId, sync: &SyncState, now: Time) {
        if sync.is_stalled(self.config.rollback) && self.log.view.members.contains(client) {
            self.blame.heard_of_stall = Some(now);
        }
    }

    /// `away` is the time since the last review.
    pub(super) fn review_blame(&mut self, away: Time, cx: &mut Context<'_>) {
        let (now, lacking) = (cx.uptime(), self.lacking.without(self.me));
        if self.config.lobby.relay == Some(self.me) {
            if away > self.review_interval() * 3 {
                self.blame.note_wait(self.me, now);
                self.blame.completed = now;
            } else if let Some(player) = lacking.first().filter(|_| lacking.len() == 1) {
                self.blame.note_wait(player, now);
            }
        }
        // The wait for an election is put down to those whom it is about, once it ends.
        if !self.election.is_under_way() {
            self.charge(lacking, cx);
        }
    }

    /// The stall is ending, since the last input for its tick has come.
    pub(super) fn charge_last_arrival(&mut self, cx: &mut Context<'_>) {
        self.charge(PeerSet::from_iter(self.blame.last_arrival).without(self.me), cx);
    }

    /// Shares out the time that is owed among `peers` or, on a relay's client, as the relay says.
    pub(super) fn charge(&mut self, peers: PeerSet, cx: &mut Context<'_>) {
        let now = cx.uptime();
        if self.pace.stalled_since.is_some() {
            self.blame.owed += now - std::mem::replace(&mut self.blame.counted, now);
        }
        let peers = match self.config.lobby.relay.filter(|&relay| relay != self.me) {
            Some(relay) if self.silent.contains(relay) => PeerSet::only(relay),
            Some(relay) => {
                PeerSet::from_iter(self.blame.named)
                    & (self.config.lobby.players | PeerSet::only(relay))
            }
            None => peers,
        };
        if self.blame.owed == Time::ZERO || peers.is_empty() {
            return;
        }
        let share = std::mem::take(&mut self.blame.owed) / peers.len() as i64;
        for peer in peers {
            self.remotes[peer.index()].stalled_for += share;
            cx.count(&stall_metric(self.config.lobby.roster.name(peer)), share.as_millis_f64());
        }
    }
}
