//! Ready-made links. The figures are round numbers typical of each kind, not measurements.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;
use waylay_import::recording::JitterShape;

use super::LinkSettings;
use crate::net::{Bandwidth, Share};

/// A ready-made link. Figures are one way.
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
