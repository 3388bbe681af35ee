//! A recording's figures.

use std::ops::Range;

use serde::Serialize;
use waylay_core::kernel::Time;
use waylay_core::value::rounded;

use super::Format;
use super::cellular::{Cellular, OPPORTUNITY_BYTES};
use super::fit::Fit;
use super::probes::{Probes, median_gap, percentile};

/// The most moments at which a Mahimahi trace's wait is measured.
const MAX_WAITS: i64 = 4_000_000;

/// What a recording holds, and how it was read. A figure that it does not record is `None`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// The kind of file.
    pub format: Format,
    /// How the file was understood.
    pub read_as: String,
    /// What a link that follows it does.
    pub replayed_as: String,
    /// What the file cannot tell, and what to do about it.
    pub unknown: Vec<String>,
    /// Probes, lost ones included, or packets, or delivery opportunities.
    pub samples: usize,
    /// From the first sample to the last.
    pub span_s: Option<f64>,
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
    /// The standard deviation of the delay, one way and outside outages.
    pub jitter_ms: Option<f64>,
    /// When each outage starts, and how long it lasts, in seconds.
    pub outages_s: Vec<(f64, f64)>,
    /// A Mahimahi trace's mean capacity.
    pub mean_mbit_per_s: Option<f64>,
    /// The median wait for its next opportunity, from each whole millisecond. In a capture, how
    /// much later than the quickest a packet came.
    pub wait_median_ms: Option<f64>,
    /// The 95th percentile of that wait.
    pub wait_p95_ms: Option<f64>,
    /// Its 99th percentile.
    pub wait_p99_ms: Option<f64>,
    /// The longest.
    pub wait_max_ms: Option<f64>,
    /// The median payload of a captured packet.
    pub packet_bytes_median: Option<u32>,
    /// Its 95th percentile.
    pub packet_bytes_p95: Option<u32>,
    /// The largest.
    pub packet_bytes_max: Option<u32>,
    /// The payload that a captured flow carries in a second, on average.
    pub bytes_per_s: Option<f64>,
    /// The fitted link, as a scenario's `network`. It has none of the outages.
    pub link: String,
}

fn spread(sorted: &[Time]) -> [Option<f64>; 4] {
    [0.5, 0.95, 0.99, 1.0].map(|share| Some(percentile(sorted, share).as_millis_f64()))
}

fn in_seconds(outages: impl Iterator<Item = Range<Time>>) -> Vec<(f64, f64)> {
    outages.map(|it| (it.start.as_secs_f64(), (it.end - it.start).as_secs_f64())).collect()
}

impl Summary {
    pub(super) fn of_probes(
        read_as: &str,
        probes: &Probes,
        fit: &Fit,
        is_literal: bool,
    ) -> Summary {
        let samples = probes.all.len();
        let [rtt_median_ms, rtt_p95_ms, rtt_p99_ms, rtt_max_ms] = spread(&probes.sorted);
        Summary {
            read_as: read_as.to_owned(),
            replayed_as: match is_literal {
                true => "replayed sample by sample, half of each round trip each way".to_owned(),
                false => format!(
                    "too sparse to replay, so it drives the fitted link {fit} and keeps its outages"
                ),
            },
            spacing_ms: Some(probes.spacing.as_millis_f64()),
            loss: probes
                .records_loss
                .then(|| (samples - probes.sorted.len()) as f64 / samples as f64),
            duplicates: probes.duplicates,
            rtt_median_ms,
            rtt_p95_ms,
            rtt_p99_ms,
            rtt_max_ms,
            ..Summary::of_link(probes, fit)
        }
    }

    /// The figures that round trips and a capture's arrivals both give.
    fn of_link(probes: &Probes, fit: &Fit) -> Summary {
        Summary {
            samples: probes.all.len(),
            span_s: Some(probes.span().as_secs_f64()),
            jitter_ms: Some(fit.deviation().as_millis_f64()),
            outages_s: in_seconds(probes.outages.iter().map(|outage| outage.during.clone())),
            link: fit.to_string(),
            ..Summary::default()
        }
    }

    /// Takes the span and the spacing from the times that are `written` in the file, if any.
    pub(super) fn time_by(&mut self, written: &[Time]) {
        if let [first, .., last] = *written
            && written.is_sorted()
        {
            self.span_s = Some((last - first).as_secs_f64());
            self.spacing_ms = median_gap(written.iter().copied()).map(Time::as_millis_f64);
        }
    }

    /// Drops the figures that depend on an interval which is not known.
    pub(super) fn forget_times(&mut self, can_be_followed: bool) {
        (self.span_s, self.spacing_ms) = (None, None);
        self.unknown.push("the time between probes: give `interval` (--interval)".to_owned());
        if !can_be_followed {
            self.replayed_as = "no link can follow it without its interval".to_owned();
        }
    }

    /// The `packets` of a capture, whose sender has a `tick`. Each of `probes` has twice the time by
    /// which the packet of one tick was late.
    pub(super) fn of_arrivals(
        read_as: String,
        probes: &Probes,
        tick: Time,
        packets: &[(Time, u32)],
    ) -> Summary {
        let fit = Fit { latency: None, ..Fit::of(probes, true) };
        let [wait_median_ms, wait_p95_ms, wait_p99_ms, wait_max_ms] =
            spread(&probes.sorted).map(|twice| twice.map(|twice| twice / 2.0));
        let mut sizes = Vec::from_iter(packets.iter().map(|&(_, bytes)| bytes));
        sizes.sort_unstable();
        let [packet_bytes_median, packet_bytes_p95, packet_bytes_max] =
            [50, 95, 100].map(|share| Some(sizes[(sizes.len() - 1) * share / 100]));
        let length = packets[packets.len() - 1].0 - packets[0].0 + tick;
        let bytes = sizes.iter().map(|&bytes| f64::from(bytes)).sum::<f64>();

        let common = Summary::of_link(probes, &fit);
        let working =
            probes.span().as_secs_f64() - common.outages_s.iter().map(|it| it.1).sum::<f64>();
        let due = (working / tick.as_secs_f64()).round() + 1.0;
        let missing = rounded(100.0 * (1.0 - probes.ordinary().count() as f64 / due).max(0.0));
        Summary {
            read_as,
            replayed_as: "its jitter and outages come on top of the link's own latency, in both directions".to_owned(),
            unknown: vec![
                "the latency, since it was captured at one end: give the link a `latency` (--latency)".to_owned(),
                format!("lost packets from ones never sent (outside outages, {missing}% of ticks have none): give the link a `loss` (--loss)"),
                "the other direction, or the network's jitter apart from the sender's".to_owned(),
            ],
            spacing_ms: Some(tick.as_millis_f64()),
            samples: packets.len(),
            wait_median_ms,
            wait_p95_ms,
            wait_p99_ms,
            wait_max_ms,
            packet_bytes_median,
            packet_bytes_p95,
            packet_bytes_max,
            bytes_per_s: Some(bytes / length.as_secs_f64()),
            ..common
        }
    }

    /// How the file was read and is replayed, and what it cannot tell, on one line.
    pub fn note(&self) -> String {
        let unknown = self.unknown.iter().map(|what| format!("; it cannot tell {what}"));
        format!("{}; {}{}", self.read_as, self.replayed_as, String::from_iter(unknown))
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
            outages_s: in_seconds(trace.outages()),
            mean_mbit_per_s: Some(mbit),
            wait_median_ms,
            wait_p95_ms,
            wait_p99_ms,
            wait_max_ms,
            samples,
            span_s: Some(trace.length().as_secs_f64()),
            link,
            ..Summary::default()
        }
    }
}
