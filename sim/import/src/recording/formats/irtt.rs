//! The JSON that `irtt client -o` writes.
//!
//! Only the client's own clock is used. One-way delays rest on two clocks agreeing, and often
//! they are seconds apart.

use serde::Deserialize;
use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use crate::recording::flows::Flows;
use crate::recording::samples::{Facts, Sample, Stamp, Stamped};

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
    send: Nanos,
    receive: Nanos,
}

#[derive(Default, Deserialize)]
struct Nanos {
    monotonic: Option<i64>,
    wall: Option<i64>,
}

/// A lost probe has no round trip.
#[derive(Default, Deserialize)]
struct Delay {
    rtt: Option<i64>,
}

impl RoundTrip {
    fn sample(&self) -> Sample {
        let Client { send, receive } = &self.timestamps.client;
        let micros = |stamp: &Nanos| {
            stamp.monotonic.or(stamp.wall).map(|nanos| Time::from_micros(nanos / 1000))
        };
        // irtt takes off the time that the server says it spent, and a coarse clock there can make
        // that more than the whole trip. The client's own two stamps are then the better figure.
        let round_trip = self.delay.rtt.map(|nanos| match micros(receive).zip(micros(send)) {
            Some((received, sent)) if nanos < 0 => received - sent,
            _ => Time::from_secs_f64(nanos as f64 / 1e9),
        });
        Sample::new(
            None,
            micros(send).map_or(Stamp::None, Stamp::At),
            round_trip.map(|time| time.max(Time::ZERO)),
        )
    }
}

pub(super) fn read(file: &DataFile, flows: &mut Flows) -> Result<Facts, Problem> {
    for results in serde_json::Deserializer::from_str(&file.text).into_iter::<Results>() {
        let Results { round_trips, stats, config } = results.map_err(|error| {
            file.problem(format_args!("this is not irtt's JSON: {error}")).hint(
                "of JSON, only what irtt client -o writes is read; export other delays as CSV",
            )
        })?;
        let server = config.remote_address.as_deref();
        let host =
            server.and_then(|server| Some(server.rsplit_once(':')?.0.trim_matches(['[', ']'])));
        flows.start(&Vec::from_iter(host.into_iter().chain(server)), None);
        let flow = flows.current();
        round_trips.iter().for_each(|trip| flow.push(trip.sample()));
        flow.duplicates = flow.duplicates.saturating_add(stats.duplicates);
    }
    Ok(Facts {
        lists_losses: true,
        ..Facts::new("irtt's JSON, by its round-trip times", Stamped::Sending)
    })
}
