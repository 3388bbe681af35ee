//! Running one node by itself, and recording that. A real match and its replay are both this.

mod observed;

use waylay_core::kernel::{
    Context, Failure, Host, Identity, Lane, Moment, Node, NodeState, Observer, Packet, PeerId, Time,
};
use xxhash_rust::xxh3::xxh3_64;

pub use self::observed::Observed;
use self::observed::Recorder;
use crate::{Input, Pump, Record, Sent, Sink, Start};

/// The most wake-ups in one pump. A node that asks for more has them in the next.
const MAX_WAKES: usize = 1000;

/// Has a node's player do the action of a script's `Act`, which is given as RON.
pub type Act<N> = fn(&mut N, &str, &mut Context<'_>) -> Result<(), Failure>;

/// One node, with the host that it stands on. It reads no clock, so the same pumps give the same
/// records.
pub struct Driver<N> {
    node: N,
    act: Act<N>,
    state: NodeState,
    outbox: Outbox,
    observed: Observed,
    has_started: bool,
}

/// A packet for the caller to send.
pub struct Outgoing {
    /// Whom it is for.
    pub to: PeerId,
    /// What kind of traffic it is.
    pub lane: Lane,
    /// The payload.
    pub bytes: Vec<u8>,
}

struct Outbox {
    packets: Vec<Outgoing>,
    max_payload: usize,
    generation: u16,
}

impl Host for Outbox {
    fn send(&mut self, to: PeerId, packet: Packet<'_>, observer: &mut dyn Observer) {
        match packet.bytes.len() <= self.max_payload {
            true => {
                self.packets.push(Outgoing { to, lane: packet.lane, bytes: packet.bytes.into() })
            }
            false => observer.count("link.too_big", 1.0),
        }
    }

    fn max_payload(&self, _: PeerId, _: PeerId) -> usize {
        self.max_payload
    }

    fn wake_at(&mut self, _: Time, _: PeerId, generation: u16) {
        self.generation = generation;
    }
}

impl<N: Node> Driver<N> {
    /// A node that its first pump will start, and whose uptime counts from `now`.
    pub fn new(node: N, act: Act<N>, identity: Identity, start: &Start, now: Time) -> Driver<N> {
        let mut state = NodeState::new(identity);
        state.clock.restart(now);
        let outbox =
            Outbox { packets: Vec::new(), max_payload: start.max_payload.into(), generation: 0 };
        Driver { node, act, state, outbox, observed: Observed::new(start), has_started: false }
    }

    /// The node.
    pub fn node(&self) -> &N {
        &self.node
    }

    /// Who it is.
    pub fn identity(&self) -> &Identity {
        &self.state.identity
    }

    /// What it has reported.
    pub fn observed(&self) -> &Observed {
        &self.observed
    }

    /// Whether it has exited or failed, so that a pump does nothing.
    pub fn has_stopped(&self) -> bool {
        self.state.ending.is_some()
    }

    /// When it next needs a pump, though nothing arrives.
    pub fn next_wake(&self) -> Time {
        let asked = self.state.next_wake().filter(|_| !self.has_stopped());
        let asked = asked.map_or(Time::NEVER, |uptime| self.state.clock.true_time_of(uptime));
        if self.has_started { asked } else { Time::ZERO }
    }

    /// The last time, up to `limit`, at which it has asked to be woken.
    pub fn last_wake_by(&self, limit: Time) -> Option<Time> {
        let clock = &self.state.clock;
        self.state.last_wake_by(clock.uptime(limit)).map(|uptime| clock.true_time_of(uptime))
    }

    /// Takes the packets that it has sent.
    pub fn take_outgoing(&mut self) -> std::vec::Drain<'_, Outgoing> {
        self.outbox.packets.drain(..)
    }

    /// Gives the node its inputs and its packets, wakes it, and tells `sink` what came of that.
    /// `witness` is told of the facts that it states.
    pub fn pump(
        &mut self,
        now: Time,
        pump: &Pump,
        sink: &mut dyn Sink,
        witness: &mut dyn Observer,
    ) -> Result<(), Failure> {
        self.observed.begin_pump();
        if self.has_stopped() {
            return Ok(());
        }
        let (at, earlier) =
            (Moment { time: now, peer: self.state.identity.me }, self.outbox.packets.len());
        let result = self.call_node(now, pump, sink, witness);
        let sent = if sink.wants_everything() { &self.outbox.packets[earlier..] } else { &[] };
        for Outgoing { to, lane, bytes } in sent {
            let hash = (xxh3_64(bytes) as u32).to_le_bytes();
            sink.record(&Record::Sent(
                at,
                Sent { to: *to, lane: *lane, bytes: bytes.len() as u32, hash },
            ));
        }
        let result = result.and_then(|()| self.state.ending.clone().unwrap_or(Ok(())));
        result.inspect_err(|failure| {
            self.state.ending = Some(Err(failure.clone()));
            self.observed.violate("node.failed", now, failure);
        })
    }

    fn call_node(
        &mut self,
        now: Time,
        pump: &Pump,
        sink: &mut dyn Sink,
        witness: &mut dyn Observer,
    ) -> Result<(), Failure> {
        let Driver { node, act, state, outbox, observed, has_started } = self;
        let recorder = &mut Recorder { observed, sink, witness };
        let mut call = |state: &mut NodeState, recorder: &mut Recorder<'_>, job: Job<'_, N>| {
            match state.ending {
                None => job(node, &mut Context::new(now, state, outbox, recorder)),
                Some(_) => Ok(()),
            }
            .map(|()| outbox.generation)
        };
        // Input may set a node up, and so comes even before its start.
        for input in &pump.inputs {
            if let Input::Bytes(lane, bytes) = input {
                call(state, recorder, &|node, cx| node.input(*lane, bytes, cx))?;
            }
        }
        let is_first = !std::mem::replace(has_started, true);
        if is_first {
            call(state, recorder, &|node, cx| node.start(cx))?;
        }
        for (place, arrival) in pump.arrivals.iter().enumerate() {
            if arrival.from.index() >= state.identity.roster.count() {
                return Err(Failure::new("a packet came from a peer that does not exist"));
            }
            state.has_more_packets = place + 1 < pump.arrivals.len();
            call(state, recorder, &|node, cx| node.receive(arrival.packet(), cx))?;
        }
        for input in &pump.inputs {
            match input {
                Input::Bytes(..) => continue,
                Input::Action(action) => call(state, recorder, &|node, cx| act(node, action, cx))?,
                Input::Leave => {
                    recorder.observed.stop_at_this_tick();
                    call(state, recorder, &|node, cx| node.leave(cx))?
                }
            };
        }
        let has_bytes = pump.inputs.iter().any(|input| matches!(input, Input::Bytes(..)));
        let mut generation = call(state, recorder, &|node, cx| {
            if has_bytes && !is_first { node.wake(cx) } else { Ok(()) }
        })?;
        for _ in 0..MAX_WAKES {
            let is_due = state.next_wake().is_some_and(|wake| wake <= state.clock.uptime(now));
            if !is_due || !state.take_wake(generation) {
                break;
            }
            generation = call(state, recorder, &|node, cx| node.wake(cx))?;
        }
        Ok(())
    }
}

type Job<'a, N> = &'a dyn Fn(&mut N, &mut Context<'_>) -> Result<(), Failure>;
