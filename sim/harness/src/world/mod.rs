//! The simulator: the [`World`] runs nodes on virtual time, and carries their packets over links.

mod digest;
mod machine;
mod metrics;
mod queued;
mod traffic;
mod transport;
mod turns;
mod wheel;

pub use digest::Digest;
pub use machine::Halt;
pub use metrics::TrafficMetrics;
pub use traffic::Traffic;
pub use transport::NetEvent;
pub(crate) use turns::Scheduler;
pub use turns::{Due, Turns, Window};

use waylay_core::checks::{Conditions, Nodes};
use waylay_core::kernel::{
    Context, Failure, Identity, Lane, Node, NodeState, Observer, PeerId, PeerSet, Roster, Time,
};

use self::machine::{MAX_IN_FLIGHT, Machine};
use self::queued::{Kind, Queued};
use self::transport::Transport;
use crate::net::{Faults, LinkFault, LinkSet, Network, PeerFault};

/// How many events are run between two looks at the limits.
const BATCH: u64 = 1024;

/// The most packets that wait for a paused peer, as in a socket's buffer. Later ones are dropped.
const MAX_BACKLOG: usize = 16_384;

/// Every peer and every link of one run.
///
/// Scenarios run on this, and it can also be driven by hand: the crate's front page has an example.
pub struct World<N> {
    machines: Vec<Machine<N>>,
    transport: Transport,
    deliveries: Digest,
    events_left: u64,
}

impl<N: Node> World<N> {
    /// A world at time zero in which no peer has started.
    pub fn new(roster: &Roster, network: &Network, seed: u64) -> World<N> {
        let machine = |me| Machine::new(Identity { me, life: 0, seed, roster: roster.clone() });
        let mut machines = Vec::with_capacity(roster.count());
        machines.extend(roster.all().into_iter().map(machine));
        World {
            machines,
            transport: Transport::new(network, roster, seed),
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
        self.transport.take_inbound(peer, self.now()).for_each(drop);
        self.machines[peer.index()].boot(self.transport.now, make, observer);
        self.call(peer, observer, N::start)
    }

    /// Runs every event before `limit`, and stops there. It stops sooner if the observer
    /// [interrupts](Observer::interrupts).
    pub fn run_until<O: Observer>(&mut self, limit: Time, observer: &mut O) -> Result<(), Halt> {
        self.transport.is_watched = observer.watches_packets();
        loop {
            let batch = self.events_left.min(BATCH);
            let unused = self.run_batch(batch, limit, observer)?;
            self.events_left -= batch - unused;
            if self.transport.wheel.capacity() > MAX_IN_FLIGHT {
                return Err(Halt::Flooded);
            } else if unused > 0 {
                return Ok(());
            } else if batch == 0 {
                return Err(Halt::OutOfEvents);
            }
        }
    }

    /// Runs up to `count` events, and returns how many fewer it ran.
    #[inline(never)]
    fn run_batch<O: Observer>(
        &mut self,
        mut count: u64,
        limit: Time,
        observer: &mut O,
    ) -> Result<u64, Halt> {
        while count > 0 && !observer.interrupts() {
            let Some((time, item)) = self.transport.wheel.pop(limit) else {
                self.transport.now = self.transport.now.max(limit);
                break;
            };
            self.transport.now = time;
            count -= 1;
            let machine = &mut self.machines[item.next_hop.index()];
            match item.kind {
                Kind::Packet if machine.is_running => {
                    let packet = item.record(time, &mut self.deliveries);
                    machine.receive(packet, &mut self.transport, observer)?;
                }
                Kind::Wake if machine.is_running => {
                    let generation = item.generation;
                    machine.wake(generation, &mut self.transport, observer)?;
                }
                _ => {
                    let item = item.clone();
                    self.arrive(item, observer)?;
                }
            }
        }
        Ok(count)
    }

    /// Takes any item to any machine, which keeps it if it is paused or in a slow frame.
    #[inline(never)]
    fn arrive<O: Observer>(&mut self, item: Queued, observer: &mut O) -> Result<(), Halt> {
        let (peer, now) = (item.next_hop, self.now());
        let machine = &mut self.machines[peer.index()];
        match item.kind {
            Kind::Frame => return self.catch_up(peer, observer),
            _ if machine.is_running => return self.handle(&item, observer),
            Kind::Packet | Kind::Relayed if machine.backlog.len() >= MAX_BACKLOG => {}
            _ if machine.node.is_some() => machine.backlog.push_back(item),
            _ => {}
        }
        if machine.backlog.len() == 1 && !machine.is_paused {
            let frame_end = machine.frame * (now.as_micros() / machine.frame.as_micros() + 1);
            self.transport.wheel.push(frame_end).set_timer(Kind::Frame, peer, 0);
        }
        Ok(())
    }

    fn catch_up<O: Observer>(&mut self, peer: PeerId, observer: &mut O) -> Result<(), Halt> {
        while !self.is_paused(peer)
            && let Some(item) = self.machines[peer.index()].backlog.pop_front()
        {
            self.handle(&item, observer)?;
        }
        Ok(())
    }

    fn handle<O: Observer>(&mut self, item: &Queued, observer: &mut O) -> Result<(), Halt> {
        let (machine, transport) = (&mut self.machines[item.next_hop.index()], &mut self.transport);
        match item.kind {
            Kind::Packet => machine.receive(
                item.record(transport.now, &mut self.deliveries),
                transport,
                observer,
            ),
            Kind::Wake => machine.wake(item.generation, transport, observer),
            Kind::Relayed | Kind::Frame => {
                machine.count_received(item.packet(), transport);
                transport.forward(item, observer);
                Ok(())
            }
        }
    }

    /// Calls into the node of `peer`, if it is running, as when its player acts.
    pub fn call<O: Observer>(
        &mut self,
        peer: PeerId,
        observer: &mut O,
        action: impl FnOnce(&mut N, &mut Context<'_>) -> Result<(), Failure>,
    ) -> Result<(), Halt> {
        self.transport.is_watched = observer.watches_packets();
        self.machines[peer.index()].call(&mut self.transport, observer, action)
    }

    /// Does something to some links.
    pub fn fault_links(&mut self, links: LinkSet, fault: &LinkFault, observer: &mut impl Observer) {
        self.transport.is_watched = observer.watches_packets();
        self.transport.apply_fault(links, fault, observer);
    }

    /// Does something to a peer's machine. A paused peer that is asked to leave resumes first.
    pub fn fault_peer(
        &mut self,
        peer: PeerId,
        fault: PeerFault,
        observer: &mut impl Observer,
    ) -> Result<(), Halt> {
        self.machines[peer.index()].apply_fault(self.transport.now, fault, observer);
        self.catch_up(peer, observer)?;
        match fault {
            PeerFault::Leave => self.call(peer, observer, N::leave),
            PeerFault::Drift(_) => self.call(peer, observer, |_, cx| {
                cx.reschedule_wakes();
                Ok(())
            }),
            _ => Ok(()),
        }
    }
}

impl<N> World<N> {
    /// True time.
    pub fn now(&self) -> Time {
        self.transport.now
    }

    /// The peers' names.
    pub fn roster(&self) -> &Roster {
        &self.machines[0].state.identity.roster
    }

    /// The node of `peer`, if it is running.
    pub fn node(&self, peer: PeerId) -> Option<&N> {
        self.machines[peer.index()].node.as_ref()
    }

    /// The peers that are running, paused ones included.
    pub fn live(&self) -> PeerSet {
        self.roster().all().filter(|peer| self.node(peer).is_some())
    }

    /// Whether `peer` has been asked to leave, and is still saying goodbye.
    pub fn is_leaving(&self, peer: PeerId) -> bool {
        self.machines[peer.index()].is_leaving
    }

    /// The peer whose node panicked, if one has.
    pub(crate) fn peer_in_call(&self) -> Option<PeerId> {
        self.machines.iter().find(|machine| machine.is_in_call).map(|it| it.state.identity.me)
    }

    pub(crate) fn state(&self, peer: PeerId) -> &NodeState {
        &self.machines[peer.index()].state
    }

    /// What the script is doing to each of `links`.
    pub(crate) fn link_faults(&self, links: LinkSet) -> impl Iterator<Item = &Faults> {
        self.transport.faults(links)
    }

    /// Whether `peer` is paused.
    pub fn is_paused(&self, peer: PeerId) -> bool {
        self.machines[peer.index()].is_paused
    }

    /// What the network has carried so far.
    pub fn traffic(&self) -> &Traffic {
        &self.transport.traffic
    }

    /// The bytes that have reached `peer` from the others, with what it has passed on as a relay.
    pub(crate) fn bytes_to(&self, peer: PeerId) -> u64 {
        self.machines[peer.index()].received
    }

    /// The hash of every delivery so far: its time, route, lane and bytes.
    pub fn digest(&self) -> u64 {
        self.deliveries.value()
    }
}

impl<N> Nodes<N> for World<N> {
    fn node(&self, peer: PeerId) -> Option<&N> {
        World::node(self, peer)
    }
}

impl<N> Conditions for World<N> {
    fn now(&self) -> Time {
        World::now(self)
    }

    fn roster(&self) -> &Roster {
        World::roster(self)
    }

    fn live(&self) -> PeerSet {
        World::live(self)
    }

    fn life(&self, peer: PeerId) -> u16 {
        self.state(peer).identity.life
    }

    fn is_leaving(&self, peer: PeerId) -> bool {
        World::is_leaving(self, peer)
    }

    fn is_paused(&self, peer: PeerId) -> bool {
        World::is_paused(self, peer)
    }

    fn bytes_from(&self, peer: PeerId) -> [u64; Lane::COUNT] {
        self.traffic().bytes_from(peer)
    }

    fn is_cut(&self, a: PeerId, b: PeerId) -> bool {
        a != b && (self.transport.is_cut(a, b) || self.transport.is_cut(b, a))
    }

    fn are_parted(&self, a: PeerId, b: PeerId, slow: Time) -> bool {
        let needed: PeerSet = [a, b].into_iter().chain(self.transport.relay).collect();
        !(needed - self.live()).is_empty() || self.is_troubled_among(needed, slow)
    }

    fn is_troubled_among(&self, peers: PeerSet, slow: Time) -> bool {
        let mut machines = peers.into_iter().map(|peer| &self.machines[peer.index()]);
        machines.any(|machine| machine.is_paused || machine.frame > slow)
            || self.transport.is_troubled(LinkSet::one_way(peers, peers), slow)
    }
}
