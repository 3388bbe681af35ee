//! A link's settings as a scenario writes them, and the presets that stand for some.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;
use waylay_core::value::Spanned;
use waylay_import::recording::{Fit, JitterShape};

use crate::net::{Bandwidth, Share};

/// Changes to a link, as a scenario writes them. What is left out stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct LinkSettings {
    /// Starts afresh from a preset, before the other settings here apply.
    pub preset: Option<Preset>,
    /// The mean delay, one way. Default: 20 ms.
    pub latency: Option<Spanned<Time>>,
    /// The half-width of a uniform spread, or the deviation of any other. Default: 0.
    pub jitter: Option<Spanned<Time>>,
    /// How the jitter is spread. Default: uniform.
    pub jitter_shape: Option<JitterShape>,
    /// How much each packet's jitter follows that of the one before. Default: 0.
    pub correlation: Option<Share>,
    /// The share of packets that are lost. Default: 0.
    pub loss: Option<Share>,
    /// The mean number of packets in a burst of loss. Default: each loss is independent.
    pub burst: Option<Spanned<f64>>,
    /// The share of packets lost within a burst. Default: 1.
    pub burst_loss: Option<Share>,
    /// The share of packets lost between bursts. Default: 0.
    pub background_loss: Option<Share>,
    /// The share of packets that arrive twice. Default: 0.
    pub duplicate: Option<Share>,
    /// Whether jitter lets a packet overtake another. Default: true.
    pub reorder: Option<bool>,
    /// How fast the link sends. Default: no limit.
    pub bandwidth: Option<Bandwidth>,
    /// The longest that a packet waits for bandwidth before it is dropped. Default: 250 ms, or
    /// 10 s on a Mahimahi trace.
    pub queue: Option<Time>,
    /// The largest packet, header included. Default: 1,500 bytes.
    pub mtu: Option<Spanned<u16>>,
}

impl From<&Fit> for LinkSettings {
    fn from(fit: &Fit) -> LinkSettings {
        LinkSettings {
            latency: fit.latency.map(Into::into),
            jitter: Some(fit.jitter.into()),
            jitter_shape: Some(fit.shape),
            correlation: Share::new(fit.correlation),
            loss: fit.loss.and_then(Share::new),
            burst: fit.burst.map(Into::into),
            duplicate: Share::new(fit.duplicate).filter(|share| share.get() > 0.0),
            ..LinkSettings::default()
        }
    }
}

/// A ready-made link. Its figures are one way, and are typical, not measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// 2 to 4 ms, no loss.
    Lan,
    /// 15 ms with a long tail, 1% loss in bursts of 2.
    Wifi,
    /// 25 ms and steady, 0.2% loss, 1 Mbit/s.
    Dsl,
    /// 45 ms and wandering, 0.5% loss in bursts of 3, 5 Mbit/s.
    Lte,
    /// Geostationary: 300 ms, 1% loss in bursts of 3, 2 Mbit/s.
    Satellite,
    /// 150 ms and wild, 10% loss in bursts of 4, 2% duplicates, 256 kbit/s.
    Terrible,
}

impl Preset {
    /// The settings that it stands for.
    pub fn settings(self) -> LinkSettings {
        use JitterShape::{LogNormal, Normal, Pareto, Uniform};
        // Latency and jitter (ms), shape, correlation, loss, burst, duplicates, reordering, kbit/s.
        let (latency, jitter, shape, correlation, loss, burst, duplicate, reorder, kbit) =
            match self {
                Preset::Lan => (3, 1, Uniform, 0.0, 0.0, None, 0.0, true, 0.0),
                Preset::Wifi => (15, 8, Pareto, 0.3, 0.01, Some(2.0), 0.0, false, 0.0),
                Preset::Dsl => (25, 3, Normal, 0.5, 0.002, None, 0.0, false, 1000.0),
                Preset::Lte => (45, 15, LogNormal, 0.8, 0.005, Some(3.0), 0.0, false, 5000.0),
                Preset::Satellite => (300, 20, Normal, 0.8, 0.01, Some(3.0), 0.0, false, 2000.0),
                Preset::Terrible => (150, 60, LogNormal, 0.5, 0.1, Some(4.0), 0.02, true, 256.0),
            };
        LinkSettings {
            latency: Some(Time::from_millis(latency).into()),
            jitter: Some(Time::from_millis(jitter).into()),
            jitter_shape: Some(shape),
            correlation: Share::new(correlation),
            loss: Share::new(loss),
            burst: burst.map(Into::into),
            duplicate: Share::new(duplicate),
            reorder: Some(reorder),
            bandwidth: Bandwidth::bytes_per_s(kbit * 125.0),
            ..LinkSettings::default()
        }
    }
}
