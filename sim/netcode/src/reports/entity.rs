//! One entity: its truth, who owns it, and each peer's sight of it.

use waylay_core::kernel::{Moment, PeerId, PeerSet, Time};

use super::Tally;
use super::sight::{Claim, Sight};
use super::truth::Truth;
use crate::motion::{Frame, GAP, Measures, Meter};

/// How long after a change of owner its pop is looked for.
const HANDOVER: Time = Time::from_secs(1);

/// An entity that has waited is taken to make its next step in this time, if its owner has no
/// interval yet.
const USUAL_STEP: Time = Time::from_micros(16_667);

#[derive(Default)]
pub(super) struct Entity {
    pub last_report: Time,
    pub life: Option<Life>,
    /// The peers that have a sight of it, and those, in the same order.
    peers: PeerSet,
    sights: Vec<Sight>,
    truth: Truth,
    /// Whether its next truth is a teleport.
    will_jump: bool,
    /// The end of the time in which the pop of its last change of owner is looked for.
    handover_ends: Option<Time>,
    /// The hits on it that wait for its next truth.
    hits: Vec<Hit>,
}

/// From an entity's first truth on.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub owner: PeerId,
    /// When its owner has warmed up, or never if that has stopped.
    measured_from: Time,
    spawned: Time,
    pub despawned: Option<Time>,
    /// The peers that have shown it since it spawned.
    seen_by: PeerSet,
}

/// A frame that is to be measured.
pub(super) struct Kept {
    peer: PeerId,
    frame: Frame,
    /// Whether the peer has shown the entity at this instant before.
    replaces: bool,
}

pub(super) struct Hit {
    pub by: PeerId,
    pub time: Time,
    pub rewind: Time,
    pub is_covered: Option<bool>,
}

impl Entity {
    #[inline]
    fn sight(&mut self, peer: PeerId) -> &mut Sight {
        let place = (self.peers & PeerSet::all(peer.index())).len();
        if !self.peers.contains(peer) {
            self.peers.insert(peer);
            self.sights.insert(place, Sight::default());
        }
        &mut self.sights[place]
    }

    /// Takes a peer's word that it owns the entity, and has it here. That peer is warm from `warm`.
    pub fn truth(&mut self, peer: PeerId, frame: Frame, warm: Time, tallies: &mut [Tally]) {
        let now = frame.time;
        let before = self.sight(peer).claim;
        let continued = before.filter(|claim| !claim.has_lapsed(now));
        let life = self.life.filter(|life| life.despawned.is_none());
        let is_owner = life.is_some_and(|life| life.owner == peer);
        let interval = match before {
            Some(it) if it.last.time < now && (is_owner || continued.is_some()) => {
                Some(now - it.last.time)
            }
            _ => before.and_then(|it| it.interval),
        };
        self.claim(
            peer,
            Claim { since: continued.map_or(now, |it| it.since), last: frame, interval },
        );

        match (life, continued) {
            (None, _) => self.spawn(peer, (now, warm), tallies),
            (Some(life), _) if is_owner => {
                if life.measured_from == Time::NEVER {
                    self.will_jump = true;
                    self.life = Some(Life { measured_from: warm, ..life });
                } else if continued.is_none() {
                    self.truth
                        .wait_until(now - before.and_then(|it| it.interval).unwrap_or(USUAL_STEP));
                }
                if self.handover_ends.is_none() {
                    self.sight(peer).pop = None;
                }
            }
            // It has yet to hear that another has taken over.
            (Some(life), Some(claim)) if self.is_claimed_by(life.owner, now) => {
                return tallies[peer.index()].contested += now - claim.last.time;
            }
            (Some(life), _) => {
                if self.handover_ends.is_some() {
                    self.end_handover(tallies);
                }
                let measured_from =
                    if life.measured_from == Time::NEVER { warm } else { life.measured_from };
                if self.truth.end < Some(now - HANDOVER) {
                    self.truth.wait_until(now - USUAL_STEP);
                }
                self.life = Some(Life { owner: peer, measured_from, ..life });
                self.handover_ends = Some(now + HANDOVER);
                tallies[peer.index()].handovers += 1;
            }
        }
        self.truth.add(now, frame.position, std::mem::take(&mut self.will_jump));
        self.measure_hits(now, tallies);
    }

    /// An owner that reports no `shown` is taken to draw the truth. That is known of one truth only
    /// when the next comes.
    fn claim(&mut self, peer: PeerId, claim: Claim) {
        let handover_ends = self.handover_ends;
        let sight = self.sight(peer);
        if let Some(Claim { since, last, .. }) = sight.claim.replace(claim)
            && since == claim.since
            && sight.last_shown < Some(since)
        {
            sight.draw(last, Some(last.time) <= handover_ends);
        }
    }

    fn is_claimed_by(&mut self, peer: PeerId, now: Time) -> bool {
        self.sight(peer).claim.is_some_and(|claim| !claim.has_lapsed(now))
    }

    fn spawn(&mut self, owner: PeerId, (now, warm): (Time, Time), tallies: &mut [Tally]) {
        self.will_jump = self.life.is_some();
        self.end_life(tallies);
        // Those that show it already have predicted it.
        let sights = self.peers.into_iter().zip(&self.sights);
        let showing =
            sights.filter(|(_, sight)| sight.last_shown.is_some_and(|it| now - it <= GAP));
        let seen_by: PeerSet = showing.map(|(peer, _)| peer).filter(|_| !self.will_jump).collect();
        seen_by.without(owner).into_iter().for_each(|it| tallies[it.index()].spawn_delays.add(0.0));
        self.life =
            Some(Life { owner, measured_from: warm, spawned: now, despawned: None, seen_by });
    }

    /// Takes a frame of a peer that `started` then, and `is_warm`. Returns it if it is to be measured.
    #[inline]
    pub fn shown(
        &mut self,
        peer: PeerId,
        frame: Frame,
        (started, is_warm): (Time, bool),
        tally: &mut Tally,
    ) -> Option<Kept> {
        let mut is_measured = false;
        let mut counts_pop = Some(frame.time) <= self.handover_ends;
        match &mut self.life {
            // It may have let go, before the next owner has spoken.
            Some(life) if life.owner == peer => counts_pop |= self.handover_ends.is_none(),
            Some(life) if life.measured_from < Time::NEVER => {
                is_measured = is_warm && frame.time >= life.measured_from;
                if !life.seen_by.contains(peer) {
                    life.seen_by.insert(peer);
                    tally
                        .spawn_delays
                        .add((frame.time - life.spawned.max(started)).as_millis_f64());
                }
            }
            _ => tally.ghost_frames += 1,
        }
        let sight = self.sight(peer);
        sight.draw(frame, counts_pop);
        let replaces = sight.last_shown.replace(frame.time) == Some(frame.time);
        is_measured.then_some(Kept { peer, frame, replaces })
    }

    #[inline]
    pub fn keep(&mut self, Kept { peer, frame, replaces }: Kept) {
        let frames = &mut self.sight(peer).frames;
        if replaces {
            frames.pop_if(|last| last.time == frame.time);
        }
        frames.push(frame);
    }

    /// A teleport may be reported just before the truth that it leads to, or just after.
    pub fn teleport(&mut self, now: Time, tallies: &mut [Tally]) {
        self.end_handover(tallies);
        match self.truth.end == Some(now) {
            true => self.truth.jump(),
            false => self.will_jump = true,
        }
    }

    pub fn despawn(&mut self, at: Moment) {
        match &mut self.life {
            Some(life) if life.owner == at.peer => _ = life.despawned.get_or_insert(at.time),
            _ => self.sight(at.peer).last_shown = Some(at.time),
        }
    }

    pub fn hit(&mut self, hit: Hit) {
        self.hits.push(hit);
    }

    /// Measures the hits that were judged before `time`.
    pub fn measure_hits(&mut self, time: Time, tallies: &mut [Tally]) {
        for hit in self.hits.extract_if(.., |hit| hit.time < time) {
            let Some(moved) = self.truth.moved_between(hit.time - hit.rewind, hit.time) else {
                continue;
            };
            let shots = &mut tallies[hit.by.index()].shots;
            shots.victims_moved.add(moved);
            if let Some(is_covered) = hit.is_covered {
                shots.behind_cover.add(if is_covered { moved } else { 0.0 });
            }
        }
    }

    /// An entity has no truth while its owner is not running.
    pub fn stop(&mut self, peer: PeerId) {
        if self.peers.contains(peer) {
            self.sight(peer).stop();
        }
        if let Some(life) = &mut self.life {
            life.seen_by.remove(peer);
            if life.owner == peer {
                life.measured_from = Time::NEVER;
            }
        }
    }

    /// Counts the pops of a change of owner, if their time is over.
    pub fn review_handover(&mut self, now: Time, tallies: &mut [Tally]) {
        if self.handover_ends.is_some_and(|end| end < now) {
            self.end_handover(tallies);
        }
    }

    fn end_handover(&mut self, tallies: &mut [Tally]) {
        let is_handover = self.handover_ends.take().is_some();
        for (peer, sight) in self.peers.into_iter().zip(&mut self.sights) {
            if let Some(pop) = sight.pop.take().filter(|_| is_handover) {
                tallies[peer.index()].handover_pops.add(pop);
            }
        }
    }

    /// Counts all that waits for more to be reported of it.
    pub fn end_life(&mut self, tallies: &mut [Tally]) {
        self.end_handover(tallies);
        self.measure_hits(Time::NEVER, tallies);
        let Some(Life { owner, despawned: Some(despawned), seen_by, .. }) = self.life else {
            return;
        };
        for peer in seen_by.without(owner) {
            // One that had lost sight of it before then has nothing to take away.
            if let Some(last) = self.sight(peer).last_shown.filter(|&last| despawned - last <= GAP)
            {
                let delay = (last - despawned).max(Time::ZERO);
                tallies[peer.index()].despawn_delays.add(delay.as_millis_f64());
            }
        }
    }

    /// How many peers have a sight of it.
    pub fn sights(&self) -> usize {
        self.sights.len()
    }

    /// The most frames that wait in one sight, and the times of the first and the last in any.
    pub fn waiting(&self) -> Option<(usize, Time, Time)> {
        let each = self.sights.iter().filter_map(|Sight { frames, .. }| {
            Some((frames.len(), frames.first()?.time, frames.last()?.time))
        });
        each.reduce(|a, b| (a.0.max(b.0), a.1.min(b.1), a.2.max(b.2)))
    }

    /// Measures the frames that wait, with the `meter` of its path, into each observer's place in
    /// `views`. Those after the last truth wait for the next, if one is on its way.
    pub fn measure(&mut self, now: Time, meter: impl Fn(&Truth) -> Meter, views: &mut [Measures]) {
        let Some(life) = self.life.filter(|_| self.waiting().is_some()) else { return };
        let is_moving = life.despawned.is_none() && self.is_claimed_by(life.owner, now);
        let known_until = self.truth.end.filter(|_| is_moving).unwrap_or(Time::NEVER);
        let mut meter = meter(&self.truth);
        for (peer, Sight { frames, .. }) in self.peers.into_iter().zip(&mut self.sights) {
            let count = frames.partition_point(|frame| frame.time <= known_until);
            meter.measure_into(&mut views[peer.index()], &frames[..count], known_until);
            frames.drain(..count);
            frames.shrink_to(2 * count);
        }
    }

    /// Forgets the truth that no frame from `now` on, and none that waits, can be held against.
    pub fn forget(&mut self, now: Time) {
        let first = self.waiting().map(|(_, first, _)| first);
        if first.is_none() {
            self.sights.iter_mut().for_each(|sight| sight.frames = Vec::new());
        }
        self.truth.forget_before(first.unwrap_or(now) - Time::from_secs_f64(Meter::LONGEST_LAG));
    }
}
