//! A reliable channel to every other peer, on one lane.

use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, PeerSet, Time};

use super::{Channel, Room};

/// A [`Channel`] to each peer, wired to a node's socket.
///
/// Give it the lane's packets, take their messages, and call [`flush`](Channels::flush) at the
/// end of each of the node's calls.
pub struct Channels {
    lane: Lane,
    channels: Vec<Channel>,
    /// Those that may have something to send, now or later.
    busy: PeerSet,
    packet: Vec<u8>,
}

impl Channels {
    /// Channels from the peer with this identity, on `lane`.
    pub fn new(identity: &Identity, lane: Lane) -> Channels {
        let channels =
            identity.roster.all().into_iter().map(|_| Channel::new(identity.life)).collect();
        Channels { lane, channels, busy: PeerSet::EMPTY, packet: Vec::new() }
    }

    /// Queues a message for `to`. It is kept, and sent again, until `to` has it or restarts.
    pub fn send(&mut self, to: PeerId, message: &[u8]) {
        self.channels[to.index()].send(message);
        self.busy.insert(to);
    }

    /// Takes in a packet of this lane. Returns whether its sender has restarted, in which case
    /// it has forgotten all earlier messages and those on their way are lost.
    pub fn receive(&mut self, packet: Packet<'_>, cx: &Context<'_>) -> Result<bool, Failure> {
        self.busy.insert(packet.from);
        Ok(self.channels[packet.from.index()].receive(cx.uptime(), packet.bytes)?.restarted)
    }

    /// Takes the next message that has arrived from `from`.
    pub fn next_message(&mut self, from: PeerId) -> Option<&[u8]> {
        self.channels[from.index()].next_message()
    }

    /// The channel to `peer`.
    pub fn to(&self, peer: PeerId) -> &Channel {
        &self.channels[peer.index()]
    }

    /// Sends what is due, and asks for a wake-up when more will be.
    pub fn flush(&mut self, cx: &mut Context<'_>) {
        let now = cx.uptime();
        let mut next = Time::NEVER;
        for to in self.busy {
            let channel = &mut self.channels[to.index()];
            while channel.due() <= now {
                self.packet.clear();
                channel.transmit(
                    now,
                    Room { bytes: cx.max_payload(to), redundancy: 0 },
                    &mut self.packet,
                );
                cx.send_on(self.lane, to, &self.packet);
            }
            match channel.due() {
                Time::NEVER => self.busy.remove(to),
                due => next = next.min(due),
            }
        }
        cx.wake_at(next);
    }
}
