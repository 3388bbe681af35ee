//! One peer's machine: its node, its clocks, and whether it is running.

use std::collections::VecDeque;

use waylay_core::kernel::{
    Context, Failure, Identity, Moment, Node, NodeState, Observer, Packet, PeerId, Reported, Time,
};

use super::queued::Queued;
use super::transport::Transport;
use crate::net::PeerFault;

/// The most packets and wake-ups in flight at once.
pub(super) const MAX_IN_FLIGHT: usize = 4_000_000;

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

pub(super) struct Machine<N> {
    pub node: Option<N>,
    pub state: NodeState,
    /// Whether it has a node that is neither paused nor slow, and so takes events as they come.
    pub is_running: bool,
    pub is_paused: bool,
    pub is_leaving: bool,
    /// Whether its node has been called and has not returned, as after a panic.
    pub is_in_call: bool,
    /// The length of a slow machine's frames, or zero.
    pub frame: Time,
    pub backlog: VecDeque<Queued>,
    /// The bytes that have reached it from others, headers included, over all its lives.
    pub received: u64,
    has_booted: bool,
}

impl<N: Node> Machine<N> {
    pub fn new(identity: Identity) -> Machine<N> {
        Machine {
            node: None,
            state: NodeState::new(identity),
            is_running: false,
            is_paused: false,
            is_leaving: false,
            is_in_call: false,
            frame: Time::ZERO,
            backlog: VecDeque::new(),
            received: 0,
            has_booted: false,
        }
    }

    /// Begins a new life, with the node that `make` returns.
    pub fn boot(
        &mut self,
        now: Time,
        make: impl FnOnce(&Identity) -> N,
        observer: &mut dyn Observer,
    ) {
        self.stop(now, observer);
        let life = &mut self.state.identity.life;
        *life = life.wrapping_add(std::mem::replace(&mut self.has_booted, true).into());
        self.state.clock.restart(now);
        self.node = Some(make(&self.state.identity));
        self.is_running = self.frame == Time::ZERO;
    }

    fn stop(&mut self, now: Time, observer: &mut dyn Observer) {
        if self.node.take().is_some() {
            let at = Moment { time: now, peer: self.state.identity.me };
            observer.report(at, self.state.clock.uptime(now), Reported::Stopped);
        }
        self.state.cancel_wakes();
        self.state.suspect_wakes = Default::default();
        (self.state.last_command_queued, self.state.last_command_settled) = Default::default();
        self.backlog.clear();
        (self.is_running, self.is_paused, self.is_leaving) = (false, false, false);
    }

    pub fn apply_fault(&mut self, now: Time, fault: PeerFault, observer: &mut dyn Observer) {
        let (clock, is_live) = (&mut self.state.clock, self.node.is_some());
        match fault {
            PeerFault::Crash => self.stop(now, observer),
            PeerFault::Pause => self.is_paused = is_live,
            PeerFault::Resume => self.is_paused = false,
            PeerFault::Leave => (self.is_paused, self.is_leaving) = (false, is_live),
            PeerFault::Slow(frame) => self.frame = frame,
            PeerFault::Offset(offset) => clock.jump(now + offset - clock.wall(now)),
            PeerFault::Jump(by) => clock.jump(by),
            PeerFault::Drift(parts_per_million) => clock.set_drift(now, parts_per_million),
        }
        self.is_running = self.node.is_some() && !self.is_paused && self.frame == Time::ZERO;
    }

    #[inline(always)]
    pub fn receive<O: Observer>(
        &mut self,
        packet: Packet<'_>,
        transport: &mut Transport,
        observer: &mut O,
    ) -> Result<(), Halt> {
        transport.traffic.delivered += 1;
        self.count_received(packet, transport);
        if observer.watches_packets() {
            observer
                .delivered(Moment { time: transport.now, peer: self.state.identity.me }, packet);
        }
        self.call(transport, observer, |node, cx| node.receive(packet, cx))
    }

    #[inline(always)]
    pub fn count_received(&mut self, packet: Packet<'_>, transport: &Transport) {
        if packet.from != self.state.identity.me {
            self.received += packet.bytes.len() as u64 + u64::from(transport.header);
        }
    }

    /// Wakes the node, unless this wake-up has been cancelled.
    #[inline(always)]
    pub fn wake<O: Observer>(
        &mut self,
        generation: u16,
        transport: &mut Transport,
        observer: &mut O,
    ) -> Result<(), Halt> {
        if !self.state.take_wake(generation) {
            return Ok(());
        }
        self.call(transport, observer, N::wake)
    }

    #[inline(always)]
    pub fn call<O: Observer>(
        &mut self,
        transport: &mut Transport,
        observer: &mut O,
        action: impl FnOnce(&mut N, &mut Context<'_>) -> Result<(), Failure>,
    ) -> Result<(), Halt> {
        let Some(node) = &mut self.node else { return Ok(()) };
        self.is_in_call = true;
        let result =
            action(node, &mut Context::new(transport.now, &mut self.state, transport, observer));
        self.is_in_call = false;
        if result.is_err() || self.state.ending.is_some() {
            self.end(result, transport.now, observer)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn end(
        &mut self,
        result: Result<(), Failure>,
        now: Time,
        observer: &mut dyn Observer,
    ) -> Result<(), Halt> {
        let result = result.and(self.state.ending.take().unwrap_or(Ok(())));
        result
            .map(|()| self.stop(now, observer))
            .map_err(|failure| Halt::Failed(self.state.identity.me, failure))
    }
}
