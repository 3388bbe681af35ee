//! A peer whose contact with a quorum is sound keeps confirming ticks.
//!
//! Each peer is judged alone, and a fault excuses only those whom it can hold up. One on a peer
//! that is no member excuses nobody. A member that is out of reach excuses the others once, since
//! they have to drop it. One whose contact is poor excuses those who are waiting for it.
//!
//! That bound allows for the slowest links that count as sound, and so is as long as a default run.
//! A run that ends with every peer stalled is held to a shorter one, from the round trips it has had.

use std::any::Any;
use std::sync::Arc;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{ConfirmedTick, Moment, PeerId, PeerSet, Time};

use super::contact::Contact;
use crate::lockstep::Config;
use crate::lockstep::events::Fact;
use crate::lockstep::view::View;

pub(in crate::lockstep) struct Liveness {
    config: Arc<Config>,
    /// By peer: the latest view that it knows, and when it last confirmed a tick.
    views: Vec<Option<View>>,
    progress: Vec<Time>,
    /// By peer: the last time at which a stall was excused.
    excused: Vec<Time>,
    /// By peer: whom it has said that it waits for, since the last look.
    awaited: Vec<PeerSet>,
    /// The peers that have had part of a long message since the last look, and those that have
    /// started.
    receiving: PeerSet,
    started: PeerSet,
    /// By peer, when the links were last looked at.
    contacts: Vec<Contact>,
    stall: TotalStall,
    is_broken: bool,
}

/// A time in which no peer has confirmed a tick, and contact between members has been neither poor
/// nor changing.
#[derive(Default)]
struct TotalStall {
    since: Time,
    /// Whether an election has been called, or a member has been out of a voter's reach.
    needs_election: bool,
    /// The longest that a waiting peer has reckoned on for one election: three round trips or so.
    election_timeout: Time,
}

impl Liveness {
    pub fn new(config: Arc<Config>) -> Liveness {
        let peers = config.lobby.roster.count();
        Liveness {
            config,
            views: vec![None; peers],
            progress: vec![Time::ZERO; peers],
            excused: vec![Time::ZERO; peers],
            awaited: vec![PeerSet::EMPTY; peers],
            receiving: PeerSet::EMPTY,
            started: PeerSet::EMPTY,
            contacts: Vec::new(),
            stall: TotalStall::default(),
            is_broken: false,
        }
    }

    /// A timeout to notice a loss, another if the election's first leader is lost too, and time
    /// for the rounds in between.
    fn bound(&self) -> Time {
        self.config.timeout * 4 + Time::from_secs(2) + self.config.period() * 2
    }

    /// Time to resend what is lost many times over. An election also needs a timeout to begin, and
    /// voters take turns to call one.
    fn bound_of_total_stall(&self) -> Time {
        let (timeout, round) = (self.config.timeout, self.stall.election_timeout);
        let work = if self.stall.needs_election { timeout + round * 12 } else { round * 4 };
        timeout + Time::from_secs(1) + self.config.period() * 2 + work
    }

    fn idle(&self, peer: PeerId, now: Time) -> Time {
        now - self.progress[peer.index()].max(self.excused[peer.index()])
    }

    fn stands_still(&self, peer: PeerId, now: Time) -> bool {
        now - self.progress[peer.index()] > self.config.timeout + self.config.period()
    }

    /// The latest membership that any of `peers` knows of, and those of them who are members or
    /// voters in it, if they are a quorum.
    fn quorum_among<N>(
        &self,
        peers: PeerSet,
        world: &WorldView<'_, N>,
    ) -> Option<(&View, PeerSet)> {
        let known = peers.into_iter().filter_map(|peer| self.views[peer.index()].as_ref());
        let view = known.max_by_key(|view| view.epoch)?;
        let admitted = (peers & (view.members | view.voters))
            .filter(|peer| world.life(peer) == view.admission(peer).life);
        view.is_quorum(admitted).then_some((view, admitted))
    }

    /// Whether `peer` may be standing still at this look, which has found `contacts`.
    fn is_excused<N>(&self, peer: PeerId, contacts: &[Contact], world: &WorldView<'_, N>) -> bool {
        let Some((view, admitted)) = self.quorum_among(contacts[peer.index()].sound, world) else {
            return true;
        };
        let admissions = view.members | view.voters;
        let has_changed = |peer: PeerId| {
            let before = self.contacts.get(peer.index());
            let changes = before.map(|&before| contacts[peer.index()].changes_from(before));
            self.started.contains(peer)
                || changes.is_some_and(|them| !(them & admissions).is_empty())
        };
        let stands_still = |other| self.stands_still(other, world.now());
        let only_follows = !(admitted & view.members).contains(peer);
        only_follows && admitted.into_iter().all(stands_still)
            || admissions.into_iter().chain([peer]).any(has_changed)
            || self.is_held_up(peer, contacts)
            || nobody_can_be_dropped(view, contacts)
    }

    /// Whether `peer` waits on poor contact or for the rest of a long message, or waits for a peer
    /// who does, and so on.
    fn is_held_up(&self, peer: PeerId, contacts: &[Contact]) -> bool {
        let (mut found, mut asked) = (PeerSet::only(peer), PeerSet::EMPTY);
        while let Some(peer) = (found - asked).first() {
            let (awaited, contact) = (self.awaited[peer.index()], contacts[peer.index()]);
            if self.receiving.contains(peer) || !(awaited & contact.poor).is_empty() {
                return true;
            }
            asked.insert(peer);
            found = found | (awaited & contact.sound);
        }
        false
    }

    fn judge<N>(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let now = world.now();
        let contacts = Contact::survey(world, &self.config.lobby, self.config.timeout / 4);
        for peer in world.live().filter(|peer| self.is_excused(peer, &contacts, world)) {
            self.excused[peer.index()] = now;
        }
        self.note_contacts(&contacts, now);
        self.contacts = contacts;
        self.require_progress(self.bound(), world, report);
    }

    /// Keeps the total stall up to date with the `contacts` among the latest members.
    fn note_contacts(&mut self, contacts: &[Contact], now: Time) {
        let Some(view) = self.views.iter().flatten().max_by_key(|view| view.epoch) else { return };
        let members = view.members | view.voters;
        let is_unsettled = |peer: PeerId| {
            let (contact, before) = (contacts[peer.index()], self.contacts.get(peer.index()));
            let changes = before.map_or(PeerSet::EMPTY, |&before| contact.changes_from(before));
            !(members & (contact.poor | changes)).is_empty()
        };
        if members.into_iter().any(is_unsettled) {
            self.stall = TotalStall { since: now, ..TotalStall::default() };
        }
        let misses_one = |voter: PeerId| !(members - contacts[voter.index()].sound).is_empty();
        self.stall.needs_election |= view.voters.into_iter().any(misses_one);
    }

    /// Breaks the invariant if some peer has stood still with no excuse for longer than `bound`.
    fn require_progress<N>(&mut self, bound: Time, world: &WorldView<'_, N>, report: &mut Report) {
        let now = world.now();
        let idlers = world.live().into_iter().map(|peer| (peer, self.idle(peer, now)));
        if let Some((peer, idle)) = idlers.max_by_key(|&(_, idle)| idle)
            && idle > bound
        {
            let name = world.roster().name(peer);
            let message = format_args!(
                "{name} has confirmed no tick for {idle}, with a quorum in reach and no fault that \
                 could hold it up"
            );
            report.violate("lockstep.liveness", now, message);
            self.is_broken = true;
        }
    }
}

/// Whether some members are cut off from a quorum, while each who has one can reach them all, as
/// the hub of a star can. Those who miss someone cannot call an election, and the rest see no need.
fn nobody_can_be_dropped(view: &View, contacts: &[Contact]) -> bool {
    let admissions = view.members | view.voters;
    let reached = |peer: PeerId| contacts[peer.index()].sound | contacts[peer.index()].poor;
    let with_quorum = admissions.filter(|peer| view.is_quorum(reached(peer)));
    with_quorum != admissions
        && with_quorum.into_iter().all(|peer| (admissions - reached(peer)).is_empty())
}

impl<N> Check<N> for Liveness {
    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        let peer = at.peer.index();
        match fact.downcast_ref() {
            Some(Fact::Learnt(view)) => self.views[peer] = Some(view.clone()),
            Some(Fact::Resumes(0)) => {
                (self.views[peer], self.excused[peer]) = (None, at.time);
                // Those who are there from the start disturb no one.
                if at.time > Time::ZERO {
                    self.started.insert(at.peer);
                }
            }
            Some(Fact::Resumes(_)) => self.excused[peer] = at.time,
            Some(&Fact::WaitsFor { peers, is_receiving, is_electing, election_timeout }) => {
                self.stall.needs_election |= is_electing;
                self.stall.election_timeout = self.stall.election_timeout.max(election_timeout);
                self.awaited[peer] = self.awaited[peer] | peers;
                if is_receiving {
                    self.receiving.insert(at.peer);
                }
            }
            _ => {}
        }
    }

    fn confirmed(&mut self, at: Moment, _: &ConfirmedTick, _: bool, _: &mut Report) {
        self.progress[at.peer.index()] = at.time;
        self.stall = TotalStall { since: at.time, ..TotalStall::default() };
    }

    fn interval(&self) -> Option<Time> {
        Some(self.config.timeout / 4)
    }

    fn inspect(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let is_behind = |peer| self.idle(peer, world.now()) > self.config.timeout / 8;
        // Looking at every link is slow, and is needed only once someone is behind.
        if self.contacts.is_empty() || world.live().into_iter().any(is_behind) {
            self.judge(world, report);
        }
        self.awaited.fill(PeerSet::EMPTY);
        (self.receiving, self.started) = (PeerSet::EMPTY, PeerSet::EMPTY);
    }

    fn finish(&mut self, world: &WorldView<'_, N>, report: &mut Report) {
        let bound = self.bound_of_total_stall();
        if world.now() - self.stall.since > bound {
            self.require_progress(bound, world, report);
        }
        let is_alive = self.quorum_among(world.live(), world).is_some();
        let is_stopped = world.live().into_iter().all(|peer| self.stands_still(peer, world.now()));
        report.metrics.set("lockstep.quorum", f64::from(u8::from(is_alive && !is_stopped)));
        if !is_alive {
            report.remark("the run ended without a quorum: too few of the members are alive");
        } else if is_stopped && !self.is_broken {
            report.remark("the run ended without a quorum: those who are alive are not in contact");
        }
    }
}
