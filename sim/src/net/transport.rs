//! Carrying packets: from a sender's uplink, over a link, into the event queue.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::link::Pipe;
use super::{Bandwidth, Link, LinkFault, LinkSet, Network, Traffic};
use crate::kernel::{
    Address, Cargo, Event, Fate, Observer, PeerId, Pool, Roster, Slot, Stream, Time, Transit, Wheel,
};
use crate::value::Value;

/// The most packets that one link holds back. Later ones overflow.
const MAX_HELD: usize = 16_384;

/// The network's own events.
#[derive(Debug, Serialize, Deserialize)]
pub enum NetEvent {
    /// A packet was dropped for being larger than the MTU. Each link says so once.
    PacketTooBig {
        /// Its receiver.
        to: Arc<str>,
        /// Its size, header included.
        bytes: u32,
        /// The link's limit.
        mtu: u16,
    },
}

/// Every link, and everything in flight.
pub(super) struct Transport {
    pub pool: Pool,
    pub wheel: Wheel,
    pub traffic: Traffic,
    roster: Roster,
    /// By sender, then by receiver, with none from a peer to itself.
    links: Vec<Link>,
    uplinks: Vec<Option<(Bandwidth, Pipe)>>,
    peers: usize,
    relay: Option<PeerId>,
    header: u16,
    held: BTreeMap<(PeerId, PeerId), Vec<Slot>>,
    too_small: BTreeSet<(PeerId, PeerId)>,
}

impl Transport {
    pub fn new(network: &Network, roster: &Roster, seed: u64) -> Transport {
        let peers = roster.count();
        let keys: Vec<u64> = roster.names().iter().map(Stream::key).collect();
        let mut links = Vec::with_capacity(peers * (peers - 1));
        let every_link = LinkSet::one_way(roster.all(), roster.all());
        links.extend(every_link.iter().map(|(from, to)| {
            Link::between(&network.link, seed, [keys[from.index()], keys[to.index()]])
        }));
        let mut transport = Transport {
            pool: Pool::default(),
            wheel: Wheel::new(),
            traffic: Traffic { bytes: vec![Default::default(); peers], ..Traffic::default() },
            roster: roster.clone(),
            links,
            uplinks: vec![None; peers],
            peers,
            relay: network.relay,
            header: network.header,
            held: BTreeMap::new(),
            too_small: BTreeSet::new(),
        };
        for (links, changes) in &network.exceptions {
            links.iter().for_each(|(from, to)| transport.link(from, to).change(changes));
        }
        for &(senders, rate) in &network.uplinks {
            senders.into_iter().for_each(|peer| transport.limit_uplink(peer, rate));
        }
        transport
    }

    /// Sends a packet that a node has just written. It fails if there is no such receiver.
    #[inline]
    pub fn send<O: Observer>(
        &mut self,
        now: Time,
        slot: Slot,
        observer: &mut O,
    ) -> Result<(), PeerId> {
        let Address { from, to, .. } = self.pool.address(slot);
        if to.index() >= self.peers {
            return Err(to);
        } else if to == from {
            self.wheel.push(now, slot);
            return Ok(());
        }
        let hop =
            self.relay_between(from, to).inspect(|_| self.pool.set_cargo(slot, Cargo::Relayed));
        self.carry(now, slot, (from, hop.unwrap_or(to)), observer);
        Ok(())
    }

    /// Passes on a packet that has reached the relay.
    pub fn forward<O: Observer>(&mut self, now: Time, relay: PeerId, slot: Slot, observer: &mut O) {
        self.pool.set_cargo(slot, Cargo::Packet);
        self.carry(now, slot, (relay, self.pool.address(slot).to), observer);
    }

    /// The peer on whose machine `address` is next handled.
    #[inline]
    pub fn next_stop(&self, address: Address) -> PeerId {
        self.relay.filter(|_| address.cargo == Cargo::Relayed).unwrap_or(address.to)
    }

    #[inline]
    fn relay_between(&self, from: PeerId, to: PeerId) -> Option<PeerId> {
        self.relay.filter(|&relay| relay != from && relay != to)
    }

    #[inline]
    fn carry<O: Observer>(
        &mut self,
        now: Time,
        slot: Slot,
        (from, to): (PeerId, PeerId),
        observer: &mut O,
    ) {
        let bytes = self.size_of(slot);
        self.traffic.sent += 1;
        self.traffic.bytes[from.index()][self.pool.address(slot).lane.index()] += u64::from(bytes);
        let departure = match &mut self.uplinks[from.index()] {
            Some((rate, pipe)) => pipe.send(now, bytes, *rate, Pipe::QUEUE),
            None => Some(now),
        };
        let fate = departure
            .map_or(Fate::Overflowed, |departure| self.link(from, to).send(departure, bytes));
        self.settle(now, slot, (from, to), fate, observer);
    }

    #[inline]
    fn settle<O: Observer>(
        &mut self,
        now: Time,
        slot: Slot,
        (from, to): (PeerId, PeerId),
        fate: Fate,
        observer: &mut O,
    ) {
        if observer.watches_packets() {
            let (lane, bytes) = (self.pool.address(slot).lane, self.size_of(slot));
            observer
                .sent(Transit { sent: now, from, to, lane, bytes, fate }, self.pool.bytes(slot));
        }
        match fate {
            Fate::Arrives(arrival) => self.schedule(now, arrival, slot),
            _ => self.settle_mishap(now, slot, (from, to), fate, observer),
        }
    }

    #[inline]
    fn schedule(&mut self, now: Time, arrival: Time, slot: Slot) {
        self.traffic.delays += 1;
        self.traffic.total_delay += u128::from((arrival - now).as_micros() as u64);
        self.wheel.push(arrival, slot);
    }

    #[cold]
    fn settle_mishap(
        &mut self,
        now: Time,
        slot: Slot,
        link: (PeerId, PeerId),
        fate: Fate,
        observer: &mut dyn Observer,
    ) {
        match fate {
            Fate::Duplicated(first, second) => {
                self.traffic.duplicated += 1;
                let copy = self.pool.duplicate(slot);
                self.schedule(now, first, slot);
                return self.schedule(now, second, copy);
            }
            Fate::Held if self.held.get(&link).is_none_or(|held| held.len() < MAX_HELD) => {
                return self.held.entry(link).or_default().push(slot);
            }
            Fate::Held | Fate::Overflowed => self.traffic.overflowed += 1,
            Fate::TooBig => self.report_too_big(now, slot, link, observer),
            _ => {}
        }
        self.traffic.lost += 1;
        self.pool.release(slot);
    }

    fn report_too_big(
        &mut self,
        time: Time,
        slot: Slot,
        (from, to): (PeerId, PeerId),
        observer: &mut dyn Observer,
    ) {
        self.traffic.too_big += 1;
        let event = NetEvent::PacketTooBig {
            to: self.roster.name(to).clone(),
            bytes: self.size_of(slot),
            mtu: self.link(from, to).mtu(),
        };
        if let (true, Ok(what)) = (self.too_small.insert((from, to)), Value::of(&event)) {
            observer.event(Event { time, peer: Some(from), tick: None, what });
        }
    }

    pub fn inflict<O: Observer>(
        &mut self,
        now: Time,
        links: LinkSet,
        fault: &LinkFault,
        observer: &mut O,
    ) {
        if let LinkFault::Change(_, Some(rate)) = *fault {
            links.from.into_iter().for_each(|peer| self.limit_uplink(peer, rate));
        }
        for (from, to) in links.iter() {
            let link = self.link(from, to);
            match *fault {
                LinkFault::Change(ref changes, _) => link.change(changes),
                LinkFault::Cut => link.faults().cut = true,
                LinkFault::Heal => link.faults().cut = false,
                LinkFault::Hold => link.faults().held = true,
                LinkFault::Drop(packets) => link.faults().packets_to_drop = packets,
                LinkFault::Spike { extra, lasts } => {
                    link.faults().spikes.push((now + lasts, extra))
                }
                LinkFault::Release => {
                    link.faults().held = false;
                    for slot in self.held.remove(&(from, to)).unwrap_or_default() {
                        let bytes = self.size_of(slot);
                        let fate = self.link(from, to).send(now, bytes);
                        self.settle(now, slot, (from, to), fate, observer);
                    }
                }
            }
        }
    }

    /// By receiver, the largest payload that gets there from `from`.
    pub fn max_payloads(&self, from: PeerId) -> Vec<u16> {
        let mtu =
            |from, to| if from == to { u16::MAX } else { self.links[self.index(from, to)].mtu() };
        let path_mtu = |to| {
            self.relay_between(from, to)
                .map_or(mtu(from, to), |relay| mtu(from, relay).min(mtu(relay, to)))
        };
        self.roster.all().into_iter().map(|to| path_mtu(to).saturating_sub(self.header)).collect()
    }

    pub fn is_troubled(&self, now: Time, links: LinkSet, slow: Time) -> bool {
        let mut uplinks =
            links.from.into_iter().filter_map(|peer| self.uplinks[peer.index()].as_ref());
        let mut links = links.iter().filter(|&(from, to)| self.relay_between(from, to).is_none());
        uplinks.any(|(_, pipe)| pipe.backlog(now) * 2 > Pipe::QUEUE)
            || links.any(|(from, to)| self.links[self.index(from, to)].is_troubled(now, slow))
    }

    fn limit_uplink(&mut self, peer: PeerId, rate: Bandwidth) {
        self.uplinks[peer.index()].get_or_insert((rate, Pipe::default())).0 = rate;
    }

    #[inline]
    fn size_of(&self, slot: Slot) -> u32 {
        (self.pool.bytes(slot).len() + usize::from(self.header)).try_into().unwrap_or(u32::MAX)
    }

    #[inline]
    fn link(&mut self, from: PeerId, to: PeerId) -> &mut Link {
        let index = self.index(from, to);
        &mut self.links[index]
    }

    #[inline]
    fn index(&self, from: PeerId, to: PeerId) -> usize {
        from.index() * (self.peers - 1) + to.index() - usize::from(to > from)
    }
}
