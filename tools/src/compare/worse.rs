//! The worse link that settings must also hold on.
//!
//! A recording is a few minutes of one player's network, and many show no loss at all. Settings
//! that were tuned on that alone would count on it.

use waylay::kernel::Time;
use waylay::net::{LinkChanges, LinkSettings, LinkSpec, Share};
use waylay::value::Problem;

/// The share of packets that it loses, and the longest that it holds one up, on top of the link.
pub(super) const LOSS: f64 = 0.02;
pub(super) const DELAY: Time = Time::from_millis(10);

/// The two links that every strategy is tried on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Given,
    Worse,
}

/// The hop that is added to the given link to make the worse one.
pub(super) fn hop() -> Result<LinkSpec, Problem> {
    let half = Some((DELAY / 2).into());
    let settings = LinkSettings {
        latency: half,
        jitter: half,
        loss: Share::new(LOSS),
        mtu: Some(u16::MAX.into()),
        ..LinkSettings::default()
    };
    Ok(LinkSpec::default().with(&LinkChanges::new(settings, None)?))
}

/// What the worse link is, in words.
pub fn worse_link() -> String {
    format!("a further {}% of packets lost, and each held up by 0 to {DELAY}", 100.0 * LOSS)
}
