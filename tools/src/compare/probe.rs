//! What a link does to a steady stream of small packets, to start the search in the right place.

use waylay::kernel::{Fate, Time};
use waylay::net::{Link, LinkSpec};

const GAP: Time = Time::from_millis(100);

/// Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    /// The least delay in the first moments, which a receiver's clock settles on.
    pub least: f64,
    /// The same, unless those moments were unusually slow: then about what most others give.
    pub usual: f64,
    /// How much later than that 95 and 99 in 100 packets have come.
    pub jitter: [f64; 2],
    /// The share of packets that never came.
    pub loss: f64,
    /// The most bytes in a packet, with its header.
    pub mtu: usize,
}

impl Probe {
    /// Ten minutes of the link. `None` if it carries nothing.
    pub fn of(spec: &LinkSpec, seed: u64) -> Option<Probe> {
        let mut link = Link::new(spec, seed, "probe", "observer");
        let mtu = link.mtu().into();
        let delay = |now: Time| match link.send(now, 40) {
            Fate::Arrives(at) | Fate::Duplicated(at, _) => Some((at - now).as_secs_f64()),
            _ => None,
        };
        let mut delays: Vec<f64> = (0..6000).map(|index| GAP * index).filter_map(delay).collect();
        let least = delays.iter().take(15).copied().reduce(f64::min)?;
        let windows = delays.chunks(15).filter_map(|it| it.iter().copied().reduce(f64::min));
        let mut leasts: Vec<f64> = windows.collect();
        leasts.sort_by(f64::total_cmp);
        let usual = least.min(leasts[leasts.len() / 2] + 0.002);
        delays.sort_by(f64::total_cmp);
        let jitter =
            [95, 99].map(|percent| (delays[delays.len() * percent / 100] - least).max(0.0));
        Some(Probe { least, usual, jitter, loss: 1.0 - delays.len() as f64 / 6000.0, mtu })
    }

    /// Whether one stretch of the link can be much kinder than another.
    pub fn is_rough(&self) -> bool {
        self.loss > 0.0 || self.jitter[1] > 0.01
    }
}
