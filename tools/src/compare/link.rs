//! What the given link is like, and the worse link that settings must also hold on.
//!
//! A recording is a few minutes of one player's network, and many show no loss at all. Settings
//! that were tuned on that alone would count on it.

use waylay::kernel::{Fate, Time};
use waylay::net::{Link, LinkChanges, LinkSettings, LinkSpec, Share};
use waylay::value::Problem;

/// The share of packets that the worse link loses, and the longest that it holds one up, on top of the given one.
pub(super) const WORSE_LOSS: f64 = 0.02;
pub(super) const WORSE_DELAY: Time = Time::from_millis(10);

/// The two links that every strategy is tried on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Given,
    Worse,
}

/// The hop that is added to the given link to make the worse one.
pub(super) fn hop() -> Result<LinkSpec, Problem> {
    let half = Some((WORSE_DELAY / 2).into());
    let settings = LinkSettings {
        latency: half,
        jitter: half,
        loss: Share::new(WORSE_LOSS),
        mtu: Some(u16::MAX.into()),
        ..LinkSettings::default()
    };
    Ok(LinkSpec::default().with(&LinkChanges::new(settings, None)?))
}

/// What the worse link is, in words.
pub fn worse_link() -> String {
    format!(
        "a further {}% of packets lost, and each held up by 0 to {WORSE_DELAY}",
        100.0 * WORSE_LOSS
    )
}

/// What a link does to ten small packets a second, to start the search in the right place. Times
/// are in seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct LinkStats {
    /// The least delay in the first moments, which a receiver's clock settles on.
    pub least: f64,
    /// The same, unless those moments were unusually slow: then about what most others give.
    pub usual: f64,
    /// What it settles on in a typical viewing, which starts up to 4 s into the link.
    pub settled: f64,
    /// How much later than the least 95 and 99 in 100 packets have come.
    pub jitter: [f64; 2],
    /// The share of packets that never came.
    pub loss: f64,
    /// The most bytes in a packet, with its header.
    pub mtu: usize,
}

impl LinkStats {
    /// Ten minutes of the link. `None` if it carries nothing.
    pub fn of(spec: &LinkSpec, seed: u64) -> Option<LinkStats> {
        let mut link = Link::new(spec, seed, "probe", "observer");
        let mtu = link.mtu().into();
        let delay = |now: Time| match link.send(now, 40) {
            Fate::Arrives(at) | Fate::Duplicated(at, _) => Some((at - now).as_secs_f64()),
            _ => None,
        };
        let mut delays: Vec<f64> =
            (0..6000).map(|index| Time::from_millis(100) * index).filter_map(delay).collect();
        let least = delays.iter().take(15).copied().reduce(f64::min)?;
        let median_least = |windows: &mut dyn Iterator<Item = &[f64]>| {
            let leasts = windows.filter_map(|window| window.iter().copied().reduce(f64::min));
            let mut leasts: Vec<f64> = leasts.collect();
            leasts.sort_by(f64::total_cmp);
            leasts.get(leasts.len() / 2).copied().unwrap_or(least)
        };
        let usual = least.min(median_least(&mut delays.chunks(15)) + 0.002);
        let settled = median_least(&mut delays.windows(30).take(25));
        delays.sort_by(f64::total_cmp);
        let jitter =
            [95, 99].map(|percent| (delays[delays.len() * percent / 100] - least).max(0.0));
        Some(LinkStats {
            least,
            usual,
            settled,
            jitter,
            loss: 1.0 - delays.len() as f64 / 6000.0,
            mtu,
        })
    }

    /// Whether one stretch of the link can be much kinder than another.
    pub fn is_rough(&self) -> bool {
        self.loss > 0.0 || self.jitter[1] > 0.01
    }
}
