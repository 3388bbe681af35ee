//! Play resumes within a bound once faults end, if a quorum is alive.
//!
//! The membership that counts is the latest that any live peer knows of. While the world is
//! [troubled](World::is_troubled), or too few of that membership are alive, nothing is asked.

use std::any::Any;
use std::sync::Arc;

use crate::checks::{Check, Report};
use crate::kernel::{ConfirmedTick, Moment, PeerId, PeerSet, Time};
use crate::lockstep::Config;
use crate::lockstep::events::Fact;
use crate::lockstep::view::View;
use crate::net::World;

pub(in crate::lockstep) struct Liveness {
    config: Arc<Config>,
    /// By peer: the latest view that it knows, and when it last confirmed a tick.
    views: Vec<Option<View>>,
    progress: Vec<Time>,
    /// The last time at which a stall was excused, and who was alive at the last look.
    excused: Time,
    live: PeerSet,
}

impl Liveness {
    pub fn new(config: Arc<Config>) -> Liveness {
        let peers = config.lobby.roster.count();
        Liveness {
            config,
            views: vec![None; peers],
            progress: vec![Time::ZERO; peers],
            excused: Time::ZERO,
            live: PeerSet::EMPTY,
        }
    }

    /// A timeout to notice a loss, another if the election's first leader is lost too, and time
    /// for the rounds in between.
    fn bound(&self) -> Time {
        self.config.timeout * 4 + Time::from_secs(2) + self.config.period() * 2
    }

    /// The members that are alive, if they have a quorum.
    fn playing<N>(&self, world: &World<N>) -> Option<PeerSet> {
        let known = world.live().into_iter().filter_map(|peer| self.views[peer.index()].as_ref());
        let view = known.max_by_key(|view| view.epoch)?;
        let alive = world.live().filter(|peer| world.life(peer) == view.seat(peer).life);
        view.is_quorum(alive).then_some(alive & view.members)
    }
}

impl<N> Check<N> for Liveness {
    fn witness(&mut self, at: Moment, fact: &dyn Any, _: &mut Report) {
        match fact.downcast_ref() {
            Some(Fact::Learnt(view)) => self.views[at.peer.index()] = Some(view.clone()),
            Some(Fact::Resumes(_)) => {
                self.views[at.peer.index()] = None;
                self.excused = at.time;
            }
            _ => {}
        }
    }

    fn confirmed(&mut self, at: Moment, _: &ConfirmedTick, _: bool, _: &mut Report) {
        self.progress[at.peer.index()] = at.time;
    }

    fn interval(&self) -> Option<Time> {
        Some(self.config.timeout / 4)
    }

    fn inspect(&mut self, world: &World<N>, report: &mut Report) {
        let now = world.now();
        let playing = self.playing(world);
        let idle = |peer: PeerId| now - self.progress[peer.index()].max(self.excused);
        let stuck = playing
            .unwrap_or_default()
            .into_iter()
            .max_by_key(|&peer| idle(peer))
            .map(|peer| (peer, idle(peer)));
        let has_changed = std::mem::replace(&mut self.live, world.live()) != world.live();
        // Looking at every link is slow, and is needed only once someone is behind.
        let is_behind = stuck.is_some_and(|(_, idle)| idle > self.config.timeout / 8);
        if playing.is_none()
            || has_changed
            || is_behind && world.is_troubled(self.config.timeout / 4)
        {
            self.excused = now;
        } else if let Some((peer, idle)) = stuck.filter(|&(_, idle)| idle > self.bound()) {
            let name = world.roster().name(peer);
            let message = format_args!(
                "{name} has confirmed no tick for {idle}, with a quorum alive and no fault under way"
            );
            report.violate("lockstep.liveness", now, message);
        }
    }

    fn finish(&mut self, world: &World<N>, report: &mut Report) {
        let is_alive = self.playing(world).is_some();
        let is_waiting = |peer: PeerId| {
            world.now() - self.progress[peer.index()] > self.config.timeout + self.config.period()
        };
        let is_stopped = world.live().into_iter().all(is_waiting);
        report.metrics.set("lockstep.quorum", f64::from(u8::from(is_alive && !is_stopped)));
        if !is_alive {
            report.remark("the run ended without a quorum: too few of the members are alive");
        } else if is_stopped {
            report.remark("the run ended without a quorum: those who are alive are not in contact");
        }
    }
}
