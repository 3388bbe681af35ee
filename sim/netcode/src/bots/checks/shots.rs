//! Whether every peer saw each shot, grenade and action, and in how nearly the same direction.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use waylay_core::checks::Metrics;
use waylay_core::kernel::{Moment, PeerId, PeerSet, Time};

use super::mean::Mean;
use super::snapshot::Snapshot;
use crate::motion::turn;

/// How long a shot has to be seen. At the end of a run, younger ones count neither way.
const WAIT: Time = Time::from_millis(1500);

/// A shot's bot, epoch, frame, and what tells it from others of that frame.
pub(super) type Key = (usize, u32, (u32, u64));

#[derive(Default)]
pub(super) struct Shots {
    recent: BTreeMap<Key, Shot>,
    /// The peers that showed any bot at the last look.
    audience: PeerSet,
    fired: u64,
    seen_by_all: Mean,
    /// Squared, in degrees.
    error: Mean,
}

struct Shot {
    time: Time,
    audience: PeerSet,
    /// The authority, if it was the authority's shot.
    source: Option<PeerId>,
    sightings: SmallVec<[(PeerId, Option<f64>); 4]>,
}

impl Shots {
    pub fn shown(&mut self, at: Moment, key: Key, angle: Option<f64>, is_source: bool) {
        let (time, audience) = (at.time, self.audience);
        let fresh = || Shot { time, audience, source: None, sightings: SmallVec::new() };
        let shot = self.recent.entry(key).or_insert_with(fresh);
        shot.sightings.push((at.peer, angle));
        if is_source {
            shot.source = Some(at.peer);
            self.fired += 1;
        }
    }

    pub fn look(&mut self, snapshot: &Snapshot<'_>) {
        let showing = snapshot.peers.iter().filter(|(.., bots)| bots.iter().next().is_some());
        self.audience = showing.map(|&(peer, ..)| peer).collect();
        let live: PeerSet = snapshot.peers.iter().map(|&(peer, ..)| peer).collect();
        for (_, shot) in self.recent.extract_if(.., |_, shot| snapshot.now - shot.time >= WAIT) {
            let Some(source) = shot.source else { continue };
            let seen: PeerSet = shot.sightings.iter().map(|&(peer, _)| peer).collect();
            self.seen_by_all.add(((shot.audience & live) - seen).is_empty());
            let angles = |of_source: bool| {
                let sightings = shot.sightings.iter();
                sightings.filter_map(move |&(peer, angle)| {
                    angle.filter(|_| (peer == source) == of_source)
                })
            };
            if let Some(truth) = angles(true).next() {
                angles(false)
                    .map(|angle| turn(angle, truth))
                    .for_each(|off| self.error.add(off * off));
            }
        }
    }

    pub fn finish(&self, metrics: &mut Metrics) {
        metrics.set("bots.shots", self.fired as f64);
        metrics.set("bots.shots_seen_by_all", self.seen_by_all.get());
        metrics.set("bots.shot_error_deg", self.error.root());
    }
}
