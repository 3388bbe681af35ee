//! The link whose delays and losses are most like those of a recording, outages aside.

use std::fmt;

use waylay_core::kernel::Time;
use waylay_core::value::rounded;

use super::probes::{Probe, Probes, SHORTEST_OUTAGE, percentile};
use super::shape::JitterShape;

/// The latency of a link where none is given.
pub const USUAL_LATENCY: Time = Time::from_millis(20);

/// Percentiles at which a shape is compared with the recording, each with its normal deviate.
const MARKS: [(f64, f64); 7] = [
    (0.01, -2.326),
    (0.1, -1.282),
    (0.25, -0.674),
    (0.5, 0.0),
    (0.75, 0.674),
    (0.9, 1.282),
    (0.99, 2.326),
];

/// Correlation is per packet, and is fitted for 60 packets a second.
const PACKET_SPACING: f64 = 1.0 / 60.0;

/// The plain link that is most like a recording.
#[expect(missing_docs, reason = "each field is the setting of a link that has its name")]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fit {
    /// `None` if the recording shows only how the delay varies.
    pub latency: Option<Time>,
    pub jitter: Time,
    pub shape: JitterShape,
    pub correlation: f64,
    pub loss: Option<f64>,
    pub burst: Option<f64>,
    pub duplicate: f64,
    pub(super) mbit_per_s: Option<f64>,
}

impl Fit {
    /// Correlation and bursts can be seen only in a recording that `is_dense`.
    pub(super) fn of(probes: &Probes, is_dense: bool) -> Fit {
        let (mut delays, mut lost, mut bursts, mut was_lost) = (Vec::new(), 0usize, 0usize, false);
        for Probe { round_trip, .. } in probes.ordinary() {
            let is_lost = round_trip.is_none();
            delays.extend(round_trip.map(|time| time / 2));
            lost += usize::from(is_lost);
            bursts += usize::from(is_lost && !was_lost);
            was_lost = is_lost;
        }
        let ordinary = delays.len() + lost;
        if delays.is_empty() {
            delays.push(probes.median() / 2);
        }
        let count = delays.len();
        let (fit, correlation) = Fit::of_delays(delays);
        let packets_per_probe = probes.spacing.as_secs_f64() / PACKET_SPACING;
        // In few delays, neighbours may be alike by chance.
        let by_chance = (3.0 / (count as f64).sqrt()).max(0.1);
        let correlation = if is_dense && correlation > by_chance {
            libm::pow(correlation, 1.0 / packets_per_probe)
        } else {
            0.0
        };
        let probes_per_burst = lost as f64 / bursts.max(1) as f64;
        // A round trip survives only if both directions do.
        let one_way = |share: f64| tidy(1.0 - (1.0 - share).sqrt());
        Fit {
            correlation: tidy(correlation.min(0.99)),
            loss: probes.records_loss.then(|| one_way(lost as f64 / ordinary.max(1) as f64)),
            burst: (is_dense && probes_per_burst > 1.5)
                .then(|| tidy((probes_per_burst * packets_per_probe).max(1.0))),
            duplicate: one_way((probes.duplicates as f64 / probes.sorted.len() as f64).min(1.0)),
            ..fit
        }
    }

    /// The link most like a cellular one with these waits, in order, on top of the usual latency.
    pub(super) fn of_waits(waits: &[Time], mbit_per_s: f64) -> Fit {
        let ordinary = &waits[..waits.partition_point(|&wait| wait < SHORTEST_OUTAGE).max(1)];
        let (fit, _) = Fit::of_delays(ordinary.iter().map(|&wait| wait + USUAL_LATENCY).collect());
        Fit { mbit_per_s: Some(tidy(mbit_per_s)), ..fit }
    }

    /// A link with these one-way delays and nothing else, and the correlation of neighbours.
    fn of_delays(mut delays: Vec<Time>) -> (Fit, f64) {
        let (mean, deviation, correlation) = moments(&delays);
        delays.sort_unstable();
        let (latency, mut fit) = (tidy_time(mean), Fit::default());
        (fit.shape, fit.jitter) = best_shape(&delays, latency, deviation);
        (Fit { latency: Some(latency), ..fit }, correlation)
    }

    /// The standard deviation of the delay, one way.
    pub fn deviation(&self) -> Time {
        let width = if self.shape == JitterShape::Uniform { 3f64.sqrt() } else { 1.0 };
        Time::from_secs_f64(self.jitter.as_secs_f64() / width)
    }
}

/// As a scenario's `network`.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let latency = self.latency.map(|latency| format!("latency: \"{latency}\", "));
        let (latency, Fit { jitter, shape, .. }) = (latency.unwrap_or_default(), self);
        write!(f, "({latency}jitter: \"{jitter}\", jitter_shape: {shape:?}")?;
        let figures = [
            ("correlation", Some(self.correlation)),
            ("loss", self.loss),
            ("burst", self.burst),
            ("duplicate", Some(self.duplicate)),
        ];
        for (name, figure) in figures {
            if let Some(figure) = figure.filter(|&figure| figure > 0.0) {
                write!(f, ", {name}: {figure}")?;
            }
        }
        if let Some(mbit) = self.mbit_per_s {
            write!(f, ", bandwidth: \"{mbit}Mbit/s\"")?;
        }
        f.write_str(")")
    }
}

/// The mean and deviation in seconds, and the correlation of neighbours.
fn moments(delays: &[Time]) -> (f64, f64, f64) {
    let count = delays.len() as f64;
    let mean = delays.iter().map(|delay| delay.as_secs_f64()).sum::<f64>() / count;
    let excess = |delay: &Time| delay.as_secs_f64() - mean;
    let variance = delays.iter().map(|delay| excess(delay) * excess(delay)).sum::<f64>() / count;
    let covariance =
        delays.windows(2).map(|pair| excess(&pair[0]) * excess(&pair[1])).sum::<f64>() / count;
    (mean, variance.sqrt(), if variance > 1e-12 { covariance / variance } else { 0.0 })
}

fn best_shape(sorted: &[Time], latency: Time, deviation: f64) -> (JitterShape, Time) {
    let candidates = [
        (JitterShape::Uniform, deviation * 3f64.sqrt()),
        (JitterShape::Normal, deviation),
        (JitterShape::LogNormal, deviation),
        (JitterShape::Pareto, deviation),
    ];
    let misfit = |&(shape, jitter): &(JitterShape, Time)| {
        let misses = MARKS
            .map(|(share, z)| (shape.delay(latency, jitter, z) - percentile(sorted, share)).abs());
        misses.into_iter().fold(Time::ZERO, |sum, miss| sum + miss)
    };
    let mut candidates = candidates.map(|(shape, jitter)| (shape, tidy_time(jitter)));
    candidates.sort_by_key(misfit);
    candidates[0]
}

/// Rounded as it is printed, so that pasting the link gives the link that is used.
fn tidy(figure: f64) -> f64 {
    rounded(figure).parse().unwrap_or(figure)
}

fn tidy_time(secs: f64) -> Time {
    Time::from_secs_f64(tidy(secs))
}
