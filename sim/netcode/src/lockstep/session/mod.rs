//! The lockstep protocol of one peer. It handles inputs as bytes, and knows no game.
//!
//! All peers build the same [`TickLog`]: the confirmed ticks, with each change of membership in its
//! place. Each file here adds one job to [`Session`]:
//!
//! - `play`: sealing this player's input, stepping on time, confirming, and playing the log;
//! - `time_sync`: keeping in time with the others, and adapting the input delay;
//! - `voting`: agreeing on a change of membership;
//! - `catch_up`: following another peer's log, and state transfer;
//! - `exchange`: packets in and out;
//! - `blame`: whom each stall was spent waiting for;
//! - `resume`: starting from a saved state;
//! - `checksums`: comparing states;
//! - `ahead`: the ticks that are stepped and not confirmed, for the copy that is shown.

mod ahead;
mod blame;
mod bounds;
mod catch_up;
mod checksums;
mod election;
mod exchange;
mod inputs;
mod log;
mod messages;
mod pace;
mod play;
mod remote;
mod resume;
mod time_sync;
mod voting;

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Serialize;

use self::blame::Blame;
use self::bounds::Bounds;
use self::election::Election;
use self::inputs::{InputQueue, Pending};
pub(super) use self::log::Played;
use self::log::TickLog;
use self::pace::{Delay, Pace};
use waylay_core::kernel::{
    ConfirmedTick, Context, Failure, Identity, PeerId, PeerSet, SavedState, Time,
};

use self::remote::Remote;
use super::events::{Fact, LockstepEvent};
use super::held::Sealed;
use super::recorded::{Change, RecordedMatch};
use super::view::View;
use super::{Config, measures};

/// What the game's copy has to do next.
pub(super) enum Next {
    Tick,
    Restore(SavedState),
    Removed,
}

/// In a game of held buttons or a recorded match, what gives this player's input for a tick.
pub(super) type HeldInput<'a> = Option<&'a mut dyn FnMut(u32) -> Sealed>;

pub(super) struct Session {
    config: Arc<Config>,
    bounds: Bounds,
    me: PeerId,
    life: u16,
    /// The peers that it exchanges packets with: all of them, or the relay.
    neighbours: PeerSet,
    /// By peer.
    remotes: Vec<Remote>,
    /// By peer, this one included.
    inputs: Vec<InputQueue>,
    pending: Pending,
    has_held_input: bool,
    /// In a recorded match: its next change of players, and its last tick.
    next_change: Option<Change>,
    last_tick: u32,

    /// False on a peer that joins, until another's state arrives.
    has_state: bool,
    log: TickLog,
    played: Played,
    /// What a state that has arrived leaves for the game's copy to do.
    to_do: VecDeque<Next>,
    /// What this peer is in the log's latest view.
    is_member: bool,
    is_voter: bool,
    /// It holds every input of every tick before this.
    holds: u32,
    /// The members whose inputs end there, and the voters known to hold the next tick to decide.
    /// They spare looking at every peer on every packet.
    lacking: PeerSet,
    holding_next_tick: PeerSet,
    pace: Pace,
    delay: Delay,
    blame: Blame,
    checksums: VecDeque<(u32, [u8; 4])>,

    election: Election,
    /// The neighbours that are out of contact.
    silent: PeerSet,
    has_quorum: bool,
    was_dropped: bool,
    leaving_since: Option<Time>,
    /// Whether it has finished leaving, and whether it then stops the peer itself.
    pub has_left: bool,
    pub stops_peer: bool,
    /// The peer whose log this one follows, and those that follow this one's.
    upstream: Option<PeerId>,
    followers: PeerSet,

    /// The neighbours that need a packet now, and those whose channels have a backlog.
    urgent: PeerSet,
    backlogged: PeerSet,
    next_heartbeat: Time,
    next_review: Time,
    last_review: Option<Time>,
    /// How many ticks it had played at the last review, and since when.
    progress: (u32, Time),
    /// Whether anything has come in since the last flush that could let the game move on.
    has_news: bool,
    scratch: Vec<u8>,
}

impl Session {
    pub fn new(config: Arc<Config>, identity: &Identity, has_held_input: bool) -> Session {
        let Identity { me, life, ref roster, .. } = *identity;
        let lobby = &config.lobby;
        let recorded = config.recorded.clone();
        // In a recorded match, those who join later follow it from the start.
        let late = if recorded.is_some() { PeerSet::EMPTY } else { lobby.late };
        let has_state = life == 0 && !late.contains(me);
        let present = if has_state { roster.all() - late } else { PeerSet::EMPTY };
        let neighbours = lobby
            .relay
            .filter(|&relay| relay != me)
            .map_or(roster.all().without(me), PeerSet::only);
        let view = View::first(&config);
        let last_tick = recorded.as_deref().and_then(RecordedMatch::last_tick);
        let mut session = Session {
            bounds: Bounds { everyone: roster.all(), players: lobby.players },
            me,
            life,
            neighbours,
            remotes: roster
                .all()
                .into_iter()
                .map(|peer| Remote::new(life, present.contains(peer)))
                .collect(),
            inputs: view
                .admissions
                .iter()
                .map(|&admission| InputQueue::new(admission.since, admission.first_input))
                .collect(),
            pending: Pending::default(),
            has_held_input,
            next_change: None,
            last_tick: last_tick.map_or(u32::MAX, |tick| tick.0),
            has_state,
            played: Played::at_start(&config),
            to_do: VecDeque::new(),
            is_member: has_state && view.members.contains(me),
            is_voter: has_state && view.voters.contains(me),
            holds: if has_state { view.admission(me).first_input } else { 0 },
            log: TickLog::starting_at(0, view),
            lacking: PeerSet::EMPTY,
            holding_next_tick: PeerSet::EMPTY,
            pace: Pace::new(&config),
            delay: Delay::new(&config),
            blame: Blame::default(),
            checksums: VecDeque::new(),
            election: Election::default(),
            silent: neighbours - present,
            has_quorum: true,
            was_dropped: false,
            leaving_since: None,
            has_left: false,
            stops_peer: true,
            upstream: lobby.relay.filter(|&relay| has_state && relay != me),
            followers: PeerSet::EMPTY,
            urgent: PeerSet::EMPTY,
            backlogged: PeerSet::EMPTY,
            next_heartbeat: Time::ZERO,
            next_review: Time::ZERO,
            last_review: None,
            progress: (0, Time::ZERO),
            has_news: true,
            scratch: Vec::new(),
            config,
        };
        if let Some(saved) = recorded.and_then(|recorded| recorded.start.clone()) {
            session.resume(saved);
        }
        session.plan_next_change();
        session
    }

    pub fn submit(&mut self, command: &impl Serialize, now: Time) -> Result<(), Failure> {
        if !self.config.lobby.players.contains(self.me) {
            return Err(Failure::new("this peer does not play, so it cannot give a command"));
        }
        self.pending.push(command, now)
    }

    pub fn leave(&mut self, now: Time) {
        self.leaving_since.get_or_insert(now);
        self.next_review = now;
    }

    /// Does what is due, and says what the game's copy has to do next, if anything.
    pub fn next(
        &mut self,
        tick: &mut ConfirmedTick,
        held: HeldInput<'_>,
        cx: &mut Context<'_>,
    ) -> Option<Next> {
        let now = cx.uptime();
        if let Some(next) = self.to_do.pop_front() {
            return Some(next);
        }
        if now >= self.next_review {
            self.review(now, cx);
        }
        if self.has_state && (self.has_news || now >= self.next_step()) {
            self.advance(now, held, cx);
        }
        self.play_next(tick, now, cx)
    }

    /// Looks at who is in contact, and acts on it.
    fn review(&mut self, now: Time, cx: &mut Context<'_>) {
        let timeout = self.config.timeout;
        let away = self.last_review.replace(now).map_or(Time::ZERO, |last| now - last);
        // It is this peer that has been away, which is no reason to give up on the others.
        if away > timeout / 2 {
            (self.neighbours - self.silent)
                .into_iter()
                .for_each(|peer| self.remotes[peer.index()].reset_timeout(now));
        }
        self.next_review = now + self.review_interval();
        self.silent =
            self.neighbours.filter(|peer| self.remotes[peer.index()].is_silent(now, timeout));
        if self.has_state {
            self.review_blame(away, cx);
            self.review_quorum(now, cx);
            self.review_membership(now, cx);
            self.review_pace(now, cx);
        }
        self.review_catch_up(now);
        self.review_progress(now, cx);
        if self.leaving_since.is_some_and(|since| self.may_exit() || now - since > timeout * 3) {
            self.has_left = true;
            if self.stops_peer {
                cx.exit();
            }
        }
    }

    /// It is called once, before all else.
    pub fn begin(&mut self, cx: &mut Context<'_>) {
        cx.witness(&measures::required(&self.config));
        cx.witness(&Fact::Resumes(0));
        if self.played.ticks > 0 {
            cx.witness(&Fact::Resumes(self.played.ticks));
        }
        if self.has_state {
            cx.witness(&Fact::Learnt(self.log.view.clone()));
            self.stream_inputs();
            self.begin_relaying();
        }
    }

    fn review_interval(&self) -> Time {
        (self.config.timeout / 8).min(Time::from_millis(50))
    }

    fn review_quorum(&mut self, now: Time, cx: &mut Context<'_>) {
        let has_quorum =
            !(self.is_member || self.is_voter) || self.log.view.is_quorum(self.responsive());
        if std::mem::replace(&mut self.has_quorum, has_quorum) == has_quorum {
            return;
        }
        self.has_news = true;
        if !has_quorum {
            cx.emit(&LockstepEvent::QuorumLost { discarded: self.pace.rewind_to(self.log.ticks) });
        } else if self.is_member || self.is_voter {
            cx.emit(&LockstepEvent::QuorumRestored);
            // Links come back one by one. Give the rest a moment before anyone is dropped.
            self.election.hold_off(now + self.election_timeout());
        }
    }

    /// Tells the checks whom this peer is waiting for, if it has played nothing for a while.
    fn review_progress(&mut self, now: Time, cx: &mut Context<'_>) {
        if self.progress.0 != self.played.ticks {
            self.progress = (self.played.ticks, now);
        }
        if now - self.progress.1 <= self.config.timeout / 8 {
            return;
        }
        let is_awaited = |peer: PeerId| {
            let lacks_input =
                self.log.view.members.contains(peer) && self.held_from(peer) <= self.holds;
            let lacks_ack = self.log.ticks < self.holds && !self.holds_next_tick(peer);
            self.election.is_under_way() || lacks_input || lacks_ack
        };
        let is_admitted = self.is_member || self.is_voter;
        let admitted =
            if is_admitted { self.responsive().filter(is_awaited) } else { PeerSet::EMPTY };
        let peers = (admitted | PeerSet::from_iter(self.upstream)) - self.silent;
        let delivering = peers.filter(|peer| self.remotes[peer.index()].is_delivering());
        cx.witness(&Fact::WaitsFor {
            peers,
            is_receiving: !delivering.is_empty(),
            is_electing: self.election.is_under_way(),
            election_timeout: self.election_timeout(),
        });
    }

    /// The members and voters that are in contact, and have not restarted since they were admitted.
    fn responsive(&self) -> PeerSet {
        let view = &self.log.view;
        // News of a peer's admission can come before any packet from its new life.
        let is_admitted = |peer| view.admission(peer).life >= self.life_of(peer);
        (((view.members | view.voters) & (self.neighbours - self.silent)) | PeerSet::only(self.me))
            .filter(is_admitted)
    }

    fn life_of(&self, peer: PeerId) -> u16 {
        if peer == self.me { self.life } else { self.remotes[peer.index()].channel.remote_life() }
    }

    /// Whether a peer that is leaving is no longer needed by anyone. It may be the only one who
    /// knows that it has left, so it waits until the others do.
    fn may_exit(&self) -> bool {
        let view = &self.log.view;
        let knows = |peer: PeerId| {
            self.remotes[peer.index()].sync().is_some_and(|sync| sync.epoch >= view.epoch)
        };
        let is_relay = self.config.lobby.relay == Some(self.me);
        is_relay
            || !self.is_member
                && ((view.voters & self.neighbours) - self.silent).into_iter().all(knows)
    }

    /// Whether some command waits for the next input.
    pub fn has_unsealed(&self) -> bool {
        self.pending.has_unsealed()
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving_since.is_some()
    }

    pub fn has_state(&self) -> bool {
        self.has_state
    }

    pub fn next_tick(&self) -> u32 {
        self.played.ticks
    }

    pub fn members(&self) -> PeerSet {
        if self.has_state { self.played.view.members } else { PeerSet::EMPTY }
    }

    /// Whether this peer is a member as of the state that it has played.
    pub fn is_admitted(&self) -> bool {
        self.members().contains(self.me) && self.played.view.admission(self.me).life == self.life
    }
}
