//! Pings from observers to owners, for a strategy that needs to know the round trip.

use waylay_core::kernel::{Context, Failure, Lane, Packet, PeerSet, Time};

pub(super) const LANE: Lane = Lane::new(6);

/// The first byte of a packet. The rest is the uptime at which the observer sent its ping.
const PING: u8 = 0;
const PONG: u8 = 1;

pub(super) struct Pings {
    owners: PeerSet,
    interval: Time,
    next: Time,
}

impl Pings {
    /// Pings each of `owners` at this interval, if there is one.
    pub fn new(owners: PeerSet, interval: Option<Time>) -> Pings {
        let next = if interval.is_some() { Time::ZERO } else { Time::NEVER };
        Pings { owners, interval: interval.unwrap_or_default(), next }
    }

    #[inline]
    pub fn poll(&mut self, cx: &mut Context<'_>) {
        if cx.uptime() >= self.next {
            let ping = [&[PING][..], &cx.uptime().as_micros().to_le_bytes()].concat();
            self.owners.into_iter().for_each(|owner| cx.send_on(LANE, owner, &ping));
            self.next = cx.uptime() + self.interval;
            cx.wake_at(self.next);
        }
    }

    /// Answers a ping, or returns the round trip that an answer shows.
    pub fn receive(packet: Packet<'_>, cx: &mut Context<'_>) -> Result<Option<Time>, Failure> {
        let malformed = || Failure::new("a ping is malformed");
        let (&kind, stamp) = packet.bytes.split_first().ok_or_else(malformed)?;
        let sent =
            Time::from_micros(i64::from_le_bytes(stamp.try_into().map_err(|_| malformed())?));
        if kind == PING {
            cx.send_on(LANE, packet.from, &[&[PONG], stamp].concat());
        }
        // An answer to a ping from before a crash can bear a later uptime.
        Ok((kind == PONG && sent <= cx.uptime()).then(|| cx.uptime() - sent))
    }
}
