//! Carrying packets: from a sender's uplink, over a link, into the event queue.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{
    Event, Fate, Host, Observer, Packet, PeerId, PeerSet, Roster, Stream, Time, Transit,
};
use waylay_core::value::Value;

use super::Traffic;
use super::queued::{Kind, Queued};
use super::wheel::Wheel;
use crate::net::{Bandwidth, Faults, Link, LinkFault, LinkSet, Network, Pipe};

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

/// One link, by its ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hop {
    from: PeerId,
    to: PeerId,
}

fn hops(links: LinkSet) -> impl Iterator<Item = Hop> {
    links.iter().map(|(from, to)| Hop { from, to })
}

/// Every link, and everything in flight.
pub(super) struct Transport {
    /// True time.
    pub now: Time,
    pub wheel: Wheel<Queued>,
    pub traffic: Traffic,
    /// Whether the observer is to be told of each packet.
    pub is_watched: bool,
    roster: Roster,
    /// By sender, then by receiver, with none from a peer to itself.
    links: Vec<Link>,
    links_each: usize,
    uplinks: Vec<Option<(Bandwidth, Pipe)>>,
    pub relay: Option<PeerId>,
    /// Whether there is neither a relay nor a limited uplink.
    is_direct: bool,
    pub header: u16,
    held: BTreeMap<Hop, Vec<Queued>>,
    too_small: BTreeSet<Hop>,
    /// By peer, if they take [turns](super::Turns): the packets on their last hop that it has not
    /// been given, in order of arrival.
    inbound: Vec<VecDeque<(Time, Vec<u8>)>>,
    /// The peers for which more of those have been sent.
    pub addressees: PeerSet,
}

impl Transport {
    pub fn new(network: &Network, roster: &Roster, seed: u64) -> Transport {
        let peers = roster.count();
        let keys: Vec<u64> = roster.names().iter().map(Stream::key).collect();
        let mut links = Vec::with_capacity(peers * (peers - 1));
        for (from, to) in (0..peers)
            .flat_map(|from| (0..peers).map(move |to| (from, to)))
            .filter(|(from, to)| from != to)
        {
            links.push(Link::between(&network.link, seed, [keys[from], keys[to]]));
        }
        let mut transport = Transport {
            now: Time::ZERO,
            wheel: Wheel::new(),
            traffic: Traffic { bytes: vec![Default::default(); peers], ..Traffic::default() },
            is_watched: false,
            roster: roster.clone(),
            links,
            links_each: peers - 1,
            uplinks: vec![None; peers],
            relay: network.relay,
            is_direct: network.relay.is_none(),
            header: network.header,
            held: BTreeMap::new(),
            too_small: BTreeSet::new(),
            inbound: Vec::new(),
            addressees: PeerSet::EMPTY,
        };
        for (links, changes) in &network.exceptions {
            hops(*links).for_each(|hop| transport.link(hop).change(changes));
        }
        for &(senders, rate) in &network.uplinks {
            senders.into_iter().for_each(|peer| transport.limit_uplink(peer, rate));
        }
        transport
    }

    /// From now on packets bring their own headers, and are kept for [`Transport::take_inbound`].
    pub fn carry_whole_packets(&mut self) {
        (self.header, self.is_direct) = (0, false);
        self.inbound.resize(self.roster.count(), VecDeque::new());
    }

    pub fn next_inbound(&self, peer: PeerId) -> Time {
        self.inbound[peer.index()].front().map_or(Time::NEVER, |(time, _)| *time)
    }

    /// The packets that reach `peer` before `limit`, of those that have been sent.
    pub fn take_inbound(
        &mut self,
        peer: PeerId,
        limit: Time,
    ) -> impl Iterator<Item = (Time, Vec<u8>)> {
        self.inbound.get_mut(peer.index()).into_iter().flat_map(move |inbound| {
            inbound.drain(..inbound.partition_point(|(time, _)| *time < limit))
        })
    }

    /// The least time in which a packet that has yet to be sent could reach `to`, up to `most`.
    pub fn least_delay_to(&self, to: PeerId, most: Time) -> Time {
        let senders = self.roster.all().without(to).into_iter();
        let senders =
            senders.filter(|&from| most > Time::ZERO && self.relay_between(from, to).is_none());
        let links = senders.map(|from| &self.links[self.index(Hop { from, to })]);
        links.fold(most, |least, link| least.min(link.least_delay(self.now)))
    }

    /// Passes on a packet that has reached the relay.
    pub fn forward(&mut self, item: &Queued, observer: &mut dyn Observer) {
        self.route(Hop { from: item.next_hop, to: item.to }, item.to, item.packet(), observer);
    }

    fn relay_between(&self, from: PeerId, to: PeerId) -> Option<PeerId> {
        self.relay.filter(|&relay| relay != from && relay != to)
    }

    /// Sends any packet, by way of whatever lies before its link: the relay, or a limited uplink.
    #[inline(never)]
    fn route(&mut self, hop: Hop, to: PeerId, packet: Packet<'_>, observer: &mut dyn Observer) {
        if hop.from == hop.to {
            return self.wheel.push(self.now).set_packet(to, to, packet);
        }
        let hop = Hop { to: self.relay_between(hop.from, hop.to).unwrap_or(hop.to), ..hop };
        let bytes = self.size_of(packet);
        self.traffic.count(hop.from, packet.lane, bytes);
        let departure = match &mut self.uplinks[hop.from.index()] {
            Some((rate, pipe)) => pipe.send(self.now, bytes, *rate, Pipe::QUEUE),
            None => Some(self.now),
        };
        let fate =
            departure.map_or(Fate::Overflowed, |departure| self.link(hop).send(departure, bytes));
        self.apply_fate(hop, to, packet, fate, observer);
    }

    #[inline(always)]
    fn schedule(&mut self, arrival: Time, next_hop: PeerId, to: PeerId, packet: Packet<'_>) {
        self.traffic.total_delay =
            self.traffic.total_delay.wrapping_add((arrival - self.now).as_micros() as u64);
        self.wheel.push(arrival).set_packet(next_hop, to, packet);
    }

    fn schedule_any(&mut self, arrival: Time, next_hop: PeerId, to: PeerId, packet: Packet<'_>) {
        self.schedule(arrival, next_hop, to, packet);
        if let Some(inbound) = self.inbound.get_mut(to.index()).filter(|_| next_hop == to) {
            let place = inbound.partition_point(|(time, _)| *time <= arrival);
            inbound.insert(place, (arrival, packet.bytes.to_vec()));
            self.addressees.insert(to);
        }
    }

    fn apply_fate(
        &mut self,
        hop: Hop,
        to: PeerId,
        packet: Packet<'_>,
        fate: Fate,
        observer: &mut dyn Observer,
    ) {
        let fate = if fate == Fate::Held
            && self.held.get(&hop).is_some_and(|held| held.len() >= MAX_HELD)
        {
            Fate::Overflowed
        } else {
            fate
        };
        if self.is_watched {
            let (lane, bytes) = (packet.lane, self.size_of(packet));
            observer.sent(
                Transit { sent: self.now, from: hop.from, to: hop.to, lane, bytes, fate },
                packet.bytes,
            );
        }
        match fate {
            Fate::Arrives(arrival) => return self.schedule_any(arrival, hop.to, to, packet),
            Fate::Duplicated(first, second) => {
                self.traffic.duplicated += 1;
                return [first, second]
                    .into_iter()
                    .for_each(|arrival| self.schedule_any(arrival, hop.to, to, packet));
            }
            Fate::Held => {
                self.traffic.held += 1;
                let mut item = Queued::default();
                item.set_packet(hop.to, to, packet);
                return self.held.entry(hop).or_default().push(item);
            }
            Fate::Overflowed => self.traffic.overflowed += 1,
            Fate::TooBig => self.report_too_big(hop, packet, observer),
            Fate::Lost | Fate::Cut => {}
        }
        self.traffic.lost += 1;
    }

    fn report_too_big(&mut self, hop: Hop, packet: Packet<'_>, observer: &mut dyn Observer) {
        self.traffic.too_big += 1;
        let (to, bytes, mtu) =
            (self.roster.name(hop.to).clone(), self.size_of(packet), self.link(hop).mtu());
        if let (true, Ok(what)) =
            (self.too_small.insert(hop), Value::of(&NetEvent::PacketTooBig { to, bytes, mtu }))
        {
            observer.event(Event { time: self.now, peer: Some(hop.from), tick: None, what });
        }
    }

    pub fn apply_fault(&mut self, links: LinkSet, fault: &LinkFault, observer: &mut dyn Observer) {
        if let LinkFault::Change(_, Some(rate)) = *fault {
            links.from.into_iter().for_each(|peer| self.limit_uplink(peer, rate));
        }
        let now = self.now;
        for hop in hops(links) {
            let link = self.link(hop);
            match *fault {
                LinkFault::Change(ref changes, _) => link.change(changes),
                LinkFault::Cut => link.faults_mut().cut = true,
                LinkFault::Heal => link.faults_mut().cut = false,
                LinkFault::Hold => link.faults_mut().held = true,
                LinkFault::Drop(0) => link.faults_mut().packets_to_drop = 0,
                LinkFault::Drop(packets) => {
                    let pending = &mut link.faults_mut().packets_to_drop;
                    *pending = packets.max(*pending);
                }
                LinkFault::Spike { extra, lasts } => link.faults_mut().spike(now, extra, lasts),
                LinkFault::Release => self.release(hop, observer),
            }
        }
    }

    fn release(&mut self, hop: Hop, observer: &mut dyn Observer) {
        self.link(hop).faults_mut().held = false;
        for item in self.held.remove(&hop).unwrap_or_default() {
            let (now, bytes) = (self.now, self.size_of(item.packet()));
            let fate = self.link(hop).send(now, bytes);
            self.traffic.held -= 1;
            self.apply_fate(hop, item.to, item.packet(), fate, observer);
        }
    }

    pub fn is_troubled(&self, links: LinkSet, slow: Time) -> bool {
        let mut uplinks =
            links.from.into_iter().filter_map(|peer| self.uplinks[peer.index()].as_ref());
        let mut hops = hops(links).filter(|hop| self.relay_between(hop.from, hop.to).is_none());
        uplinks.any(|(_, pipe)| pipe.backlog(self.now) * 2 > Pipe::QUEUE)
            || hops.any(|hop| self.links[self.index(hop)].is_troubled(self.now, slow))
    }

    pub fn is_cut(&self, from: PeerId, to: PeerId) -> bool {
        self.links[self.index(Hop { from, to })].is_cut()
    }

    pub fn faults(&self, links: LinkSet) -> impl Iterator<Item = &Faults> {
        hops(links).map(|hop| self.links[self.index(hop)].faults())
    }

    fn limit_uplink(&mut self, peer: PeerId, rate: Bandwidth) {
        self.uplinks[peer.index()].get_or_insert((rate, Pipe::default())).0 = rate;
        self.is_direct = false;
    }

    #[inline]
    fn size_of(&self, packet: Packet<'_>) -> u32 {
        (packet.bytes.len() + usize::from(self.header)).try_into().unwrap_or(u32::MAX)
    }

    #[inline]
    fn link(&mut self, hop: Hop) -> &mut Link {
        let index = self.index(hop);
        &mut self.links[index]
    }

    #[inline]
    fn index(&self, Hop { from, to }: Hop) -> usize {
        from.index() * self.links_each + to.index() - usize::from(to > from)
    }
}

impl Host for Transport {
    /// The commonest case is taken here, and the rest by `route`.
    fn send(&mut self, to: PeerId, packet: Packet<'_>, observer: &mut dyn Observer) {
        let hop = Hop { from: packet.from, to };
        let (index, bytes) = (self.index(hop), packet.bytes.len() + usize::from(self.header));
        let is_simple = self.is_direct && !self.is_watched && to != packet.from;
        let Some(link) =
            self.links.get_mut(index).filter(|link| is_simple && link.is_plain_for(bytes))
        else {
            return self.route(hop, to, packet, observer);
        };
        let delay = link.plain_delay();
        self.traffic.count(packet.from, packet.lane, bytes as u32);
        match delay {
            Some(delay) => self.schedule(self.now + delay, to, to, packet),
            None => self.traffic.lost += 1,
        }
    }

    fn max_payload(&self, from: PeerId, to: PeerId) -> usize {
        let mtu = |from, to| {
            if from == to { u16::MAX } else { self.links[self.index(Hop { from, to })].mtu() }
        };
        let relayed = |relay| mtu(from, relay).min(mtu(relay, to));
        self.relay_between(from, to)
            .map_or_else(|| mtu(from, to), relayed)
            .saturating_sub(self.header)
            .into()
    }

    fn wake_at(&mut self, time: Time, peer: PeerId, generation: u16) {
        self.wheel.push(time).set_timer(Kind::Wake, peer, generation);
    }
}
