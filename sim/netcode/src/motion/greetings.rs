//! Tells owners when an observer may have missed their motion.
//!
//! An owner that sends on change says nothing about an entity at rest, so a peer that has just
//! joined, restarted or come back from a partition would wait for the next heartbeat. Such a peer
//! says hello, and each owner that hears it sends all of its entities again.

use waylay_core::kernel::{Context, Identity, Lane, Packet, PeerId, Time};

use super::Malformed;

/// A hello is said again after each of these waits, since it or its answer may be lost.
const WAITS_MS: [i64; 3] = [100, 200, 400];

/// A peer was cut off if it went unheard for this long, and for over two and a half of its usual gaps.
const SILENCE: Time = Time::from_millis(200);

/// Says hello for one peer, and tells it when to [`greet`](super::Sender::greet) the others.
///
/// It sends nothing while every peer is there and can be heard.
pub struct Greetings {
    lane: Lane,
    life: u16,
    beat: Time,
    /// By peer.
    contacts: Vec<Contact>,
    /// The uptime of the next hello, and how many have been said since the reason for them.
    next: Time,
    said: usize,
    is_asked: bool,
}

#[derive(Clone, Copy)]
struct Contact {
    /// The uptime at which it was last heard.
    heard: Time,
    /// The longest of the last few gaps between its packets, outages aside.
    gap: Time,
    life: u16,
}

impl Greetings {
    /// Greetings that travel on `lane`. A peer that `is_late` was not there when the game began.
    /// `beat` is the longest that a peer waits between the packets given to [`heard`](Self::heard).
    pub fn new(lane: Lane, identity: &Identity, is_late: bool, beat: Time) -> Greetings {
        Greetings {
            lane,
            life: identity.life,
            beat,
            contacts: vec![
                Contact { heard: Time::ZERO, gap: beat, life: 0 };
                identity.roster.count()
            ],
            next: if is_late || identity.life > 0 { Time::ZERO } else { Time::NEVER },
            said: 0,
            is_asked: false,
        }
    }

    /// Notes a packet of a kind that comes steadily, such as inputs or keep-alives.
    #[inline]
    pub fn heard(&mut self, from: PeerId, uptime: Time) {
        let contact = &mut self.contacts[from.index()];
        let gap = uptime - std::mem::replace(&mut contact.heard, uptime);
        let was_cut_off = gap > SILENCE && gap * 2 > contact.gap * 5;
        contact.gap = gap.min(self.beat).max(contact.gap - contact.gap / 8);
        // Several peers come back at once from a partition, and one round of hellos does for all.
        if was_cut_off && self.said != 1 {
            (self.next, self.said) = (uptime, 0);
        }
    }

    /// Takes a hello. If this returns true its sender has restarted, which the receivers of its
    /// motion must be [told](super::Receiver::owner_restarted).
    pub fn receive(&mut self, packet: Packet<'_>) -> Result<bool, Malformed> {
        let life = u16::from_le_bytes(packet.bytes.try_into().map_err(|_| Malformed)?);
        let known = &mut self.contacts[packet.from.index()].life;
        let has_restarted = life > *known;
        *known = life.max(*known);
        self.is_asked = true;
        Ok(has_restarted)
    }

    /// Says any hello that is due, and returns whether this peer's senders should greet. Call it
    /// after each packet and wake-up, before the senders run.
    #[inline]
    pub fn poll(&mut self, cx: &mut Context<'_>) -> bool {
        let is_due = self.next < Time::NEVER && cx.uptime() >= self.next;
        if is_due {
            self.say_hello(cx);
        }
        // A peer that could not hear the others was probably not heard by them either.
        std::mem::take(&mut self.is_asked) || is_due
    }

    fn say_hello(&mut self, cx: &mut Context<'_>) {
        for peer in cx.others() {
            cx.send_on(self.lane, peer, &self.life.to_le_bytes());
        }
        let wait = WAITS_MS.get(self.said);
        self.next = wait.map_or(Time::NEVER, |&ms| cx.uptime() + Time::from_millis(ms));
        self.said += 1;
        cx.wake_at(self.next);
    }
}
