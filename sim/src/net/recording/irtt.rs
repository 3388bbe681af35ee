//! The JSON that `irtt client -o` writes.
//!
//! Only the client's own clock is used. One-way delays rest on two clocks agreeing, and often
//! they are seconds apart.

use serde::Deserialize;

use super::probes::{Probe, Reading, USUAL_INTERVAL};
use crate::kernel::Time;
use crate::value::{DataFile, Problem};

#[derive(Deserialize)]
struct Results {
    round_trips: Vec<RoundTrip>,
    #[serde(default)]
    stats: Stats,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    duplicates: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RoundTrip {
    timestamps: Timestamps,
    delay: Delay,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Timestamps {
    client: Client,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Client {
    send: Stamp,
}

/// Nanoseconds.
#[derive(Default, Deserialize)]
struct Stamp {
    monotonic: Option<i64>,
    wall: Option<i64>,
}

/// A lost probe has no round trip.
#[derive(Default, Deserialize)]
struct Delay {
    rtt: Option<u64>,
}

pub(super) fn read(file: &DataFile) -> Result<Reading, Problem> {
    let results: Results = serde_json::from_str(&file.text)
        .map_err(|error| file.problem(format_args!("this is not irtt's JSON: {error}")))?;
    let mut sent = -USUAL_INTERVAL;
    let probe = |trip: &RoundTrip| {
        let Stamp { monotonic, wall } = trip.timestamps.client.send;
        sent = monotonic
            .or(wall)
            .map_or(sent + USUAL_INTERVAL, |nanos| Time::from_micros(nanos / 1000));
        Probe {
            sent,
            round_trip: trip.delay.rtt.map(|nanos| Time::from_secs_f64(nanos as f64 / 1e9)),
        }
    };
    Ok(Reading {
        probes: results.round_trips.iter().map(probe).collect(),
        records_loss: true,
        duplicates: results.stats.duplicates,
        description: "irtt's JSON, by its round-trip times".to_owned(),
        ..Reading::default()
    })
}
