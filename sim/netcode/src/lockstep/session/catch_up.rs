//! Following another peer's log, and taking over its state.
//!
//! One mechanism serves an observer, a peer that joins, a relay's clients, and a voter that has
//! missed a decision: it picks an *upstream* peer, which sends every entry from where the follower
//! is, or a state if that is too far back.

use std::borrow::Cow;

use waylay_core::kernel::{Context, Failure, PeerId, PeerSet, Tick, Time};

use super::log::{Entry, TickLog};
use super::messages::{Message, Role, Snapshot, SyncState};
use super::{Next, Played, Session};
use crate::channel::MAX_MESSAGE_BYTES;
use crate::lockstep::LockstepEvent;
use crate::lockstep::events::Fact;

/// A follower with more than this still on its way is left to finish that first.
const BUSY_BYTES: usize = 4096;

/// Saves the game's state.
pub(in crate::lockstep) type Save<'a> = &'a dyn Fn() -> Result<Vec<u8>, Failure>;

impl Session {
    /// A relay feeds everyone who is there at the start, without waiting to be asked.
    pub(super) fn begin_relaying(&mut self) {
        if self.config.lobby.relay == Some(self.me) {
            self.followers = self.neighbours - self.silent;
            for peer in self.followers {
                self.remotes[peer.index()].feeding = Some(self.log.end());
                self.remotes[peer.index()].status.follows = true;
            }
        }
    }

    pub(super) fn review_catch_up(&mut self, now: Time) {
        let in_contact = self.neighbours - self.silent;
        self.followers =
            in_contact.filter(|peer| self.has_state && self.remotes[peer.index()].status.follows);
        for peer in self.neighbours {
            let remote = &mut self.remotes[peer.index()];
            // A relay feeds a first life unasked, and that life may end before it is ever heard.
            if !self.followers.contains(peer) || remote.fed_life != remote.channel.remote_life() {
                remote.feeding = None;
            }
        }
        let upstream = self.choose_upstream(in_contact, now);
        if upstream != self.upstream {
            self.urgent = self.urgent | self.upstream.into_iter().chain(upstream).collect();
            self.upstream = upstream;
        }
    }

    fn choose_upstream(&self, in_contact: PeerSet, now: Time) -> Option<PeerId> {
        if let Some(relay) = self.config.lobby.relay {
            return (relay != self.me).then_some(relay);
        }
        let sync = |peer: PeerId| self.remotes[peer.index()].sync();
        let is_ahead = |sync: &SyncState| sync.epoch > self.log.view.epoch;
        // A voter that has long lacked an input can have the whole tick from one who confirmed it.
        let is_stuck =
            self.pace.stalled_since.is_some_and(|since| now - since > self.config.timeout / 4);
        let is_useful = |sync: &SyncState| match self.is_voter {
            true => is_ahead(sync) || is_stuck && sync.decided > self.holds,
            // One that is not in play will do, once it is clear that there is no better.
            false if !self.has_state => sync.role == Role::Active || now > self.config.timeout,
            false => sync.role == Role::Active || is_ahead(sync),
        };
        let useful = in_contact.filter(|peer| sync(peer).is_some_and(is_useful));
        let active = useful.filter(|peer| sync(peer).is_some_and(|sync| sync.role == Role::Active));
        let candidates = if active.is_empty() { useful } else { active };
        // Changing upstream may cost a state transfer, so one that will do is kept.
        let furthest = || {
            candidates
                .into_iter()
                .min_by_key(|&peer| std::cmp::Reverse(sync(peer).map(|sync| sync.epoch)))
        };
        self.upstream.filter(|&upstream| candidates.contains(upstream)).or_else(furthest)
    }

    /// Whether this peer is ready to be let in: caught up, and in contact with every voter.
    pub(super) fn is_ready_to_join(&self) -> bool {
        let (view, lobby) = (&self.log.view, &self.config.lobby);
        let wants_to = lobby.players.contains(self.me)
            && self.leaving_since.is_none()
            && match self.config.recorded {
                Some(_) => self.next_change.is_some_and(|change| change.into.contains(self.me)),
                None => self.config.rejoin || !self.was_dropped,
            };
        let is_outside = !view.members.contains(self.me) && !self.is_admitted();
        let upstream = self.upstream.and_then(|upstream| self.remotes[upstream.index()].sync());
        let has_caught_up = upstream.is_some_and(|upstream| {
            upstream.decided <= self.log.ticks + lobby.tick_rate.div_ceil(4)
        });
        wants_to && is_outside && has_caught_up && (view.voters - self.responsive()).is_empty()
    }

    /// Sends each follower the entries that are new.
    #[inline]
    pub(super) fn feed(&mut self, save: Save<'_>) -> Result<(), Failure> {
        for peer in self.followers {
            let Some(start) = self.remotes[peer.index()]
                .feeding
                .map_or_else(|| self.start_feed(peer, save), |next| Ok(Some(next)))?
            else {
                continue;
            };
            let remote = &mut self.remotes[peer.index()];
            if start < self.log.start() {
                remote.feeding = None;
                continue;
            }
            for entry in (start..).map_while(|position| self.log.get(position)) {
                remote.send(&Message::Entry(Cow::Borrowed(entry)), &mut self.scratch);
                self.urgent.insert(peer);
            }
            remote.feeding = Some(start.max(self.log.end()));
        }
        Ok(())
    }

    /// Tells a new follower where its entries start, after a state if it needs one.
    fn start_feed(&mut self, peer: PeerId, save: Save<'_>) -> Result<Option<u32>, Failure> {
        let remote = &self.remotes[peer.index()];
        if remote.channel.unacknowledged() > BUSY_BYTES {
            return Ok(None);
        }
        let position =
            remote.sync().map(SyncState::position).filter(|&position| position >= self.log.start());
        if position.is_none() {
            let saved = save()?;
            if saved.len() > MAX_MESSAGE_BYTES - BUSY_BYTES {
                return Err(Failure::new("a saved state is at most 64 MiB"));
            }
            let Played { ticks, view, last_view } = &self.played;
            let snapshot =
                Snapshot { ticks: *ticks, view: view.clone(), last_view: last_view.clone(), saved };
            self.send_message(peer, &Message::Snapshot(Box::new(snapshot)));
        }
        let position = position.unwrap_or(self.played.position());
        self.send_message(peer, &Message::EntriesFrom(position));
        self.remotes[peer.index()].fed_life = self.life_of(peer);
        Ok(Some(position))
    }

    pub(super) fn receive_entry(&mut self, from: PeerId, entry: Entry, cx: &mut Context<'_>) {
        let incoming = &mut self.remotes[from.index()].incoming;
        let position = std::mem::replace(incoming, incoming.saturating_add(1));
        if self.has_state && position == self.log.end() {
            self.has_news = true;
            match entry {
                Entry::Tick(inputs) => self.decide_tick(inputs),
                Entry::View(view) => self.decide_view(view, cx),
            }
        }
    }

    /// Moves to another peer's state, unless this one has got there by itself in the meantime.
    pub(super) fn receive_snapshot(
        &mut self,
        from: PeerId,
        snapshot: Snapshot,
        cx: &mut Context<'_>,
    ) {
        let Snapshot { ticks, view, last_view, saved } = snapshot;
        if self.has_state && ticks + view.epoch <= self.log.end() {
            return;
        }
        cx.emit(&LockstepEvent::StateTransferred {
            from: cx.name(from),
            tick: Tick(ticks),
            bytes: saved.len() as u64,
        });
        cx.witness(&Fact::Resumes(ticks));
        let is_removed = self.play_view(view.clone());
        self.played = Played { ticks, view: view.clone(), last_view };
        self.to_do =
            [Some(Next::Restore(self.played.saved(saved))), is_removed.then_some(Next::Removed)]
                .into_iter()
                .flatten()
                .collect();
        let before = std::mem::replace(&mut self.log, TickLog::starting_at(ticks, view)).view;
        self.pace.follow_to(ticks, cx.uptime());
        self.checksums.clear();
        self.has_news = true;
        // Within one epoch a voter's promises still bind it.
        if !std::mem::replace(&mut self.has_state, true) || before.epoch != self.log.view.epoch {
            self.enter_view(&before, cx);
        }
    }
}
