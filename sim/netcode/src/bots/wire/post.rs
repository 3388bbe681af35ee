//! Reliable delivery of batches, tuned for few packets and quick repair.
//!
//! A lost goal is the main source of error, so a batch that is in a hurry asks to be acknowledged
//! at once, and is repeated as soon as that is overdue. One that is not waits for a packet to ride
//! on, and so does its acknowledgement. A packet asks by having a rider, which is its postmark.

use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, PeerSet, Time};

use super::clock::{Clock, postmark};
use crate::channel::{Channel, Room};

/// Up to this many unacknowledged bytes are repeated in every packet.
const REDUNDANCY: usize = 400;

/// The bytes of a packet that are kept for the channel's own header.
const HEADROOM: usize = 64;

/// The longest first wait for an acknowledgement, and the longest wait after many.
const PATIENCE: (Time, Time) = (Time::from_millis(250), Time::from_secs(1));

/// Nothing more is queued for a peer that has acknowledged nothing for this long.
const SILENCE: Time = Time::from_secs(5);

/// The round trip that is assumed until one is measured.
const FIRST_GUESS: Time = Time::from_millis(120);

#[derive(Clone, Copy, PartialEq)]
pub(in crate::bots) enum Haste {
    Now,
    /// With the next packet, or by itself after this long.
    Within(Time),
}

pub(in crate::bots) struct Post {
    lane: Lane,
    lines: Vec<Line>,
    /// The peers that should be kept up to date.
    wanted: PeerSet,
    /// Those that have missed something, by being silent or by not being there yet.
    behind: PeerSet,
    /// Those that must be told everything afresh.
    unbriefed: PeerSet,
    /// Those with something unacknowledged.
    busy: PeerSet,
    packet: Vec<u8>,
}

struct Line {
    channel: Channel,
    clock: Clock,
    /// The postmark of the last packet, until the first batch that it brought has been timed.
    mark: Option<u8>,
    /// When what is queued must go, and how long its acknowledgement may then wait for a ride.
    send_by: Time,
    grace: Time,
    resend_at: Time,
    /// Repeats since the last acknowledgement, and when that was or when the wait began.
    repeats: u32,
    progress: Time,
}

impl Line {
    fn patience(&self) -> Time {
        let measured = self.channel.round_trip().map(|(mean, deviation)| mean + deviation * 2);
        let first =
            measured.map_or(FIRST_GUESS, |time| time + Time::from_millis(4)).min(PATIENCE.0);
        (first * i64::from(1 + self.repeats / 4)).min(PATIENCE.1)
    }
}

impl Post {
    /// The mean round trip to `peer`, once it has acknowledged anything.
    pub fn round_trip(&self, peer: PeerId) -> Option<Time> {
        self.lines[peer.index()].channel.round_trip().map(|(mean, _)| mean)
    }

    /// `wanted` are up to date at the start, unless they are `absent`.
    pub fn new(identity: &Identity, lane: Lane, wanted: PeerSet, absent: PeerSet) -> Post {
        let line = |_| Line {
            channel: Channel::new(identity.life),
            clock: Clock::UNSET,
            mark: None,
            send_by: Time::NEVER,
            grace: Time::NEVER,
            resend_at: Time::NEVER,
            repeats: 0,
            progress: Time::ZERO,
        };
        Post {
            lane,
            lines: identity.roster.all().into_iter().map(line).collect(),
            wanted,
            behind: absent,
            unbriefed: PeerSet::EMPTY,
            busy: PeerSet::EMPTY,
            packet: Vec::new(),
        }
    }

    /// Says who should be kept up to date from now on, and returns those of them who are new.
    pub fn want(&mut self, wanted: PeerSet, now: Time) -> PeerSet {
        let new = wanted - self.wanted;
        new.into_iter().for_each(|peer| self.lines[peer.index()].progress = now);
        (self.wanted, self.unbriefed) = (wanted, self.unbriefed | new);
        new
    }

    /// The peers that messages are queued for.
    pub fn listeners(&self) -> PeerSet {
        self.wanted - self.behind
    }

    /// Takes the listeners that must be told everything afresh.
    pub fn take_unbriefed(&mut self) -> PeerSet {
        let unbriefed = self.unbriefed & self.listeners();
        self.unbriefed = self.unbriefed - unbriefed;
        unbriefed
    }

    /// Whether `peer` has acknowledged all that there is to tell it.
    pub fn is_up_to_date(&self, peer: PeerId) -> bool {
        (self.listeners() - self.unbriefed).contains(peer)
            && self.lines[peer.index()].channel.unacknowledged() == 0
    }

    /// Queues `batch` for those of `peers` that are listening.
    pub fn send(&mut self, peers: PeerSet, batch: &[u8], haste: Haste, now: Time) {
        let wait = if let Haste::Within(wait) = haste { wait } else { Time::ZERO };
        for peer in peers & self.listeners() {
            let line = &mut self.lines[peer.index()];
            if line.channel.unacknowledged() == 0 {
                (line.progress, line.resend_at) = (now, Time::NEVER);
            }
            line.channel.send(batch);
            (line.send_by, line.grace) = (line.send_by.min(now + wait), line.grace.min(wait));
            self.busy.insert(peer);
        }
    }

    /// Asks `peers` to tell this peer everything, by sending an empty batch.
    pub fn greet(&mut self, peers: PeerSet, now: Time) {
        self.send(peers, &[], Haste::Now, now);
    }

    /// Takes in a packet, and returns the batches that it completes.
    pub fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<Vec<Vec<u8>>, Failure> {
        let (from, now) = (packet.from, cx.uptime());
        let line = &mut self.lines[from.index()];
        let owed = line.channel.unacknowledged();
        let arrival = line.channel.receive(now, packet.bytes)?;
        if line.channel.unacknowledged() < owed {
            (line.repeats, line.progress) = (0, now);
        }
        if arrival.restarted {
            line.clock = Clock::UNSET;
        }
        if arrival.restarted || self.behind.contains(from) && line.channel.unacknowledged() == 0 {
            self.behind.remove(from);
            self.unbriefed.insert(from);
        }
        let batches = std::iter::from_fn(|| line.channel.next_message().map(<[u8]>::to_vec));
        let mut batches: Vec<Vec<u8>> = batches.collect();
        line.mark = arrival.rider.and_then(|rider| rider.first().copied());
        // A packet whose rider was withheld may have asked. But it may as well be an answer, and
        // two peers that answer answers never stop, so it must have brought something new.
        let may_have_asked = !batches.is_empty() || line.channel.last_contact().is_none();
        if batches.extract_if(.., |batch| batch.is_empty()).count() > 0 {
            line.mark = None;
            self.unbriefed.insert(from);
        }
        if arrival.rider.map_or(may_have_asked, |rider| !rider.is_empty()) {
            self.transmit(from, 0, false, cx);
        }
        Ok(batches)
    }

    /// When to show a batch that `from` stamped `sent`, with this `buffer` against jitter.
    pub fn arrival(&mut self, from: PeerId, sent: Time, now: Time, buffer: Time) -> Time {
        let line = &mut self.lines[from.index()];
        line.clock.arrival(sent, line.mark.take(), now, buffer)
    }

    /// Sends what is due.
    pub fn flush(&mut self, cx: &mut Context<'_>) {
        let now = cx.uptime();
        for peer in self.busy & self.wanted {
            let line = &mut self.lines[peer.index()];
            let (owed, room) = (line.channel.unacknowledged(), cx.max_payload(peer));
            let redundancy = REDUNDANCY.min(room.saturating_sub(HEADROOM));
            if owed == 0 {
                (line.send_by, line.grace) = (Time::NEVER, Time::NEVER);
                self.busy.remove(peer);
                continue;
            } else if now - line.progress > SILENCE {
                self.behind.insert(peer);
            }
            if owed > redundancy {
                while self.lines[peer.index()].channel.due() <= now {
                    self.transmit(peer, 0, true, cx);
                }
                // The channel times its own repeats, and an answer keeps its measure fresh.
                if now >= self.lines[peer.index()].resend_at {
                    self.lines[peer.index()].repeats += 1;
                    self.transmit(peer, 0, true, cx);
                }
            } else if now >= line.send_by.min(line.resend_at) {
                let is_overdue = now >= line.resend_at;
                let asks = is_overdue || line.grace == Time::ZERO;
                line.repeats += u32::from(is_overdue);
                self.transmit(peer, redundancy, asks, cx);
            }
        }
    }

    fn transmit(&mut self, to: PeerId, redundancy: usize, asks: bool, cx: &mut Context<'_>) {
        let (line, now) = (&mut self.lines[to.index()], cx.uptime());
        self.packet.clear();
        let room = Room { bytes: cx.max_payload(to).saturating_sub(1), redundancy };
        line.channel.transmit(now, room, &mut self.packet);
        self.packet.extend(asks.then(|| postmark(now)));
        cx.send_on(self.lane, to, &self.packet);
        if asks {
            line.resend_at = now + line.patience();
        } else if line.send_by < Time::NEVER {
            line.resend_at = line.resend_at.min(now + line.grace + line.patience());
        }
        (line.send_by, line.grace) = (Time::NEVER, Time::NEVER);
    }
}
