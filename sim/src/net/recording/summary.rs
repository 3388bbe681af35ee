//! A recording's figures.

use serde::Serialize;

use super::Format;
use super::cellular::{Cellular, OPPORTUNITY_BYTES};
use super::fit::Fit;
use super::probes::{Probes, median_gap, percentile};
use crate::kernel::Time;

/// The most moments at which a Mahimahi trace's wait is measured.
const MAX_WAITS: i64 = 4_000_000;

/// What a recording holds, and how it was read. A figure that it does not record is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The kind of file.
    pub format: Format,
    /// How the file was understood.
    pub read_as: String,
    /// What a link that follows it does.
    pub replayed_as: String,
    /// Probes, lost ones included, or delivery opportunities.
    pub samples: usize,
    /// From the first sample to the last.
    pub span_s: f64,
    /// The median time between probes.
    pub spacing_ms: Option<f64>,
    /// The share of round trips that were lost.
    pub loss: Option<f64>,
    /// Replies that came more than once.
    pub duplicates: usize,
    /// The median round trip.
    pub rtt_median_ms: Option<f64>,
    /// Its 95th percentile.
    pub rtt_p95_ms: Option<f64>,
    /// Its 99th percentile.
    pub rtt_p99_ms: Option<f64>,
    /// The longest.
    pub rtt_max_ms: Option<f64>,
    /// When each outage starts, and how long it lasts, in seconds.
    pub outages_s: Vec<(f64, f64)>,
    /// A Mahimahi trace's mean capacity.
    pub mean_mbit_per_s: Option<f64>,
    /// The median wait for its next opportunity, from each whole millisecond.
    pub wait_median_ms: Option<f64>,
    /// The 95th percentile of that wait.
    pub wait_p95_ms: Option<f64>,
    /// Its 99th percentile.
    pub wait_p99_ms: Option<f64>,
    /// The longest.
    pub wait_max_ms: Option<f64>,
    /// The fitted link, as a scenario's `network`. It has none of the outages.
    pub link: String,
}

fn spread(sorted: &[Time]) -> [Option<f64>; 4] {
    [0.5, 0.95, 0.99, 1.0].map(|share| Some(percentile(sorted, share).as_millis_f64()))
}

impl Summary {
    pub(super) fn of_probes(
        format: Format,
        probes: &Probes,
        fit: &Fit,
        is_literal: bool,
    ) -> Summary {
        let samples = probes.all().len();
        let [rtt_median_ms, rtt_p95_ms, rtt_p99_ms, rtt_max_ms] = spread(&probes.sorted);
        // The span and the spacing are those of the times that stand in the file.
        let printed = &probes.reading.printed;
        let span = printed
            .last()
            .zip(printed.first())
            .map(|(&last, &first)| last - first)
            .filter(|&span| span > Time::ZERO);
        let spacing = median_gap(printed.iter().copied()).unwrap_or(probes.spacing);
        let outages = probes.outages.iter().map(|outage| &outage.during);
        Summary {
            read_as: probes.reading.description.clone(),
            replayed_as: match is_literal {
                true => "replayed sample by sample, half of each round trip each way".to_owned(),
                false => format!(
                    "too sparse to replay, so it drives the fitted link {fit} and keeps its outages"
                ),
            },
            spacing_ms: Some(spacing.as_millis_f64()),
            loss: probes
                .reading
                .records_loss
                .then(|| (samples - probes.sorted.len()) as f64 / samples as f64),
            duplicates: probes.reading.duplicates,
            rtt_median_ms,
            rtt_p95_ms,
            rtt_p99_ms,
            rtt_max_ms,
            outages_s: outages
                .map(|during| {
                    (during.start.as_secs_f64(), (during.end - during.start).as_secs_f64())
                })
                .collect(),
            ..Summary::new(format, samples, span.unwrap_or(probes.span()), fit.to_string())
        }
    }

    pub(super) fn of_cellular(trace: &Cellular) -> Summary {
        let samples = trace.opportunities.len();
        let millis = trace.length().as_micros() / 1000;
        let moments = (0..millis).step_by((millis / MAX_WAITS + 1) as usize).map(Time::from_millis);
        let mut waits: Vec<Time> =
            moments.map(|now| trace.time_of(trace.first_from(now)) - now).collect();
        waits.sort_unstable();
        let [wait_median_ms, wait_p95_ms, wait_p99_ms, wait_max_ms] = spread(&waits);
        let mbit =
            (samples as u64 * OPPORTUNITY_BYTES * 8) as f64 / 1e6 / trace.length().as_secs_f64();
        let link = Fit::of_waits(&waits, mbit).to_string();
        Summary {
            read_as: "a Mahimahi trace, with room for 1,500 bytes at each millisecond listed"
                .to_owned(),
            replayed_as: "packets wait for that room, and then take the link's latency".to_owned(),
            mean_mbit_per_s: Some(mbit),
            wait_median_ms,
            wait_p95_ms,
            wait_p99_ms,
            wait_max_ms,
            ..Summary::new(Format::Mahimahi, samples, trace.length(), link)
        }
    }

    fn new(format: Format, samples: usize, span: Time, link: String) -> Summary {
        Summary {
            format,
            read_as: String::new(),
            replayed_as: String::new(),
            samples,
            span_s: span.as_secs_f64(),
            spacing_ms: None,
            loss: None,
            duplicates: 0,
            rtt_median_ms: None,
            rtt_p95_ms: None,
            rtt_p99_ms: None,
            rtt_max_ms: None,
            outages_s: Vec::new(),
            mean_mbit_per_s: None,
            wait_median_ms: None,
            wait_p95_ms: None,
            wait_p99_ms: None,
            wait_max_ms: None,
            link,
        }
    }
}
