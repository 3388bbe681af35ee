//! Nodes on a network, run on virtual time.

use std::collections::VecDeque;

use super::transport::Transport;
use super::{LinkFault, LinkSet, Network, PeerFault, Traffic};
use crate::kernel::{
    Address, Cargo, Clock, Context, Digest, Failure, Host, Identity, Lane, Moment, Node, Observer,
    Outbox, Packet, PeerId, PeerSet, Roster, Slot, Time,
};

/// The most packets and wake-ups in flight at once.
const MAX_IN_FLIGHT: usize = 4_000_000;

/// The most packets that wait for a paused peer, as in a socket's buffer. Later ones are dropped.
const MAX_BACKLOG: usize = 16_384;

/// Why a run ended before its time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// A node returned an error.
    #[error("{1}")]
    Failed(PeerId, Failure),
    /// The run used up its budget of deliveries and wake-ups.
    #[error("the run used up its budget of deliveries and wake-ups")]
    OutOfEvents,
    /// Packets were sent far faster than they arrived.
    #[error("more than {MAX_IN_FLIGHT} packets were in flight at once")]
    Flooded,
}

/// Every peer and every link of one run.
///
/// Scenarios run on this, and it can also be driven by hand: see the crate's front page.
pub struct World<N> {
    now: Time,
    machines: Vec<Machine<N>>,
    transport: Transport,
    outbox: Outbox,
    deliveries: Digest,
    events_left: u64,
}

struct Machine<N> {
    node: Option<N>,
    host: Host,
    has_run: bool,
    is_leaving: bool,
    /// Whether it is paused or slow, so that events wait in the backlog.
    is_stalled: bool,
    is_paused: bool,
    frame: Time,
    backlog: VecDeque<Slot>,
}

impl<N: Node> World<N> {
    /// A world at time zero in which no peer has started.
    pub fn new(roster: &Roster, network: &Network, seed: u64) -> World<N> {
        let transport = Transport::new(network, roster, seed);
        let machine = |me| Machine {
            node: None,
            host: Host {
                identity: Identity { me, life: 0, seed, roster: roster.clone() },
                clock: Clock::default(),
                wakes: VecDeque::new(),
                max_payloads: transport.max_payloads(me),
            },
            has_run: false,
            is_leaving: false,
            is_stalled: false,
            is_paused: false,
            frame: Time::ZERO,
            backlog: VecDeque::new(),
        };
        World {
            now: Time::ZERO,
            machines: roster.all().into_iter().map(machine).collect(),
            transport,
            outbox: Outbox::default(),
            deliveries: Digest::default(),
            events_left: u64::MAX,
        }
    }

    /// Halts the run after this many more deliveries and wake-ups.
    pub fn set_event_budget(&mut self, events: u64) {
        self.events_left = events;
    }

    /// Starts `peer` with the node that `make` returns. If it is running, it crashes first.
    pub fn start(
        &mut self,
        peer: PeerId,
        make: impl FnOnce(&Identity) -> N,
        observer: &mut impl Observer,
    ) -> Result<(), Halt> {
        self.stop(peer);
        let machine = &mut self.machines[peer.index()];
        let life = &mut machine.host.identity.life;
        *life = life.wrapping_add(std::mem::replace(&mut machine.has_run, true).into());
        machine.host.clock.restart(self.now);
        machine.node = Some(make(&machine.host.identity));
        self.call(peer, observer, N::start)
    }

    /// Runs every event before `limit`, and stops there. It stops sooner if the observer
    /// [interrupts](Observer::interrupts).
    pub fn run_until<O: Observer>(&mut self, limit: Time, observer: &mut O) -> Result<(), Halt> {
        while !observer.interrupts() {
            let Some((time, slot)) = self.transport.wheel.pop(limit) else {
                self.now = self.now.max(limit);
                break;
            };
            self.now = time;
            self.events_left = self.events_left.checked_sub(1).ok_or(Halt::OutOfEvents)?;
            let address = self.transport.pool.address(slot);
            let peer = self.transport.next_stop(address);
            if self.machines[peer.index()].is_stalled {
                self.defer(peer, slot, observer)?;
            } else {
                self.handle(peer, slot, observer)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn handle<O: Observer>(
        &mut self,
        peer: PeerId,
        slot: Slot,
        observer: &mut O,
    ) -> Result<(), Halt> {
        let Transport { pool, wheel, traffic, .. } = &mut self.transport;
        let Address { cargo, from, lane, .. } = pool.address(slot);
        let Machine { node, host, .. } = &mut self.machines[peer.index()];
        match (cargo, node) {
            (Cargo::Packet, Some(node)) => {
                let payload = pool.bytes(slot);
                let route = u64::from_le_bytes([from.0, peer.0, lane.index() as u8, 0, 0, 0, 0, 0]);
                let head = [self.now.as_micros() as u64, route | (payload.len() as u64) << 32];
                // The node reads the digest's copy, which frees the slot for its reply.
                let packet = Packet { from, lane, bytes: self.deliveries.add(head, payload) };
                pool.release(slot);
                traffic.delivered += 1;
                if observer.watches_packets() {
                    observer.delivered(Moment { time: self.now, peer }, packet);
                }
                let outbox = &mut self.outbox;
                let result = node.receive(
                    packet,
                    &mut Context { true_time: self.now, host, pool, wheel, outbox, observer },
                );
                return self.dispatch(peer, result, observer);
            }
            (Cargo::Relayed, Some(_)) => self.transport.forward(self.now, peer, slot, observer),
            (Cargo::Wake(life), Some(_)) if life == host.identity.life => {
                pool.release(slot);
                host.wakes.pop_front();
                return self.call(peer, observer, N::wake);
            }
            _ => pool.release(slot),
        }
        Ok(())
    }

    /// Calls into the node of `peer`, if it is running, as when its player acts.
    pub fn call<O: Observer>(
        &mut self,
        peer: PeerId,
        observer: &mut O,
        action: impl FnOnce(&mut N, &mut Context<'_>) -> Result<(), Failure>,
    ) -> Result<(), Halt> {
        let Transport { pool, wheel, .. } = &mut self.transport;
        let Machine { node: Some(node), host, .. } = &mut self.machines[peer.index()] else {
            return Ok(());
        };
        let outbox = &mut self.outbox;
        let result =
            action(node, &mut Context { true_time: self.now, host, pool, wheel, outbox, observer });
        self.dispatch(peer, result, observer)
    }

    /// Carries out what a node did in one call.
    #[inline]
    fn dispatch<O: Observer>(
        &mut self,
        peer: PeerId,
        result: Result<(), Failure>,
        observer: &mut O,
    ) -> Result<(), Halt> {
        result.map_err(|failure| Halt::Failed(peer, failure))?;
        if self.outbox.packets.is_empty() && self.outbox.ending.is_none() {
            Ok(())
        } else {
            self.empty_outbox(peer, observer)
        }
    }

    fn empty_outbox<O: Observer>(&mut self, peer: PeerId, observer: &mut O) -> Result<(), Halt> {
        for slot in self.outbox.packets.drain(..) {
            let stray = |to: PeerId| {
                Failure::new(format_args!("sent a packet to peer {}, which does not exist", to.0))
            };
            self.transport
                .send(self.now, slot, observer)
                .map_err(|to| Halt::Failed(peer, stray(to)))?;
        }
        if let Some(ending) = self.outbox.ending.take() {
            ending.map_err(|failure| Halt::Failed(peer, failure))?;
            self.stop(peer);
        }
        if self.transport.pool.size() > MAX_IN_FLIGHT { Err(Halt::Flooded) } else { Ok(()) }
    }

    /// Keeps an event for a peer that is paused, or in the middle of a slow frame.
    #[cold]
    fn defer<O: Observer>(
        &mut self,
        peer: PeerId,
        slot: Slot,
        observer: &mut O,
    ) -> Result<(), Halt> {
        let Transport { pool, wheel, .. } = &mut self.transport;
        let machine = &mut self.machines[peer.index()];
        match pool.address(slot).cargo {
            Cargo::Frame => {
                pool.release(slot);
                return self.catch_up(peer, observer);
            }
            Cargo::Packet | Cargo::Relayed if machine.backlog.len() >= MAX_BACKLOG => {
                pool.release(slot)
            }
            _ => machine.backlog.push_back(slot),
        }
        if machine.backlog.len() == 1 && !machine.is_paused {
            let frame_end = machine.frame * (self.now.as_micros() / machine.frame.as_micros() + 1);
            let address =
                Address { cargo: Cargo::Frame, from: peer, to: peer, lane: Lane::default() };
            wheel.push(frame_end, pool.put(address, &[]));
        }
        Ok(())
    }

    fn catch_up<O: Observer>(&mut self, peer: PeerId, observer: &mut O) -> Result<(), Halt> {
        while !self.is_paused(peer)
            && let Some(slot) = self.machines[peer.index()].backlog.pop_front()
        {
            self.handle(peer, slot, observer)?;
        }
        Ok(())
    }

    fn stop(&mut self, peer: PeerId) {
        let machine = &mut self.machines[peer.index()];
        machine.node = None;
        machine.host.wakes.clear();
        machine.backlog.drain(..).for_each(|slot| self.transport.pool.release(slot));
        (machine.is_paused, machine.is_leaving) = (false, false);
        machine.is_stalled = machine.frame > Time::ZERO;
    }

    /// Does something to some links.
    pub fn fault_links(&mut self, links: LinkSet, fault: &LinkFault, observer: &mut impl Observer) {
        self.transport.inflict(self.now, links, fault, observer);
        if let LinkFault::Change(..) = fault {
            for Machine { host, .. } in &mut self.machines {
                host.max_payloads = self.transport.max_payloads(host.identity.me);
            }
        }
    }

    /// Does something to a peer's machine. A paused peer that is asked to leave resumes first.
    pub fn fault_peer(
        &mut self,
        peer: PeerId,
        fault: PeerFault,
        observer: &mut impl Observer,
    ) -> Result<(), Halt> {
        let machine = &mut self.machines[peer.index()];
        let clock = &mut machine.host.clock;
        match fault {
            PeerFault::Crash => self.stop(peer),
            PeerFault::Pause => machine.is_paused = machine.node.is_some(),
            PeerFault::Resume => machine.is_paused = false,
            PeerFault::Leave => {
                (machine.is_paused, machine.is_leaving) = (false, machine.node.is_some())
            }
            PeerFault::Slow(frame) => machine.frame = frame,
            PeerFault::Offset(offset) => clock.jump(self.now + offset - clock.wall(self.now)),
            PeerFault::Jump(by) => clock.jump(by),
            PeerFault::Drift(parts_per_million) => clock.set_drift(self.now, parts_per_million),
        }
        let machine = &mut self.machines[peer.index()];
        machine.is_stalled = machine.is_paused || machine.frame > Time::ZERO;
        self.catch_up(peer, observer)?;
        if fault == PeerFault::Leave { self.call(peer, observer, N::leave) } else { Ok(()) }
    }
}

impl<N> World<N> {
    /// True time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The peers' names.
    pub fn roster(&self) -> &Roster {
        &self.machines[0].host.identity.roster
    }

    /// The node of `peer`, if it is running.
    pub fn node(&self, peer: PeerId) -> Option<&N> {
        self.machines[peer.index()].node.as_ref()
    }

    /// The peers that are running, paused ones included.
    pub fn live(&self) -> PeerSet {
        self.roster().all().filter(|peer| self.node(peer).is_some())
    }

    /// How often `peer` was started before its latest start.
    pub fn life(&self, peer: PeerId) -> u16 {
        self.machines[peer.index()].host.identity.life
    }

    /// Whether `peer` has been asked to leave, and is still saying goodbye.
    pub fn is_leaving(&self, peer: PeerId) -> bool {
        self.machines[peer.index()].is_leaving
    }

    /// Whether `peer` is paused.
    pub fn is_paused(&self, peer: PeerId) -> bool {
        self.machines[peer.index()].is_paused
    }

    /// What the wall clock of `peer` reads.
    pub fn clock_of(&self, peer: PeerId) -> Time {
        self.machines[peer.index()].host.clock.wall(self.now)
    }

    /// Whether a protocol could be excused for making no progress. It could if a live peer is
    /// paused, or has frames longer than `slow`; or if a link between live peers is faulted, in an
    /// outage or a burst of loss, has a half-full queue, loses half of its packets, or takes
    /// longer than `slow`.
    pub fn is_troubled(&self, slow: Time) -> bool {
        let live = self.live();
        let mut machines = self.machines.iter().filter(|machine| machine.node.is_some());
        machines.any(|machine| machine.is_paused || machine.frame > slow)
            || self.transport.is_troubled(self.now, LinkSet::one_way(live, live), slow)
    }

    /// What the network has carried so far.
    pub fn traffic(&self) -> &Traffic {
        &self.transport.traffic
    }

    /// The hash of every delivery so far: its time, route, lane and bytes.
    pub fn digest(&self) -> u64 {
        self.deliveries.value()
    }
}
