//! Agreeing on a match: when it starts, its seed, the save that it resumes, and each peer's life.
//!
//! The *leader* is the relay, or else the first peer that is there at the start. It founds the match
//! once all of those are ready, and notes the process of each as its life 0. Any other process that
//! comes finds the match running, and takes the life after the last that its neighbours know of. So
//! lives need no disk and no clock. A peer takes packets only from the process that it knows to have
//! the latest life, and one that finds its life taken starts again with a later one.

mod neighbour;
mod status;

use waylay_core::kernel::{Lobby as Roles, PeerId, PeerSet, SavedState, Time};

use self::neighbour::Neighbour;
pub(crate) use self::status::Save;
use self::status::{Running, Status};
use crate::endpoint::{Body, Endpoint, Instance};
use crate::{Error, Event, Transport};

/// A peer starts this long, and two round trips, after it has a place, so that the others know of it.
const NOTICE: Time = Time::from_millis(100);

/// This peer's place in a match.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub life: u16,
    pub seed: u64,
    /// The process that founded the match.
    pub founder: Instance,
    /// When it is to start, by the match's clock.
    pub start: Time,
}

pub(crate) struct Lobby {
    roles: Roles,
    me: PeerId,
    /// The seed that this peer was asked to play on.
    wish: Option<u64>,
    save: Option<Save>,
    status: Status,
    /// The status as the neighbours are told it, and its version.
    told: (u32, Status),
    neighbours: Vec<Option<Neighbour>>,
    /// The match's clock, less this peer's own.
    pub clock_offset: Time,
    pub place: Option<Place>,
}

impl Lobby {
    pub fn new(roles: Roles, me: PeerId, wish: Option<u64>, save: Option<Save>) -> Lobby {
        let status = Status { save: save.as_ref().map(Save::rank), ..Status::default() };
        let neighbours = roles.roster.all().into_iter().map(|_| None).collect();
        let (told, clock_offset) = ((1, status.clone()), Time::ZERO);
        Lobby { roles, me, wish, save, status, told, neighbours, clock_offset, place: None }
    }

    /// The peers that the match waits for.
    fn founders(&self) -> PeerSet {
        self.roles.roster.all() - self.roles.late
    }

    fn leader(&self) -> Option<PeerId> {
        self.roles.relay.or(self.founders().first())
    }

    fn statuses(&self) -> impl Iterator<Item = (PeerId, &Status)> {
        let neighbours = (0..).map(PeerId).zip(&self.neighbours);
        neighbours.filter_map(|(peer, it)| Some((peer, &it.as_ref()?.status)))
    }

    /// The state that the match goes on from, if this peer is among those who start it.
    pub fn saved_state(&self) -> Option<&SavedState> {
        let is_founder = self.place?.life == 0 && self.founders().contains(self.me);
        self.save.as_ref().filter(|_| is_founder).map(|save| &save.state)
    }

    /// Whether `peer` is linked as the process that has its latest life in this match.
    pub fn admits<T: Transport>(&self, peer: PeerId, endpoint: &Endpoint<T>) -> bool {
        let life = self.status.running.as_ref().and_then(|it| *it.lives.get(peer.index())?);
        let is_refused = || self.neighbours[peer.index()].as_ref().is_some_and(|it| it.was_refused);
        life.is_some_and(|(_, instance)| {
            endpoint.instance_of(peer) == Some(instance) && !is_refused()
        })
    }

    /// The neighbours that keep the match from starting, as far as this peer can tell.
    pub fn awaited<T: Transport>(&self, endpoint: &Endpoint<T>) -> PeerSet {
        (self.founders() & endpoint.neighbours).filter(|peer| {
            let stats = endpoint.stats(peer);
            !stats.is_connected || stats.round_trip.is_none()
        })
    }

    pub fn finish(&mut self) {
        self.status.is_done = true;
    }

    /// Whether every neighbour that is still in the match is done, and knows that this peer is.
    pub fn are_all_done<T: Transport>(&self, endpoint: &Endpoint<T>) -> bool {
        let present =
            endpoint.neighbours.filter(|it| endpoint.is_connected(it) && self.admits(it, endpoint));
        let is_done = |it: &Neighbour| it.status.is_done && it.acknowledged >= self.told.0;
        self.told.1.is_done
            && present
                .into_iter()
                .all(|it| self.neighbours[it.index()].as_ref().is_some_and(is_done))
    }

    pub fn receive<T: Transport>(
        &mut self,
        now: Time,
        from: PeerId,
        bytes: &[u8],
        endpoint: &mut Endpoint<T>,
    ) {
        self.follow_link(from, endpoint);
        let Some(neighbour) = &mut self.neighbours[from.index()] else { return };
        match neighbour.receive(now, bytes) {
            Err(_) => endpoint.dropped.unreadable += 1,
            Ok(Some(save)) if self.place.is_none() && Some(save.rank()) > self.status.save => {
                (self.status.save, self.save) = (Some(save.rank()), Some(save));
            }
            Ok(_) => {}
        }
    }

    /// Forgets what an earlier process of `peer` has said.
    fn follow_link<T: Transport>(&mut self, peer: PeerId, endpoint: &Endpoint<T>) {
        let (neighbour, instance) =
            (&mut self.neighbours[peer.index()], endpoint.instance_of(peer));
        if neighbour.as_ref().map(|it| it.instance) != instance {
            *neighbour = instance.map(Neighbour::new);
        }
    }

    /// Acts on what has been heard, sends what is due, and returns when more will be.
    pub fn poll<T: Transport>(
        &mut self,
        now: Time,
        endpoint: &mut Endpoint<T>,
    ) -> Result<Time, Error> {
        endpoint.neighbours.into_iter().for_each(|peer| self.follow_link(peer, endpoint));
        if self.place.is_none() {
            self.gather(now, endpoint)?;
        }
        for peer in endpoint.neighbours {
            self.refuse_if_other(peer, endpoint);
        }
        self.merge_lives(now, endpoint)?;
        if self.told.1 != self.status {
            self.told = (self.told.0.saturating_add(1), self.status.clone());
        }
        let (told, leader, mut next) =
            ((self.told.0, &self.told.1, now + self.clock_offset), self.leader(), Time::NEVER);
        for peer in endpoint.neighbours.filter(|peer| endpoint.is_connected(peer)) {
            let Some(neighbour) = &mut self.neighbours[peer.index()] else { continue };
            let is_with_leader = leader == Some(peer) || leader == Some(self.me);
            if let Some((rank, save)) = self.status.save.zip(self.save.as_ref())
                && is_with_leader
                && self.place.is_none()
                && neighbour.status.running.is_none()
                && !neighbour.was_refused
            {
                neighbour.offer(rank, save);
            }
            next = next.min(
                neighbour
                    .poll(now, told, |bytes| endpoint.send(now, peer, Some(Body::Lobby(bytes)))),
            );
        }
        Ok(next)
    }

    /// Joins a match that is running or, on the leader, founds one once everyone is ready.
    fn gather<T: Transport>(&mut self, now: Time, endpoint: &Endpoint<T>) -> Result<(), Error> {
        let wish = self.wish.or(self.save.as_ref().map(|save| save.seed));
        let is_leader = self.leader() == Some(self.me);
        let mut others =
            self.statuses().filter(|&(peer, _)| is_leader && endpoint.is_connected(peer));
        self.status.seed = wish.or_else(move || others.find_map(|(_, status)| status.seed));
        self.status.is_ready = self.awaited(endpoint).is_empty();

        let found = endpoint.neighbours.into_iter().find_map(|peer| {
            let (neighbour, round_trip) =
                (self.neighbours[peer.index()].as_ref()?, endpoint.stats(peer).round_trip?);
            let running = neighbour.status.running.as_ref().filter(|running| {
                let is_whole = running.lives.len() == self.neighbours.len();
                is_whole
                    && !neighbour.status.is_done
                    && wish.is_none_or(|wish| wish == running.seed)
            })?;
            Some((running.clone(), neighbour.clock_offset + round_trip / 2))
        });
        let is_agreed = |peer: PeerId| {
            self.neighbours[peer.index()].as_ref().is_some_and(
                |Neighbour { status, was_refused, .. }| {
                    let has_this_seed =
                        status.seed.is_none_or(|seed| Some(seed) == self.status.seed);
                    status.is_ready
                        && status.running.is_none()
                        && status.save == self.status.save
                        && has_this_seed
                        && !was_refused
                },
            )
        };
        if let Some((running, clock_offset)) = found {
            (self.status.seed, self.clock_offset) = (Some(running.seed), clock_offset);
            self.status.running = Some(running);
        } else if is_leader
            && self.status.is_ready
            && self.founders().without(self.me).into_iter().all(is_agreed)
        {
            self.found(now, endpoint)?;
        }
        Ok(())
    }

    fn found<T: Transport>(&mut self, now: Time, endpoint: &Endpoint<T>) -> Result<(), Error> {
        let seed = self
            .status
            .seed
            .map_or_else(|| crate::key::random().map(u32::from_le_bytes).map(u64::from), Ok)?;
        let start = self
            .save
            .as_ref()
            .map_or(Time::ZERO, |it| it.state.next_tick.time(self.roles.tick_rate));
        let first_life = |peer| {
            let instance =
                if peer == self.me { Some(endpoint.instance) } else { endpoint.instance_of(peer) };
            instance.filter(|_| self.founders().contains(peer)).map(|instance| (0, instance))
        };
        let lives = self.roles.roster.all().into_iter().map(first_life).collect();
        self.status.running = Some(Running { id: endpoint.instance, seed, start, lives });
        (self.status.seed, self.clock_offset) = (Some(seed), start - notice(endpoint) - now);
        Ok(())
    }

    /// Reports, once, a neighbour that is on another seed or in another match.
    fn refuse_if_other<T: Transport>(&mut self, peer: PeerId, endpoint: &mut Endpoint<T>) {
        let Some(neighbour) = self.neighbours[peer.index()].as_mut().filter(|it| !it.was_refused)
        else {
            return;
        };
        let (mine, theirs, name) = (&self.status, &neighbour.status, self.roles.roster.name(peer));
        let why = match (
            mine.seed.zip(theirs.seed),
            mine.running.as_ref().zip(theirs.running.as_ref()),
        ) {
            _ if theirs.is_done || mine.is_done => return,
            (_, Some((mine, theirs))) if mine.id != theirs.id => {
                format!("{name} is in another match")
            }
            (Some((mine, theirs)), _) if mine != theirs => {
                format!("{name} has seed {theirs}, and this peer has seed {mine}")
            }
            _ => return,
        };
        neighbour.was_refused = true;
        endpoint.events.push(Event::Refused(why));
    }

    /// Takes over the later lives that neighbours know of, and finds one for this process.
    fn merge_lives<T: Transport>(
        &mut self,
        now: Time,
        endpoint: &Endpoint<T>,
    ) -> Result<(), Error> {
        let Some(running) = &mut self.status.running else { return Ok(()) };
        let (me, id) = (self.me.index(), running.id);
        let others = self.neighbours.iter().flatten().filter_map(|it| it.status.running.as_ref());
        for other in others.filter(|other| other.id == id) {
            for (peer, (mine, theirs)) in running.lives.iter_mut().zip(&other.lives).enumerate() {
                let [known, heard] = [*mine, *theirs].map(|life| life.map(|(number, _)| number));
                let has_rival = peer == me && theirs.is_some_and(|(_, it)| it != endpoint.instance);
                if heard > known || heard == known && has_rival {
                    *mine = *theirs;
                }
            }
        }
        let (life, start) = match running.lives[me] {
            Some((life, instance)) if instance == endpoint.instance => (life, running.start),
            earlier => {
                let life = earlier
                    .map_or(Some(0), |(life, _)| life.checked_add(1))
                    .ok_or(Error::Superseded)?;
                running.lives[me] = Some((life, endpoint.instance));
                (life, running.start.max(now + self.clock_offset + notice(endpoint)))
            }
        };
        if self.place.is_none_or(|place| place.life != life) {
            self.place = Some(Place { life, seed: running.seed, founder: id, start });
        }
        Ok(())
    }
}

fn notice<T: Transport>(endpoint: &Endpoint<T>) -> Time {
    let round_trips =
        endpoint.neighbours.into_iter().filter_map(|it| endpoint.stats(it).round_trip);
    NOTICE + round_trips.max().unwrap_or_default() * 2
}
