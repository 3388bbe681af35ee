//! One peer of a real match: its node, its links and its log, moved on once a frame.

mod game;
mod outcome;

use std::time::{Duration, Instant};

use serde::Serialize;
use waylay_core::kernel::{Identity, Lane, Moment, Node, PeerId, PeerSet, Roster, Time, wire};
use waylay_log::{Arrival, Driver, Input, Observed, Outgoing, Probe, Pump, Record, Sink, Start};
use waylay_netcode::lockstep::{self, LocalInput};

pub use self::game::GameSession;
use crate::endpoint::{Body, Endpoint, MAX_DATAGRAM};
use crate::lobby::{Lobby, Place};
use crate::log_file::LogFile;
use crate::{Blueprint, Dropped, Error, Event, LinkStats, Transport, Udp};

/// The most datagrams that one `advance` reads, so that a flood cannot hold up a frame for long.
const MAX_DATAGRAMS: usize = 4096;

/// A wake-up may come this much early, or by a quarter of a frame, and not most of a frame late.
const MOST_EARLY: Time = Time::from_millis(4);

/// The longest that a peer which is done stays for the others.
const LINGER: Time = Time::from_secs(10);

/// One peer of a real match. The [front page](crate) has an example.
///
/// Dropping it ends its log. Call [`leave`](Session::leave) first, or the others wait a timeout for it.
pub struct Session<N: Node, T: Transport = Udp> {
    blueprint: Blueprint<N>,
    me: PeerId,
    endpoint: Endpoint<T>,
    lobby: Lobby,
    driver: Option<Driver<N>>,
    start: Start,
    log: LogFile,
    /// What waits for the node's next pump.
    pump: Pump,
    events: Vec<Event>,
    has_pumped: bool,
    epoch: Instant,
    /// On its own clock: the last `advance`, and when the next is needed.
    now: Time,
    next: Time,
    /// The same `now` as the node has it, which may be a little later.
    node_now: Time,
    is_leaving: bool,
    done_since: Option<Time>,
}

impl<N: Node, T: Transport> Session<N, T> {
    pub(crate) fn new(
        blueprint: Blueprint<N>,
        me: PeerId,
        (endpoint, lobby): (Endpoint<T>, Lobby),
        start: Start,
        log: LogFile,
    ) -> Session<N, T> {
        Session {
            blueprint,
            me,
            endpoint,
            lobby,
            driver: None,
            start,
            log,
            pump: Pump::default(),
            events: Vec::new(),
            has_pumped: false,
            epoch: Instant::now(),
            now: Time::ZERO,
            next: Time::ZERO,
            node_now: Time::ZERO,
            is_leaving: false,
            done_since: None,
        }
    }

    /// Reads the socket, does all that is due, and sends. Call it once a frame, after giving input.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.advance_to(self.epoch.elapsed())
    }

    /// The same, by a steady clock of the caller's own. Keep to one of the two.
    pub fn advance_to(&mut self, time: Duration) -> Result<(), Error> {
        let now = Time::from_secs_f64(time.as_secs_f64()).max(self.now);
        let early = ((now - self.now) / 4).min(MOST_EARLY);
        (self.now, self.has_pumped) = (now, false);
        // A tick that falls due just after each frame would get none in one, and two in the next.
        let due = self
            .driver
            .as_ref()
            .and_then(|it| it.last_wake_by(now + self.lobby.clock_offset + early));
        self.node_now =
            self.node_now.max(now).max(due.map_or(now, |due| due - self.lobby.clock_offset));
        self.events.clear();
        self.receive()?;
        self.next = self.lobby.poll(now, &mut self.endpoint)?;
        self.events.append(&mut self.endpoint.events);
        self.start_if_due();
        let pumped = self.pump_node();

        let (at, has_started) = (self.moment(), self.driver.is_some());
        let (log, offset) = (&mut self.log, self.lobby.clock_offset);
        self.next = self.next.min(self.endpoint.poll(now, |to, sent, round_trip| {
            if has_started && sent + offset >= Time::ZERO {
                log.record(&Record::Probe(at, Probe { to, sent: sent + offset, round_trip }));
            }
        }));
        self.events.append(&mut self.endpoint.events);
        if has_started && let Err(error) = self.log.poll(now) {
            self.events.push(Event::LogFailed(error.to_string()));
        }
        pumped
    }

    fn receive(&mut self) -> Result<(), Error> {
        let mut buffer = [0; MAX_DATAGRAM];
        for _ in 0..MAX_DATAGRAMS {
            let Some((length, address)) = self.endpoint.transport.receive(&mut buffer) else {
                break;
            };
            match self.endpoint.receive(
                self.now,
                &mut buffer[..length.min(MAX_DATAGRAM)],
                address,
            )? {
                Some((from, Body::Lobby(bytes))) => {
                    self.lobby.receive(self.now, from, bytes, &mut self.endpoint);
                    // The packets behind it may be from a life that it tells of.
                    self.lobby.poll(self.now, &mut self.endpoint)?;
                }
                Some((from, Body::Packet { far, lane, bytes }))
                    if self.lobby.admits(from, &self.endpoint) =>
                {
                    self.route(from, far, lane, bytes);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Keeps a packet for the node or, on a relay, passes it on.
    fn route(&mut self, neighbour: PeerId, far: Option<PeerId>, lane: Lane, bytes: &[u8]) {
        let relay = self.blueprint.lobby.relay;
        match far {
            Some(to) if relay == Some(self.me) => {
                self.send(to, Body::Packet { far: Some(neighbour), lane, bytes })
            }
            Some(from) if relay != Some(neighbour) || !self.roster().all().contains(from) => {
                self.endpoint.dropped.unreadable += 1;
            }
            _ => self.pump.arrivals.push(Arrival {
                from: far.unwrap_or(neighbour),
                lane,
                bytes: bytes.into(),
            }),
        }
    }

    fn send(&mut self, neighbour: PeerId, body: Body<'_>) {
        if self.lobby.admits(neighbour, &self.endpoint) {
            self.endpoint.send(self.now, neighbour, Some(body));
        }
    }

    /// Starts the node once its time has come, and again if its life has turned out to be taken.
    fn start_if_due(&mut self) {
        let Some(Place { life, seed, start, .. }) = self.lobby.place.filter(|_| !self.is_leaving)
        else {
            self.pump.arrivals.retain(|_| self.driver.is_some());
            return;
        };
        let earlier = self.driver.as_ref().map(|driver| driver.identity().life);
        if earlier == Some(life) {
            return;
        } else if earlier.is_none() && self.moment().time < start {
            // What comes meanwhile waits for the node.
            self.pump.arrivals.truncate(MAX_DATAGRAMS);
            self.next = self.next.min(start - self.lobby.clock_offset);
            return;
        } else if earlier.is_none() {
            self.log.record(&Record::Header(Box::new((self.blueprint.header)(seed))));
        }
        let (at, start) = (self.moment(), Start { life, ..self.start.clone() });
        let identity = Identity { me: self.me, life, seed, roster: self.roster().clone() };
        self.driver = Some(Driver::new(
            (self.blueprint.node)(&identity),
            self.blueprint.act,
            identity,
            &start,
            at.time,
        ));
        self.log.record(&Record::Started(at, start));
        let resume = self.lobby.saved_state().map(|saved| LocalInput::<()>::Resume(saved.clone()));
        self.pump.inputs.extend(
            resume.and_then(|it| it.to_bytes().ok()).map(|it| Input::Bytes(lockstep::LANE, it)),
        );
        self.events.push(Event::Started { life });
    }

    fn pump_node(&mut self) -> Result<(), Error> {
        let at = self.moment();
        let Some(driver) = &mut self.driver else { return Ok(()) };
        let pump = std::mem::take(&mut self.pump);
        let mut result = Ok(());
        if !driver.has_stopped() && (pump != Pump::default() || driver.next_wake() <= at.time) {
            let record = Record::Pump(at, pump);
            self.log.record(&record);
            if let Record::Pump(_, pump) = &record {
                result = driver.pump(at.time, pump, &mut self.log, &mut ()).map_err(Error::Failed);
            }
            self.has_pumped = true;
            self.events.extend(driver.observed().events.iter().cloned().map(Event::Emitted));
        }
        self.next = self.next.min(driver.next_wake() - self.lobby.clock_offset);
        let has_reached_end = driver.observed().has_reached_end();
        for Outgoing { to, lane, bytes } in Vec::from_iter(driver.take_outgoing()) {
            match self.blueprint.lobby.relay.filter(|relay| ![self.me, to].contains(relay)) {
                _ if to == self.me => {
                    self.pump.arrivals.push(Arrival { from: to, lane, bytes });
                    self.next = self.now;
                }
                Some(relay) => {
                    self.send(relay, Body::Packet { far: Some(to), lane, bytes: &bytes })
                }
                None => self.send(to, Body::Packet { far: None, lane, bytes: &bytes }),
            }
        }
        if has_reached_end && !self.is_leaving {
            self.finish();
        }
        result
    }

    fn moment(&self) -> Moment {
        Moment { time: self.node_now + self.lobby.clock_offset, peer: self.me }
    }

    /// Gives input to [`Node::input`] on the next `advance`, or to the part that has `lane`. Before
    /// this peer has started, it is dropped.
    pub fn input_on(&mut self, lane: Lane, input: &impl Serialize) -> Result<(), Error> {
        let mut bytes = Vec::new();
        wire::append(&mut bytes, input).map_err(|error| Error::Failed(error.into()))?;
        self.give(Input::Bytes(lane, bytes));
        Ok(())
    }

    #[doc(hidden)]
    pub fn give(&mut self, input: Input) {
        let is_leaving = input == Input::Leave;
        if self.driver.is_some() && !self.is_leaving {
            self.pump.inputs.push(input);
            self.next = self.now;
        }
        self.is_leaving |= is_leaving;
    }

    /// Begins to leave a match that goes on. Keep advancing until it [is over](Session::is_over).
    pub fn leave(&mut self) {
        self.give(Input::Leave);
    }

    /// Says that the match has ended here. The node runs on until the others say so too, since they
    /// may need its last packets. Keep advancing until it [is over](Session::is_over).
    pub fn finish(&mut self) {
        if self.done_since.is_none() {
            (self.done_since, self.next) = (Some(self.now), self.now);
            self.lobby.finish();
        }
    }

    /// Whether there is no more to do: this peer has left, or all are done with the match.
    pub fn is_over(&self) -> bool {
        let is_done = |since| self.lobby.are_all_done(&self.endpoint) || self.now - since > LINGER;
        self.driver.as_ref().map_or(self.is_leaving, Driver::has_stopped)
            || self.done_since.is_some_and(is_done)
    }

    /// What happened in the last `advance`.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The node, once this peer has started.
    pub fn node(&self) -> Option<&N> {
        self.driver.as_ref().map(Driver::node)
    }

    /// Which peer this is.
    pub fn me(&self) -> PeerId {
        self.me
    }

    /// The peers' names.
    pub fn roster(&self) -> &Roster {
        &self.blueprint.lobby.roster
    }

    /// The match's seed, once it is agreed.
    pub fn seed(&self) -> Option<u64> {
        self.lobby.place.map(|place| place.seed)
    }

    /// A name that is the same on every peer of this match, and on none of any other.
    pub fn match_id(&self) -> Option<String> {
        self.lobby.place.map(|place| hex::encode(place.founder))
    }

    /// The match's clock as of the last `advance`, once this peer has started.
    pub fn time(&self) -> Option<Time> {
        self.driver.as_ref().map(|_| self.moment().time)
    }

    /// The neighbours that the match cannot start without, and that are not connected.
    pub fn waiting_for(&self) -> PeerSet {
        self.lobby.place.map_or_else(|| self.lobby.awaited(&self.endpoint), |_| PeerSet::EMPTY)
    }

    /// The figures of the link to the peer of this name, if it is a neighbour. A relay's client has
    /// no other than the relay.
    pub fn link(&self, peer: &str) -> Option<LinkStats> {
        let peer =
            self.roster().get(peer).filter(|&peer| self.endpoint.neighbours.contains(peer))?;
        Some(self.endpoint.stats(peer))
    }

    /// How many datagrams have been dropped.
    pub fn dropped(&self) -> Dropped {
        self.endpoint.dropped
    }

    /// How long after the last `advance` the next is needed, unless a datagram arrives.
    pub fn idle_for(&self) -> Duration {
        Duration::from_micros((self.next - self.now).as_micros().max(0).unsigned_abs())
    }

    /// The transport, to wait on or to look into.
    pub fn transport(&mut self) -> &mut T {
        &mut self.endpoint.transport
    }

    /// What the node has reported, and whether its last pump was in the last `advance`.
    #[doc(hidden)]
    pub fn observed(&self) -> Option<(&Observed, bool)> {
        self.driver.as_ref().map(|driver| (driver.observed(), self.has_pumped))
    }
}
