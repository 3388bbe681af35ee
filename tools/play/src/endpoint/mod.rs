//! One peer's encrypted links to its neighbours. It knows nothing of matches or nodes.

mod cipher;
mod frame;
mod handshake;
mod probes;
mod window;

use waylay_core::kernel::{PeerId, PeerSet, Roster, Time};

pub(crate) use self::cipher::Instance;
use self::cipher::{ANYONE, Cipher, Sealed, Sender};
pub(crate) use self::frame::Body;
use self::frame::Frame;
use self::probes::Probes;
use self::window::Window;
use crate::terms::Terms;
use crate::{Error, Event, Key, Transport};

/// The longest datagram, which crosses any path of the internet whole.
pub(crate) const MAX_DATAGRAM: usize = 1200;

/// The most bytes in a frame's body.
pub(crate) const MAX_BODY: usize = MAX_DATAGRAM - cipher::FRAME_OVERHEAD - frame::MAX_OVERHEAD;

/// A neighbour that has not been heard for this long is disconnected.
const SILENCE: Time = Time::from_secs(1);

/// After this long its address may be a stranger's, and it is sent only greetings and probes.
const LONG_SILENCE: Time = Time::from_secs(10);

/// The figures of the link to one neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkStats {
    /// Whether it has been heard in the last second.
    pub is_connected: bool,
    /// The smoothed round trip, with the time that packets wait for the next `advance` at each end.
    pub round_trip: Option<Time>,
    /// The share of the last 100 round trips that were lost, one way or the other.
    pub loss: f64,
    /// The bytes of the frames sent to it, without the headers of IP and UDP.
    pub bytes_sent: u64,
    /// The same, of those received.
    pub bytes_received: u64,
}

/// How many datagrams have been dropped, by their fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    /// Stray or damaged ones, those sealed with another key, and those of an earlier session.
    pub unreadable: u64,
    /// Those that have come before, and greetings from a process that never showed that it was alive.
    pub replayed: u64,
    /// Greetings from a peer with other rules or settings.
    pub refused: u64,
}

/// The link to one process.
struct Link<A> {
    instance: Instance,
    /// Where its latest frame came from.
    address: A,
    /// The count of its latest greeting, and how many frames it has been sent.
    greeting: u32,
    sent: u32,
    window: Window,
    last_heard: Option<Time>,
    probes: Probes,
}

impl<A> Link<A> {
    fn new(instance: Instance, greeting: u32, address: A) -> Link<A> {
        let (window, probes) = Default::default();
        Link { instance, address, greeting, sent: 0, window, last_heard: None, probes }
    }
}

/// What is kept for one peer, through all of its processes.
struct Slot<A> {
    /// Where it was said to be.
    given: Option<A>,
    link: Option<Link<A>>,
    /// How many greetings had been sent when it was last linked.
    linked_after: u32,
    /// Its earlier processes. None is linked again, since its frames would be counted afresh.
    retired: Vec<Instance>,
    /// The last process to greet without being linked, and how often it has.
    unproven: Option<(Instance, u64)>,
    next_call: Time,
    stats: LinkStats,
}

pub(crate) struct Endpoint<T: Transport> {
    pub transport: T,
    pub instance: Instance,
    pub dropped: Dropped,
    /// For the caller to take.
    pub events: Vec<Event>,
    me: PeerId,
    roster: Roster,
    pub neighbours: PeerSet,
    terms: Terms,
    cipher: Cipher,
    slots: Vec<Slot<T::Address>>,
    greetings: u32,
    refused: Vec<Instance>,
    datagram: Vec<u8>,
}

impl<T: Transport> Endpoint<T> {
    /// `addresses` has a place for each peer of `roster`.
    pub fn new(
        transport: T,
        (me, roster, neighbours): (PeerId, Roster, PeerSet),
        addresses: Vec<Option<T::Address>>,
        terms: Terms,
        key: &Key,
    ) -> Result<Endpoint<T>, Error> {
        let slot = |given| {
            let (link, linked_after, retired, unproven, next_call, stats) = Default::default();
            Slot { given, link, linked_after, retired, unproven, next_call, stats }
        };
        Ok(Endpoint {
            transport,
            instance: crate::key::random()?,
            dropped: Dropped::default(),
            events: Vec::new(),
            me,
            roster,
            neighbours,
            terms,
            cipher: Cipher::new(key),
            slots: addresses.into_iter().map(slot).collect(),
            greetings: 0,
            refused: Vec::new(),
            datagram: Vec::new(),
        })
    }

    /// The process that `peer` is linked as.
    pub fn instance_of(&self, peer: PeerId) -> Option<Instance> {
        Some(self.slots.get(peer.index())?.link.as_ref()?.instance)
    }

    pub fn stats(&self, peer: PeerId) -> LinkStats {
        let Slot { link, stats, .. } = &self.slots[peer.index()];
        let probes = link.as_ref().map(|link| &link.probes);
        LinkStats {
            round_trip: probes.and_then(|it| it.round_trip),
            loss: probes.map_or(0.0, Probes::loss),
            ..*stats
        }
    }

    pub fn is_connected(&self, peer: PeerId) -> bool {
        self.slots[peer.index()].stats.is_connected
    }

    /// Takes in a datagram, and returns its sender and its body if it has one.
    pub fn receive<'a>(
        &mut self,
        now: Time,
        datagram: &'a mut [u8],
        address: T::Address,
    ) -> Result<Option<(PeerId, Body<'a>)>, Error> {
        let length = datagram.len();
        let opened = Sealed::parse(datagram).and_then(|sealed| {
            let (sender, count) = (sealed.sender, sealed.count);
            let ends = match sender {
                Sender::Greeter(instance) => [instance, ANYONE],
                Sender::Neighbour(peer) => [self.instance_of(peer)?, self.instance],
            };
            Some((sender, count, self.cipher.open(sealed, ends)?))
        });
        let (peer, count, frame) = match opened {
            Some((Sender::Greeter(instance), count, bytes)) => {
                return self
                    .receive_greeting(now, (instance, count), bytes, address)
                    .map(|()| None);
            }
            Some((Sender::Neighbour(peer), count, bytes)) => (peer, count, Frame::read(bytes)),
            None => (self.me, 0, None),
        };
        let (Slot { link: Some(link), stats, .. }, Some(frame)) =
            (&mut self.slots[peer.index()], frame)
        else {
            self.dropped.unreadable += 1;
            return Ok(None);
        };
        let Some(is_latest) = link.window.accept(count) else {
            self.dropped.replayed += 1;
            return Ok(None);
        };
        if is_latest {
            link.address = address;
        }
        link.last_heard = Some(now);
        link.probes.hear(now, frame.probe, frame.answer);
        stats.bytes_received += length as u64;
        if !std::mem::replace(&mut stats.is_connected, true) {
            self.events.push(Event::Connected(peer));
        }
        Ok(frame.body.map(|body| (peer, body)))
    }

    /// Sends a frame to `peer`, if it is linked. A link ends with its 2^32nd frame.
    pub fn send(&mut self, now: Time, peer: PeerId, body: Option<Body<'_>>) {
        let Slot { link: Some(link), stats, .. } = &mut self.slots[peer.index()] else { return };
        if body.is_some() && link.last_heard.is_some_and(|heard| now - heard > LONG_SILENCE) {
            return;
        }
        let (probe, answer) = link.probes.take(now);
        let Some(count) = link.sent.checked_add(1) else { return };
        link.sent = count;
        let envelope = (Sender::Neighbour(self.me), [self.instance, link.instance], count);
        self.cipher
            .seal(envelope, &mut self.datagram, |out| Frame { probe, answer, body }.write(out));
        stats.bytes_sent += self.datagram.len() as u64;
        self.transport.send(&link.address, &self.datagram);
    }

    /// Sends the greetings and probes that are due, and returns when more will be. `settled` is
    /// told of each probe's peer, when it was sent, and its round trip.
    pub fn poll(&mut self, now: Time, mut settled: impl FnMut(PeerId, Time, Option<Time>)) -> Time {
        let mut next = now + handshake::INTERVAL;
        for peer in self.neighbours {
            let slot = &mut self.slots[peer.index()];
            let heard = slot.link.as_ref().and_then(|link| link.last_heard);
            if heard.is_none_or(|heard| now - heard > SILENCE) {
                if std::mem::take(&mut slot.stats.is_connected) {
                    self.events.push(Event::Disconnected(peer));
                }
                if now >= slot.next_call {
                    self.call(peer, now);
                }
                next = next.min(self.slots[peer.index()].next_call);
            }
            while self.slots[peer.index()]
                .link
                .as_ref()
                .is_some_and(|link| link.probes.due() <= now)
            {
                self.send(now, peer, None);
            }
            if let Some(link) = &mut self.slots[peer.index()].link {
                link.probes
                    .settled
                    .drain(..)
                    .for_each(|(sent, round_trip)| settled(peer, sent, round_trip));
                next = next.min(link.probes.due());
            }
        }
        next
    }
}
