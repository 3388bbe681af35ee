//! Sending the stream, and sending again what is not acknowledged.

use std::ops::Range;

use waylay_core::kernel::{Time, wire};

/// The window: how many bytes may be in flight at once.
const MIN_WINDOW: u64 = 6_000;
const MAX_WINDOW: u64 = 256 * 1024;

/// How far past the first gap the stream may be sent.
pub(super) const MAX_SPAN: u64 = 4 * MAX_WINDOW;

/// The most that backing off adds to the wait before resending.
const MAX_BACKOFF: Time = Time::from_secs(1);

/// How much a packet may carry.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The most bytes to write.
    pub bytes: usize,
    /// While no more than this is unacknowledged, every packet repeats all of it, so that a loss
    /// costs no round trip.
    pub redundancy: usize,
}

/// A piece of the stream that has been sent and not acknowledged.
struct InFlight {
    range: Range<u64>,
    sent: Time,
}

#[derive(Default)]
pub(super) struct Outgoing {
    /// The stream from offset `start` on.
    stream: Vec<u8>,
    start: u64,
    acknowledged: u64,
    /// The end of what has been sent at least once.
    sent: u64,
    /// In the order of the stream.
    flights: Vec<InFlight>,
    /// The window's size above its minimum. It follows the delay more than the loss, since a
    /// game's links lose packets that they have room for.
    growth: u64,
    backoff: Time,
}

impl Outgoing {
    #[inline]
    pub fn push(&mut self, message: &[u8]) {
        let spent = (self.acknowledged - self.start) as usize;
        if spent > 256 && spent * 2 > self.stream.len() {
            self.stream.drain(..spent);
            self.start = self.acknowledged;
        }
        wire::put_bytes(&mut self.stream, message);
    }

    #[inline]
    fn end(&self) -> u64 {
        self.start + self.stream.len() as u64
    }

    #[inline]
    pub fn unacknowledged(&self) -> usize {
        (self.end() - self.acknowledged) as usize
    }

    /// Whether all that is unacknowledged is to be repeated in one packet.
    #[inline]
    pub fn fits(&self, room: Room) -> bool {
        self.unacknowledged() <= room.redundancy.min(room.bytes)
    }

    #[inline]
    fn can_send_more(&self) -> bool {
        let in_flight =
            || self.flights.iter().map(|flight| flight.range.end - flight.range.start).sum::<u64>();
        self.sent < self.end()
            && self.sent - self.acknowledged < MAX_SPAN
            && in_flight() < MIN_WINDOW + self.growth
    }

    #[inline]
    pub fn due(&self, timeout: Time) -> Time {
        if self.can_send_more() {
            return Time::ZERO;
        }
        self.flights
            .iter()
            .map(|flight| flight.sent + timeout + self.backoff)
            .min()
            .unwrap_or(Time::NEVER)
    }

    /// The piece of the stream that most needs sending, which may be empty, and its offset.
    #[inline]
    pub fn next_piece(&mut self, now: Time, room: Room, timeout: Time) -> (u64, &[u8]) {
        let range = if self.fits(room) {
            self.flights.clear();
            self.mark_sent(0, self.acknowledged..self.end(), now)
        } else if let Some(late) =
            self.flights.iter().position(|flight| flight.sent + timeout + self.backoff <= now)
        {
            self.resend(late, room.bytes as u64, now)
        } else {
            let end = if self.can_send_more() {
                self.end().min(self.sent + room.bytes as u64)
            } else {
                self.sent
            };
            self.mark_sent(self.flights.len(), self.sent..end, now)
        };
        (
            range.start,
            &self.stream[(range.start - self.start) as usize..(range.end - self.start) as usize],
        )
    }

    #[inline]
    fn mark_sent(&mut self, place: usize, range: Range<u64>, now: Time) -> Range<u64> {
        if !range.is_empty() {
            self.flights.insert(place, InFlight { range: range.clone(), sent: now });
            self.sent = self.sent.max(range.end);
        }
        range
    }

    /// Sends the flight at `late` again, with as many of those right after it as fit.
    fn resend(&mut self, late: usize, room: u64, now: Time) -> Range<u64> {
        let start = self.flights[late].range.start;
        let mut end = start;
        while let Some(flight) = self
            .flights
            .get_mut(late)
            .filter(|flight| flight.range.start == end && end < start + room)
        {
            end = flight.range.end.min(start + room);
            flight.range.start = end;
            if flight.range.is_empty() {
                self.flights.remove(late);
            }
        }
        self.growth = self.growth.saturating_sub(2 * (end - start));
        if late == 0 {
            self.backoff = (self.backoff * 2 + Time::from_millis(10)).min(MAX_BACKOFF);
        }
        self.mark_sent(late, start..end, now)
    }

    #[inline]
    pub fn acknowledge_up_to(&mut self, received: u64, is_queueing: bool) {
        self.backoff = Time::ZERO;
        if received > self.acknowledged && received <= self.sent {
            self.acknowledge(self.acknowledged..received, is_queueing);
            self.acknowledged = received;
        }
    }

    #[inline]
    pub fn acknowledge(&mut self, range: Range<u64>, is_queueing: bool) {
        let mut acknowledged = 0;
        self.flights.retain_mut(|flight| {
            if range.contains(&flight.range.start) {
                let end = flight.range.end.min(range.end);
                acknowledged += end - std::mem::replace(&mut flight.range.start, end);
            }
            !flight.range.is_empty()
        });
        // The window grows only while it is what limits sending.
        if is_queueing {
            self.growth = self.growth.saturating_sub(acknowledged / 2);
        } else if self.sent < self.end() {
            self.growth = (self.growth + acknowledged / 2).min(MAX_WINDOW - MIN_WINDOW);
        }
    }
}
