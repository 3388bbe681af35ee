//! What the network carried.

use waylay_core::kernel::{Lane, PeerId, Time};

/// Counts over a whole run. A packet through a relay counts once for each hop.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// Packets put on a link, whatever became of them.
    pub sent: u64,
    /// Packets that a link dropped, for any reason.
    pub lost: u64,
    /// Those of the lost that met a full queue.
    pub overflowed: u64,
    /// Those of the lost that were larger than the MTU.
    pub too_big: u64,
    /// Packets that arrived twice.
    pub duplicated: u64,
    /// Packets given to a node.
    pub delivered: u64,
    /// The delays of all the packets that were not lost, in microseconds.
    pub(super) total_delay: u64,
    /// Packets that a link is holding back.
    pub(super) held: u64,
    /// By peer and lane, headers included.
    pub(super) bytes: Vec<[u64; Lane::COUNT]>,
}

impl Traffic {
    #[inline]
    pub(super) fn count(&mut self, sender: PeerId, lane: Lane, bytes: u32) {
        self.sent += 1;
        self.bytes[sender.index()][lane.index()] += u64::from(bytes);
    }

    /// The bytes that `peer` sent on each lane, headers and lost packets included.
    pub fn bytes_from(&self, peer: PeerId) -> [u64; Lane::COUNT] {
        self.bytes[peer.index()]
    }

    /// The mean time that a packet spent on a link, if any got through.
    pub fn mean_delay(&self) -> Option<Time> {
        let arrivals = self.sent + self.duplicated - self.lost - self.held;
        self.total_delay.checked_div(arrivals).map(|micros| Time::from_micros(micros as i64))
    }
}
