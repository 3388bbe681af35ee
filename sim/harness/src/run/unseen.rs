//! Strict events that some peers have yet to confirm, for the patterns that ask with `on`.
//!
//! A strict event is reported once, by the first peer to confirm its tick. It happens on another
//! peer only if that peer confirms the tick too, and not if it has crashed or skips the tick.

use std::collections::VecDeque;

use waylay_core::kernel::{Event, Moment, PeerSet, Tick};

pub(super) struct UnseenEvents {
    /// The peers that some pattern names.
    watched: PeerSet,
    /// By peer: the events in ticks that it has yet to confirm.
    unseen: Vec<VecDeque<Event>>,
}

impl UnseenEvents {
    pub fn new(watched: PeerSet, peers: usize) -> UnseenEvents {
        let peers = if watched.is_empty() { 0 } else { peers };
        UnseenEvents { watched, unseen: vec![VecDeque::new(); peers] }
    }

    /// Keeps `event`, if it is strict, for the peers that have yet to see it.
    pub fn keep(&mut self, event: &Event) {
        if let (Some(first), Some(_)) = (event.peer, event.tick) {
            for peer in self.watched.without(first) {
                self.unseen[peer.index()].push_back(event.clone());
            }
        }
    }

    /// The next event that a peer sees by confirming `tick`.
    #[inline]
    pub fn next(&mut self, at: Moment, tick: Tick) -> Option<Event> {
        let unseen = self.unseen.get_mut(at.peer.index())?;
        while unseen.pop_front_if(|event| event.tick < Some(tick)).is_some() {}
        let event = unseen.pop_front_if(|event| event.tick == Some(tick))?;
        Some(Event { time: at.time, peer: Some(at.peer), ..event })
    }
}
