//! Records as JSON, with peers by name and times in seconds.

use hex::encode as hex;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use smallvec::{SmallVec, smallvec};
use waylay_core::checks::Reading;
use waylay_core::kernel::{Fate, Reported, Tick, Time};
use waylay_core::value::{Kind, Span, Value};
use waylay_netcode::motion::ErrorSpan;

use super::{Header, Input, Outcome, Record};

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Object<'a> {
    Header {
        name: &'a str,
        seed: u64,
        duration_s: f64,
        peers: &'a [String],
        model: &'a str,
        rules: u32,
        engine: &'a str,
        checksum_method: &'a str,
        notes: &'a [String],
        scenario: &'a str,
    },
    Event {
        time_s: f64,
        peer: Option<&'a str>,
        tick: Option<Tick>,
        name: &'a str,
        fields: Map<String, Json>,
    },
    Tick {
        time_s: f64,
        peer: &'a str,
        tick: Tick,
        joined: Vec<&'a str>,
        left: Vec<&'a str>,
        inputs: Map<String, Json>,
        checksum: Option<String>,
    },
    Packet {
        time_s: f64,
        from: &'a str,
        to: &'a str,
        lane: &'a str,
        bytes: u32,
        hash: String,
        fate: &'static str,
        arrivals_s: SmallVec<[f64; 2]>,
    },
    State {
        time_s: f64,
        peer: &'a str,
        tick: Tick,
        state: Json,
    },
    End(Map<String, Json>),
    Payload {
        time_s: f64,
        hex: String,
    },
    Source {
        time_s: f64,
        peer: &'a str,
        name: &'a str,
        hash: String,
    },
    Reported {
        time_s: f64,
        peer: &'a str,
        report: &'a Reported<String>,
    },
    Metrics {
        time_s: f64,
        changed: &'a [(String, Reading)],
    },
    Errors {
        time_s: f64,
        peer: &'a str,
        spans: &'a [ErrorSpan],
    },
    Started {
        time_s: f64,
        peer: &'a str,
        life: u16,
    },
    Pump {
        time_s: f64,
        inputs: Vec<String>,
        arrivals: Vec<Json>,
    },
    Sent {
        time_s: f64,
        to: &'a str,
        lane: &'a str,
        bytes: u32,
        hash: String,
    },
    Restored {
        time_s: f64,
        next_tick: Tick,
        players: Vec<&'a str>,
        bytes: usize,
    },
    Checksum {
        time_s: f64,
        tick: Tick,
        value: &'a str,
    },
    Probe {
        time_s: f64,
        to: &'a str,
        sent_s: f64,
        round_trip_ms: Option<f64>,
    },
}

impl Record {
    /// The record as an object whose `record` says which kind it is, for `serde_json` to write.
    pub fn to_json<'a>(&'a self, header: &'a Header) -> impl Serialize {
        let time_s = self.time().unwrap_or_default().as_secs_f64();
        let parse = |text| Value::parse(text, Span::NOWHERE).unwrap_or_default();
        match self {
            Record::Header(header) => Object::Header {
                name: &header.name,
                seed: header.seed,
                duration_s: header.duration.as_secs_f64(),
                peers: &header.peers,
                model: &header.model,
                rules: header.rules,
                engine: &header.engine,
                checksum_method: &header.checksum_method,
                notes: &header.notes,
                scenario: &header.scenario,
            },
            Record::Event(event) => Object::Event {
                time_s,
                peer: event.peer.map(|peer| header.peer(peer)),
                tick: event.tick,
                name: event.name(),
                fields: fields_of(&parse(&event.text)),
            },
            Record::Tick(at, tick) => Object::Tick {
                time_s,
                peer: header.peer(at.peer),
                tick: tick.tick,
                joined: header.names(tick.joined),
                left: header.names(tick.left),
                inputs: (tick.inputs.iter())
                    .map(|(peer, input)| (header.peer(peer).to_owned(), hex(input).into()))
                    .collect(),
                checksum: tick.checksum.map(|checksum| format!("{checksum:016x}")),
            },
            Record::Packet(transit, hash) => {
                let (fate, arrivals_s) = fate_and_arrivals(transit.fate);
                Object::Packet {
                    time_s,
                    from: header.peer(transit.from),
                    to: header.peer(transit.to),
                    lane: header.lane(transit.lane),
                    bytes: transit.bytes,
                    hash: hex(hash),
                    fate,
                    arrivals_s,
                }
            }
            Record::State(at, tick, state) => Object::State {
                time_s,
                peer: header.peer(at.peer),
                tick: *tick,
                state: json!(parse(state)),
            },
            Record::Reported(at, report) => {
                Object::Reported { time_s, peer: header.peer(at.peer), report }
            }
            Record::Metrics(_, changed) => Object::Metrics { time_s, changed },
            Record::Errors(at, spans) => {
                Object::Errors { time_s, peer: header.peer(at.peer), spans }
            }
            Record::Started(at, start) => {
                Object::Started { time_s, peer: header.peer(at.peer), life: start.life }
            }
            Record::Pump(_, pump) => Object::Pump {
                time_s,
                inputs: pump.inputs.iter().map(Input::to_text).collect(),
                arrivals: Vec::from_iter(pump.arrivals.iter().map(|it| {
                    json!({ "from": header.peer(it.from), "lane": header.lane(it.lane), "hex": hex(&it.bytes) })
                })),
            },
            Record::Sent(_, sent) => Object::Sent {
                time_s,
                to: header.peer(sent.to),
                lane: header.lane(sent.lane),
                bytes: sent.bytes,
                hash: hex(sent.hash),
            },
            Record::Restored(_, saved) => Object::Restored {
                time_s,
                next_tick: saved.next_tick,
                players: header.names(saved.players),
                bytes: saved.bytes.len(),
            },
            Record::Checksum(_, tick, value) => Object::Checksum { time_s, tick: *tick, value },
            Record::Probe(_, probe) => Object::Probe {
                time_s,
                to: header.peer(probe.to),
                sent_s: probe.sent.as_secs_f64(),
                round_trip_ms: probe.round_trip.map(Time::as_millis_f64),
            },
            Record::End(outcome) => Object::End(outcome.to_json()),
            Record::Payload(_, bytes) => Object::Payload { time_s, hex: hex(bytes) },
            Record::Source(at, source) => Object::Source {
                time_s,
                peer: header.peer(at.peer),
                name: &source.name,
                hash: format!("{:016x}", source.hash),
            },
        }
    }
}

fn fate_and_arrivals(fate: Fate) -> (&'static str, SmallVec<[f64; 2]>) {
    match fate {
        Fate::Arrives(arrival) => ("arrives", smallvec![arrival.as_secs_f64()]),
        Fate::Duplicated(first, second) => {
            ("duplicated", smallvec![first.as_secs_f64(), second.as_secs_f64()])
        }
        Fate::Held => ("held", smallvec![]),
        Fate::Lost => ("lost", smallvec![]),
        Fate::Cut => ("cut", smallvec![]),
        Fate::Overflowed => ("overflowed", smallvec![]),
        Fate::TooBig => ("too_big", smallvec![]),
    }
}

/// An event's values by name or, if they have none, by place.
fn fields_of(event: &Value) -> Map<String, Json> {
    match (event.as_fields(), &event.kind) {
        (Some(fields), _) => {
            fields.iter().map(|field| (field.name.to_string(), json!(field.value))).collect()
        }
        (None, Kind::Tuple(_, items)) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string(), json!(item))).collect()
        }
        _ => Map::new(),
    }
}

impl Outcome {
    /// The outcome as an object. The digest is text, since JSON's numbers are too short for it.
    pub fn to_json(&self) -> Map<String, Json> {
        let violations = self.violations.iter().map(|violation| {
            json!({
                "invariant": violation.invariant,
                "time_s": violation.time.as_secs_f64(),
                "message": violation.message,
                "tick": violation.ticks.as_ref().map(|ticks| ticks.end()),
                "details": violation.details
            })
        });
        let verdicts = self.verdicts.iter().map(|verdict| {
            json!({
                "expectation": verdict.expectation,
                "held": verdict.held,
                "found": verdict.found,
                "time_s": verdict.time.map(Time::as_secs_f64)
            })
        });
        let number = |value: f64| {
            if value.fract() == 0.0 && value.abs() < 1e15 {
                json!(value as i64)
            } else {
                json!(value)
            }
        };
        let metrics = self
            .metrics
            .iter()
            .map(|(name, value)| (name.clone(), value.map_or(Json::Null, number)));
        let entries = [
            ("passed", self.passed().into()),
            ("digest", format!("{:016x}", self.digest).into()),
            ("ended_s", self.ended.as_secs_f64().into()),
            ("violations", violations.collect()),
            ("expectations", verdicts.collect()),
            ("remarks", json!(self.remarks)),
            ("metrics", Map::from_iter(metrics).into()),
        ];
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}
