//! Agreeing on how an epoch ends: one round of Paxos among its voters.
//!
//! A voter that promises stops counting further ticks as held. A confirmed tick was held by a
//! quorum, and any two quorums share a voter, so the longest tail among a quorum's promises
//! reaches past every tick that anyone has confirmed or ever will. That tail carries the inputs of
//! those who are gone, so the survivors need nothing more from them.

use waylay_core::kernel::{Context, PeerId, PeerSet, Time};

use super::Session;
use super::election::Campaign;
use super::log::Entry;
use super::messages::{Ballot, Message, Proposal, Role, Tail, Vote};
use crate::lockstep::LockstepEvent;
use crate::lockstep::recorded::Change;

impl Session {
    /// Time enough for another peer's election to finish.
    pub(super) fn election_timeout(&self) -> Time {
        let trips = self
            .responsive()
            .into_iter()
            .filter_map(|peer| self.remotes[peer.index()].channel.round_trip());
        let longest = trips
            .map(|(smoothed, _)| smoothed)
            .max()
            .unwrap_or_default()
            .min(self.config.timeout / 2);
        longest * 3 + Time::from_millis(150)
    }

    /// Every voter may call an election, but they wait their turn, so that usually only the first does.
    fn turn(&self) -> i64 {
        (self.responsive() & self.log.view.voters)
            .into_iter()
            .take_while(|&voter| voter != self.me)
            .count()
            .min(3) as i64
    }

    /// The members that should stay, and the peers that should be let in.
    fn wanted(&self) -> (PeerSet, PeerSet) {
        let view = &self.log.view;
        let has_role = |peer: PeerId, role| match self.remotes[peer.index()].sync() {
            _ if peer == self.me => self.role() == role,
            sync => sync.is_some_and(|sync| {
                sync.role == role && (role == Role::Leaving || sync.epoch == view.epoch)
            }),
        };
        let staying =
            (view.members & self.responsive()).filter(|peer| !has_role(peer, Role::Leaving));
        let outside = (self.config.lobby.players & self.neighbours) - view.members - self.silent;
        let joining = outside.filter(|peer| has_role(peer, Role::Joining));
        if self.config.recorded.is_none() {
            return (staying, joining);
        }
        // A relay that plays may be one of those who are to come back.
        let ready = joining | PeerSet::only(self.me);
        match self.next_change {
            Some(Change { tick, out, into }) if self.holds == tick && (into - ready).is_empty() => {
                (staying - out, into)
            }
            _ => (staying, PeerSet::EMPTY),
        }
    }

    pub(super) fn review_membership(&mut self, now: Time, cx: &mut Context<'_>) {
        if !self.is_voter || !self.has_quorum {
            return;
        } else if self.election.campaign.is_some() {
            return self.collect_promises(cx);
        }
        let (staying, joining) = self.wanted();
        let members = self.log.view.members;
        // A promise stops play, so an election that has begun has to be finished by someone.
        if staying == members && joining.is_empty() && !self.election.has_promised() {
            self.election.call_at = None;
            return;
        }
        let my_turn = now + self.election_timeout() * self.turn();
        if now >= self.election.quiet_until.max(*self.election.call_at.get_or_insert(my_turn)) {
            let roster = &self.config.lobby.roster;
            cx.emit(&LockstepEvent::ChangeProposed {
                out: roster.names_of(members - staying),
                into: roster.names_of(joining),
            });
            self.election.campaign = Some(Campaign {
                ballot: (self.election.round + 1, self.me),
                asked: PeerSet::EMPTY,
                promised: PeerSet::EMPTY,
                longest: Tail::default(),
                latest_accepted: None,
                proposal: None,
                accepted: PeerSet::EMPTY,
            });
            self.collect_promises(cx);
        }
    }

    /// Asks each voter that has reached this epoch for its promise, and proposes once all who are
    /// in contact have given theirs. Waiting for them all means that none has stepped too far.
    fn collect_promises(&mut self, cx: &mut Context<'_>) {
        let view = &self.log.view;
        let responsive = self.responsive() & view.voters;
        let ready = responsive.filter(|voter| {
            voter == self.me || self.remotes[voter.index()].holds_in(view.epoch).is_some()
        });
        let Some(campaign) = &mut self.election.campaign else { return };
        let (ballot, unasked) = (campaign.ballot, ready - campaign.asked);
        if !unasked.is_empty() {
            campaign.asked = campaign.asked | unasked;
            return self.send_vote(unasked, Vote::Prepare(ballot), cx);
        }
        if campaign.proposal.is_some()
            || !(responsive - campaign.promised).is_empty()
            || !view.is_quorum(campaign.promised)
        {
            return;
        }
        // What some voter has accepted may already have been decided, and so has to stand.
        let (earlier, tail, promised) = (
            campaign.latest_accepted.take(),
            std::mem::take(&mut campaign.longest),
            campaign.promised,
        );
        let proposal = earlier.map_or_else(|| self.propose(tail), |(_, proposal)| proposal);
        if let Some(campaign) = &mut self.election.campaign {
            campaign.proposal = Some(proposal.clone());
        }
        self.send_vote(promised, Vote::Accept(ballot, proposal), cx);
    }

    fn propose(&self, tail: Tail) -> Proposal {
        let (staying, joining) = self.wanted();
        let newcomers = joining.into_iter().map(|peer| (peer, self.life_of(peer)));
        Proposal { view: self.log.view.next(tail.end(), staying, newcomers, &self.config), tail }
    }

    /// This peer's own copy is handled last, since that may end the epoch.
    fn send_vote(&mut self, to: PeerSet, vote: Vote, cx: &mut Context<'_>) {
        let epoch = self.log.view.epoch;
        let message = Message::Vote(epoch, Box::new(vote.clone()));
        (to & self.neighbours).into_iter().for_each(|peer| self.send_message(peer, &message));
        if to.contains(self.me) {
            self.receive_vote(self.me, epoch, vote, cx);
        }
    }

    pub(super) fn receive_vote(
        &mut self,
        from: PeerId,
        epoch: u32,
        vote: Vote,
        cx: &mut Context<'_>,
    ) {
        let view = &self.log.view;
        if !self.is_voter
            || epoch != view.epoch
            || !view.voters.contains(from)
            || view.admission(from).life != self.life_of(from)
        {
            return;
        }
        let sender = PeerSet::only(from);
        match vote {
            Vote::Prepare(ballot) | Vote::Accept(ballot, _)
                if Some(ballot) < self.election.promised =>
            {
                self.send_vote(sender, Vote::Refused(self.election.promised.unwrap_or(ballot)), cx);
            }
            Vote::Prepare(ballot) => {
                self.promise(ballot, cx.uptime());
                self.send_vote(
                    sender,
                    Vote::Promise {
                        ballot,
                        tail: self.tail(),
                        accepted: self.election.accepted.clone(),
                    },
                    cx,
                );
            }
            Vote::Accept(ballot, proposal) => {
                self.promise(ballot, cx.uptime());
                self.election.accepted = Some((ballot, proposal));
                self.send_vote(sender, Vote::Accepted(ballot), cx);
            }
            Vote::Promise { ballot, tail, accepted } => {
                self.count_promise(from, ballot, tail, accepted, cx)
            }
            Vote::Accepted(ballot) => self.count_acceptance(from, ballot, cx),
            Vote::Refused(ballot) => self.back_off(ballot, cx.uptime()),
            Vote::Decided(proposal) => self.decide(proposal, cx),
        }
    }

    fn promise(&mut self, ballot: Ballot, now: Time) {
        self.election.promised = Some(ballot);
        self.back_off(ballot, now);
    }

    /// Calls no election for a while, so that `ballot` can finish. The wait grows each round, so
    /// that two proposers do not interrupt each other for ever.
    fn back_off(&mut self, ballot: Ballot, now: Time) {
        self.election.round = self.election.round.max(ballot.0);
        self.election.campaign.take_if(|campaign| campaign.ballot < ballot);
        if self.election.campaign.is_none() {
            let wait = self.election_timeout() * (self.turn() + i64::from(ballot.0.min(3)));
            self.election.hold_off(now + wait);
        }
    }

    fn count_promise(
        &mut self,
        from: PeerId,
        ballot: Ballot,
        tail: Tail,
        accepted: Option<(Ballot, Proposal)>,
        cx: &mut Context<'_>,
    ) {
        let Some(campaign) =
            self.election.campaign.as_mut().filter(|campaign| campaign.ballot == ballot)
        else {
            return;
        };
        if let Some(proposal) = campaign.proposal.clone() {
            return self.send_vote(PeerSet::only(from), Vote::Accept(ballot, proposal), cx);
        }
        if campaign.promised.is_empty() || tail.end() > campaign.longest.end() {
            campaign.longest = tail;
        }
        let ballot_of =
            |accepted: &Option<(Ballot, Proposal)>| accepted.as_ref().map(|(ballot, _)| *ballot);
        if ballot_of(&accepted) > ballot_of(&campaign.latest_accepted) {
            campaign.latest_accepted = accepted;
        }
        campaign.promised.insert(from);
        self.collect_promises(cx);
    }

    fn count_acceptance(&mut self, from: PeerId, ballot: Ballot, cx: &mut Context<'_>) {
        let Some(campaign) =
            self.election.campaign.as_mut().filter(|campaign| campaign.ballot == ballot)
        else {
            return;
        };
        campaign.accepted.insert(from);
        if let Some(proposal) =
            campaign.proposal.clone().filter(|_| self.log.view.is_quorum(campaign.accepted))
        {
            self.send_vote(self.log.view.voters - self.silent, Vote::Decided(proposal), cx);
        }
    }

    /// The ticks that this peer holds, from the first that some voter is not known to.
    fn tail(&self) -> Tail {
        let view = &self.log.view;
        let held =
            |voter: PeerId| self.remotes[voter.index()].holds_in(view.epoch).unwrap_or(view.start);
        let least = view.voters.without(self.me).into_iter().map(held).min().unwrap_or(self.holds);
        let start = least.max(self.log.start().saturating_sub(view.epoch)).min(self.holds);
        let inputs = |tick| match self.log.get(tick + view.epoch) {
            Some(Entry::Tick(inputs)) => inputs.clone(),
            _ => self.gather(tick),
        };
        Tail { start, ticks: (start..self.holds).map(inputs).collect() }
    }

    fn decide(&mut self, Proposal { tail, view }: Proposal, cx: &mut Context<'_>) {
        // A voter that lacks ticks from before the tail gets them by following a peer that has them.
        if self.holds < tail.start {
            return;
        }
        while self.log.ticks < tail.start {
            self.decide_tick(self.gather(self.log.ticks));
        }
        for inputs in tail.ticks.into_iter().skip((self.log.ticks - tail.start) as usize) {
            self.decide_tick(inputs);
        }
        self.decide_view(Box::new(view), cx);
    }
}
