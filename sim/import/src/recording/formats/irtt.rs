//! The JSON that `irtt client -o` writes.
//!
//! Only the client's own clock is used. One-way delays rest on two clocks agreeing, and often
//! they are seconds apart.

use serde::Deserialize;
use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use crate::recording::reading::{Facts, Flows, Line, Reading};

#[derive(Deserialize)]
struct Results {
    round_trips: Vec<RoundTrip>,
    #[serde(default)]
    stats: Stats,
    #[serde(default)]
    config: Config,
}

#[derive(Default, Deserialize)]
struct Config {
    remote_address: Option<String>,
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
    receive: Stamp,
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
    rtt: Option<i64>,
}

impl RoundTrip {
    fn line(&self) -> Line {
        let Client { send, receive } = &self.timestamps.client;
        let micros = |stamp: &Stamp| {
            stamp.monotonic.or(stamp.wall).map(|nanos| Time::from_micros(nanos / 1000))
        };
        // irtt takes off the time that the server says it spent, and a coarse clock there can make
        // that more than the whole trip. The client's own two stamps are then the better figure.
        let round_trip = self.delay.rtt.map(|nanos| match micros(receive).zip(micros(send)) {
            Some((received, sent)) if nanos < 0 => received - sent,
            _ => Time::from_secs_f64(nanos as f64 / 1e9),
        });
        Line::probe(None, micros(send), round_trip.map(|time| time.max(Time::ZERO)))
    }
}

pub(in crate::recording) fn read(file: &DataFile) -> Result<Reading, Problem> {
    let mut flows = Flows::default();
    let description = "irtt's JSON, by its round-trip times".to_owned();
    for results in serde_json::Deserializer::from_str(&file.text).into_iter::<Results>() {
        let Results { round_trips, stats, config } = results.map_err(|error| {
            file.problem(format_args!("this is not irtt's JSON: {error}")).hint(
                "of JSON, only what irtt client -o writes is read; export other delays as CSV",
            )
        })?;
        let server = config.remote_address.as_deref();
        let host =
            server.and_then(|server| Some(server.rsplit_once(':')?.0.trim_matches(['[', ']'])));
        flows.turn_to(&Vec::from_iter(host.into_iter().chain(server)));
        flows.push(Line::Start { first: None });
        let flow = flows.current();
        flow.lines.extend(round_trips.iter().map(RoundTrip::line));
        flow.duplicates = flow.duplicates.saturating_add(stats.duplicates);
    }
    Ok(Reading { flows, facts: Facts { description, lists_losses: true, ..Facts::default() } })
}
