//! Bytes a second, on average and at the peak.

use std::collections::VecDeque;

use waylay_core::kernel::Time;

/// Counts the packets that one sender sends.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    packets: u64,
    bytes: u64,
    last_second: VecDeque<(Time, u64)>,
    recent: u64,
    peak: u64,
}

impl Traffic {
    /// Counts a packet of `bytes`, header included, sent at `now`.
    pub fn add(&mut self, now: Time, bytes: usize) {
        let is_old = |(sent, _): &mut (Time, u64)| now - *sent >= Time::from_secs(1);
        while let Some((_, bytes)) = self.last_second.pop_front_if(is_old) {
            self.recent -= bytes;
        }
        self.last_second.push_back((now, bytes as u64));
        self.packets += 1;
        self.bytes += bytes as u64;
        self.recent += bytes as u64;
        self.peak = self.peak.max(self.recent);
    }

    /// How many packets there were.
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// How many bytes there were.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The most bytes in any one second.
    pub fn peak(&self) -> u64 {
        self.peak
    }
}
