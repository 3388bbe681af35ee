//! Reliable delivery of batches, tuned for few packets and quick repair.
//!
//! A lost goal is the main source of error, so an urgent batch asks to be acknowledged at once, and
//! is repeated as soon as that is overdue. Any other waits to share a packet, and so does its
//! acknowledgement. A packet asks by piggybacking one byte: the time at which it was sent.
//!
//! The [`Channel`] beneath does the ordering and the acknowledging. Its own timer allows for
//! delayed acknowledgements and backs off, which is too slow for a goal, so it times only backlogs.

use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, PeerSet, Time};

use crate::channel::{Channel, Room};
use crate::motion::Clock;

/// Up to this many unacknowledged bytes are repeated in every packet.
const REDUNDANCY: usize = 400;

/// The bytes of a packet that are kept for the channel's own header.
const HEADROOM: usize = 64;

/// The longest first wait for an acknowledgement, and the longest wait after many.
const RESEND_TIMEOUT: (Time, Time) = (Time::from_millis(250), Time::from_secs(1));

/// Nothing more is queued for a peer that has acknowledged nothing for this long.
const SILENCE: Time = Time::from_secs(5);

/// The round trip that is assumed until one is measured.
const FIRST_GUESS: Time = Time::from_millis(120);

/// The step of a [`send_stamp`].
const STAMP_STEP: Time = Time::from_millis(4);

/// One byte that tells when a packet was sent, to someone who knows that to within a second.
fn send_stamp(time: Time) -> u8 {
    (time.as_micros() / STAMP_STEP.as_micros()) as u8
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::bots) enum Urgency {
    Now,
    /// With the next packet, or by itself after this long.
    Within(Time),
}

pub(in crate::bots) struct Transport {
    lane: Lane,
    connections: Vec<Connection>,
    /// The peers that should be kept up to date.
    wanted: PeerSet,
    /// Those that have missed something, by being silent or by not being there yet.
    behind: PeerSet,
    /// Those that must be sent the whole state of every bot.
    needs_state: PeerSet,
    /// Those with something unacknowledged.
    busy: PeerSet,
    packet: Vec<u8>,
}

struct Connection {
    channel: Channel,
    clock: Clock,
    /// The send stamp of the last packet, until the first batch that it brought has been timed.
    stamp: Option<u8>,
    /// When what is queued must go, and how long its acknowledgement may then wait to share a packet.
    send_by: Time,
    grace: Time,
    resend_at: Time,
    /// Repeats since the last acknowledgement, and when that was or when the wait began.
    repeats: u32,
    progress: Time,
}

impl Connection {
    fn resend_timeout(&self) -> Time {
        let measured = self.channel.round_trip().map(|(mean, deviation)| mean + deviation * 2);
        let first =
            measured.map_or(FIRST_GUESS, |time| time + Time::from_millis(4)).min(RESEND_TIMEOUT.0);
        (first * i64::from(1 + self.repeats / 4)).min(RESEND_TIMEOUT.1)
    }
}

impl Transport {
    /// The mean round trip to `peer`, once it has acknowledged anything.
    pub fn round_trip(&self, peer: PeerId) -> Option<Time> {
        self.connections[peer.index()].channel.round_trip().map(|(mean, _)| mean)
    }

    /// `wanted` are up to date at the start, unless they are `absent`.
    pub fn new(identity: &Identity, lane: Lane, wanted: PeerSet, absent: PeerSet) -> Transport {
        let connection = |_| Connection {
            channel: Channel::new(identity.life),
            clock: Clock::default(),
            stamp: None,
            send_by: Time::NEVER,
            grace: Time::NEVER,
            resend_at: Time::NEVER,
            repeats: 0,
            progress: Time::ZERO,
        };
        Transport {
            lane,
            connections: identity.roster.all().into_iter().map(connection).collect(),
            wanted,
            behind: absent,
            needs_state: PeerSet::EMPTY,
            busy: PeerSet::EMPTY,
            packet: Vec::new(),
        }
    }

    /// Says who should be kept up to date from now on, and returns those of them who are new.
    pub fn want(&mut self, wanted: PeerSet, now: Time) -> PeerSet {
        let new = wanted - self.wanted;
        new.into_iter().for_each(|peer| self.connections[peer.index()].progress = now);
        (self.wanted, self.needs_state) = (wanted, self.needs_state | new);
        new
    }

    /// The peers that messages are queued for.
    pub fn listeners(&self) -> PeerSet {
        self.wanted - self.behind
    }

    /// Takes the listeners that must be sent the whole state of every bot.
    pub fn take_needing_state(&mut self) -> PeerSet {
        let needs_state = self.needs_state & self.listeners();
        self.needs_state = self.needs_state - needs_state;
        needs_state
    }

    /// Whether `peer` has acknowledged all that there is to tell it.
    pub fn is_up_to_date(&self, peer: PeerId) -> bool {
        (self.listeners() - self.needs_state).contains(peer)
            && self.connections[peer.index()].channel.unacknowledged() == 0
    }

    /// Queues `batch` for those of `peers` that are listening.
    pub fn send(&mut self, peers: PeerSet, batch: &[u8], urgency: Urgency, now: Time) {
        let wait = if let Urgency::Within(wait) = urgency { wait } else { Time::ZERO };
        for peer in peers & self.listeners() {
            let connection = &mut self.connections[peer.index()];
            if connection.channel.unacknowledged() == 0 {
                (connection.progress, connection.resend_at) = (now, Time::NEVER);
            }
            connection.channel.send(batch);
            (connection.send_by, connection.grace) =
                (connection.send_by.min(now + wait), connection.grace.min(wait));
            self.busy.insert(peer);
        }
    }

    /// Asks `peers` to tell this peer everything, by sending an empty batch.
    pub fn greet(&mut self, peers: PeerSet, now: Time) {
        self.send(peers, &[], Urgency::Now, now);
    }

    /// Takes in a packet, and returns the batches that it completes.
    pub fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<Vec<Vec<u8>>, Failure> {
        let (from, now) = (packet.from, cx.uptime());
        let connection = &mut self.connections[from.index()];
        let owed = connection.channel.unacknowledged();
        let arrival = connection.channel.receive(now, packet.bytes)?;
        if connection.channel.unacknowledged() < owed {
            (connection.repeats, connection.progress) = (0, now);
        }
        if arrival.restarted {
            connection.clock = Clock::default();
        }
        if arrival.restarted
            || self.behind.contains(from) && connection.channel.unacknowledged() == 0
        {
            self.behind.remove(from);
            self.needs_state.insert(from);
        }
        let batches = std::iter::from_fn(|| connection.channel.next_message().map(<[u8]>::to_vec));
        let mut batches: Vec<Vec<u8>> = batches.collect();
        connection.stamp = arrival.piggyback.and_then(|piggyback| piggyback.first().copied());
        // An overtaken packet's piggyback is withheld, so it is not known to have asked. Answer
        // it only if it brought something new, or two peers would acknowledge each other for ever.
        let may_have_asked = !batches.is_empty() || connection.channel.last_contact().is_none();
        if batches.extract_if(.., |batch| batch.is_empty()).count() > 0 {
            connection.stamp = None;
            self.needs_state.insert(from);
        }
        if arrival.piggyback.map_or(may_have_asked, |piggyback| !piggyback.is_empty()) {
            self.transmit(from, 0, false, cx);
        }
        Ok(batches)
    }

    /// When to show a batch of the frame at `sent` on the clock of `from`: `buffer` after it would
    /// have arrived had nothing held it up.
    pub fn arrival(&mut self, from: PeerId, sent: Time, now: Time, buffer: Time) -> Time {
        let connection = &mut self.connections[from.index()];
        // The packet's own stamp keeps a batch that was sent again from passing for a slow link.
        let waited = connection.stamp.take().map_or(0, |it| it.wrapping_sub(send_stamp(sent)));
        let left = sent + STAMP_STEP * waited.saturating_sub(1).into();
        connection.clock.read(now);
        let (theirs, _) = connection.clock.observe(left.as_secs_f64(), now, buffer.as_secs_f64());
        now + Time::from_secs_f64(sent.as_secs_f64() - theirs) + buffer
    }

    /// Sends what is due.
    pub fn flush(&mut self, cx: &mut Context<'_>) {
        let now = cx.uptime();
        for peer in self.busy & self.wanted {
            let connection = &mut self.connections[peer.index()];
            let (owed, room) = (connection.channel.unacknowledged(), cx.max_payload(peer));
            let redundancy = REDUNDANCY.min(room.saturating_sub(HEADROOM));
            if owed == 0 {
                (connection.send_by, connection.grace) = (Time::NEVER, Time::NEVER);
                self.busy.remove(peer);
                continue;
            } else if now - connection.progress > SILENCE {
                self.behind.insert(peer);
            }
            if owed > redundancy {
                while self.connections[peer.index()].channel.due() <= now {
                    self.transmit(peer, 0, true, cx);
                }
                // The channel times its own repeats, and an answer keeps its measure fresh.
                if now >= self.connections[peer.index()].resend_at {
                    self.connections[peer.index()].repeats += 1;
                    self.transmit(peer, 0, true, cx);
                }
            } else if now >= connection.send_by.min(connection.resend_at) {
                let is_overdue = now >= connection.resend_at;
                let asks = is_overdue || connection.grace == Time::ZERO;
                connection.repeats += u32::from(is_overdue);
                self.transmit(peer, redundancy, asks, cx);
            }
        }
    }

    fn transmit(&mut self, to: PeerId, redundancy: usize, asks: bool, cx: &mut Context<'_>) {
        let (connection, now) = (&mut self.connections[to.index()], cx.uptime());
        self.packet.clear();
        let room = Room { bytes: cx.max_payload(to).saturating_sub(1), redundancy };
        connection.channel.transmit(now, room, &mut self.packet);
        self.packet.extend(asks.then(|| send_stamp(now)));
        cx.send_on(self.lane, to, &self.packet);
        if asks {
            connection.resend_at = now + connection.resend_timeout();
        } else if connection.send_by < Time::NEVER {
            connection.resend_at =
                connection.resend_at.min(now + connection.grace + connection.resend_timeout());
        }
        (connection.send_by, connection.grace) = (Time::NEVER, Time::NEVER);
    }
}
