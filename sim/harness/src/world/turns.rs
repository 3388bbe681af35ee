//! Running peers that are real processes, and so cost too much to call for every event.
//!
//! Such a peer is given a window of time in which nothing that is still unknown can reach it, with
//! the packets that arrive in it. What it does there is kept back, and reported to the world when
//! its time comes. At one instant the world's own events come first, and then the peers' reports in
//! the order of the peers. So a run is the same however long the windows are.

use waylay_core::kernel::{Clock, Context, Failure, Identity, Node, Observer, PeerId, Time};

use super::machine::MAX_IN_FLIGHT;
use super::{Halt, MAX_BACKLOG, World};

const INSTANT: Time = Time::from_micros(1);

/// How one run's nodes take turns. Their packets come only in a [`Window`], whole with their
/// headers, so the network adds none.
pub trait Turns<N> {
    /// The longest window. With zero, no peer runs ahead.
    fn lookahead(&self) -> Time;

    /// When `node` next has something to do, unless a packet comes.
    fn due(&self, node: &N) -> Due;

    /// Runs `node` through `window`, and keeps back what it does.
    fn run(&mut self, node: &mut N, window: Window<'_>);

    /// Carries out the first thing that `node` has kept back.
    fn report(&mut self, node: &mut N, cx: &mut Context<'_>) -> Result<(), Failure>;
}

/// Uptimes, or [`Time::NEVER`].
#[derive(Clone, Copy)]
pub struct Due {
    /// Of the first thing that it has kept back.
    pub report: Time,
    /// At which it must next be run.
    pub run: Time,
}

/// A stretch of one peer's uptime.
pub struct Window<'a> {
    /// Whose it is.
    pub identity: &'a Identity,
    /// Its start.
    pub from: Time,
    /// Its end, which is not in it.
    pub until: Time,
    /// The wall clock less the uptime.
    pub wall_offset: Time,
    /// Packets, in order, each with the uptime of its arrival. One may be at the very end.
    pub arrivals: &'a mut dyn Iterator<Item = (Time, Vec<u8>)>,
}

/// The first uptime that a peer has not had before the true `time`.
fn uptime_from(clock: &Clock, time: Time) -> Time {
    clock.uptime(time - INSTANT) + INSTANT
}

/// The turns of one run.
pub(crate) struct Scheduler<N> {
    turns: Box<dyn Turns<N>>,
    peers: Vec<Peer>,
}

#[derive(Clone, Default)]
struct Peer {
    /// The true time at which it is next due.
    due: Time,
    /// The end of its last window in true time, and the offset of its wall clock in it.
    ran_until: Time,
    wall_offset: Time,
}

impl<N: Node> Scheduler<N> {
    pub fn new(turns: Box<dyn Turns<N>>, world: &mut World<N>) -> Scheduler<N> {
        world.transport.carry_whole_packets();
        Scheduler { turns, peers: vec![Peer::default(); world.machines.len()] }
    }

    /// Stands in for [`World::run_until`]. `quiet_for` says how long it must be, whatever happens,
    /// before the script does something to a peer that it has not yet scheduled.
    pub fn run_until<O: Observer>(
        &mut self,
        world: &mut World<N>,
        limit: Time,
        observer: &mut O,
        quiet_for: impl Fn(&O, PeerId) -> Time,
    ) -> Result<(), Halt> {
        world.transport.is_watched = observer.watches_packets();
        world.transport.addressees = world.roster().all();
        while !observer.interrupts() {
            for peer in std::mem::take(&mut world.transport.addressees) {
                self.peers[peer.index()].due = self.due(world, peer).max(world.now());
            }
            let dues = self.peers.iter().zip((0..).map(PeerId)).map(|(it, peer)| (it.due, peer));
            let (due, peer) = dues.min().expect("a roster is never empty");
            let before = world.events_left;
            if let Some((time, item)) = world.transport.wheel.pop((due + INSTANT).min(limit)) {
                let item = item.clone();
                world.transport.now = time;
                if world.node(item.next_hop).is_none() {
                    world.transport.take_inbound(item.next_hop, time + INSTANT).for_each(drop);
                }
                world.arrive(item, observer)?;
            } else if due >= limit {
                world.transport.now = world.now().max(limit);
                break;
            } else {
                world.transport.now = due;
                world.transport.addressees.insert(peer);
                if self.dues(world, peer)[0] > due {
                    let ahead = quiet_for(observer, peer).min(limit - due);
                    self.run(world, peer, ahead);
                    continue;
                }
                world.call(peer, observer, |node, cx| self.turns.report(node, cx))?;
            }
            world.events_left = before.checked_sub(1).ok_or(Halt::OutOfEvents)?;
            if world.transport.wheel.capacity() > MAX_IN_FLIGHT {
                return Err(Halt::Flooded);
            }
        }
        Ok(())
    }

    /// The true times at which `peer` next reports, and next must run.
    fn dues(&self, world: &World<N>, peer: PeerId) -> [Time; 2] {
        let machine = &world.machines[peer.index()];
        let Some(node) = machine.node.as_ref().filter(|_| !machine.is_paused) else {
            return [Time::NEVER; 2];
        };
        let (clock, Due { report, run }) = (&machine.state.clock, self.turns.due(node));
        let [report, run] = [report, run]
            .map(|uptime| if uptime < Time::NEVER { clock.true_time_of(uptime) } else { uptime });
        let has_jumped = wall_offset(clock) != self.peers[peer.index()].wall_offset;
        [report, if has_jumped { Time::ZERO } else { run.min(world.transport.next_inbound(peer)) }]
    }

    /// When `peer` next does either. A slow machine waits for the end of its frame.
    fn due(&self, world: &World<N>, peer: PeerId) -> Time {
        let [report, run] = self.dues(world, peer);
        let (due, frame) = (report.min(run).max(world.now()), world.machines[peer.index()].frame);
        match frame.as_micros() {
            0 => due,
            micros => frame * ((due.as_micros() + micros - 1) / micros),
        }
    }

    /// Runs `peer` from now, and up to `ahead` further if its links allow.
    fn run(&mut self, world: &mut World<N>, peer: PeerId, ahead: Time) {
        let (now, machine) = (world.now(), &mut world.machines[peer.index()]);
        let ahead = if machine.is_running { ahead.min(self.turns.lookahead()) } else { Time::ZERO };
        let until = now + world.transport.least_delay_to(peer, ahead).max(INSTANT);
        let (clock, known) = (&machine.state.clock, &mut self.peers[peer.index()]);
        let first = world.transport.next_inbound(peer);
        assert!(first + INSTANT >= known.ran_until, "a peer has run past a packet's arrival");
        (known.ran_until, known.wall_offset) = (until, wall_offset(clock));

        let mut waited = 0;
        let mut arrivals = world.transport.take_inbound(peer, until).filter_map(|(time, bytes)| {
            waited += usize::from(time < now);
            (time >= now || waited <= MAX_BACKLOG)
                .then(|| (uptime_from(clock, time.max(now)), bytes))
        });
        let window = Window {
            identity: &machine.state.identity,
            from: uptime_from(clock, now),
            until: uptime_from(clock, until),
            wall_offset: known.wall_offset,
            arrivals: &mut arrivals,
        };
        self.turns.run(machine.node.as_mut().expect("only a running peer is due"), window);
    }
}

fn wall_offset(clock: &Clock) -> Time {
    clock.wall(Time::ZERO) - clock.uptime(Time::ZERO)
}
