//! Records as JSON, with peers by name and times in seconds.

use serde_json::{Map, Value as Json, json};

use super::text::hex;
use super::{Header, Outcome, Record};
use crate::kernel::{Fate, Time};
use crate::value::{Span, Value};

impl Record {
    /// The record as an object whose `record` says which kind it is.
    pub fn to_json(&self, header: &Header) -> Json {
        let time = self.time().map(Time::as_secs_f64);
        match self {
            Record::Header(header) => json!({
                "record": "header",
                "name": header.name,
                "seed": header.seed,
                "duration_s": header.duration.as_secs_f64(),
                "peers": header.peers,
                "model": header.model,
                "rules": header.rules,
                "engine": header.engine,
                "notes": header.notes,
                "scenario": header.scenario,
            }),
            Record::Event(event) => {
                let what = Value::parse(&event.text, Span::NOWHERE).unwrap_or_default();
                let fields = what.as_fields().unwrap_or_default().iter();
                let fields: Map<_, _> =
                    fields.map(|field| (field.name.to_string(), to_json(&field.value))).collect();
                let peer = event.peer.map(|peer| header.peer(peer));
                json!({ "record": "event", "time_s": time, "peer": peer, "tick": event.tick, "name": event.name(), "fields": fields })
            }
            Record::Tick(at, tick) => json!({
                "record": "tick",
                "time_s": time,
                "peer": header.peer(at.peer),
                "tick": tick.tick,
                "joined": header.names(tick.joined),
                "left": header.names(tick.left),
                "inputs": Map::from_iter(tick.inputs.iter().map(|(peer, input)| (header.peer(peer).to_owned(), hex(input).into()))),
                "checksum": tick.checksum.map(|checksum| format!("{checksum:016x}")),
            }),
            Record::Packet(transit, hash) => {
                let (fate, arrivals) = match transit.fate {
                    Fate::Arrives(arrival) => ("arrives", vec![arrival]),
                    Fate::Duplicated(first, second) => ("duplicated", vec![first, second]),
                    Fate::Held => ("held", vec![]),
                    Fate::Lost => ("lost", vec![]),
                    Fate::Cut => ("cut", vec![]),
                    Fate::Overflowed => ("overflowed", vec![]),
                    Fate::TooBig => ("too_big", vec![]),
                };
                json!({
                    "record": "packet",
                    "time_s": time,
                    "from": header.peer(transit.from),
                    "to": header.peer(transit.to),
                    "lane": header.lane(transit.lane),
                    "bytes": transit.bytes,
                    "hash": hex(hash),
                    "fate": fate,
                    "arrivals_s": Vec::from_iter(arrivals.into_iter().map(Time::as_secs_f64)),
                })
            }
            Record::State(at, tick, state) => {
                let state = to_json(&Value::parse(state, Span::NOWHERE).unwrap_or_default());
                json!({ "record": "state", "time_s": time, "peer": header.peer(at.peer), "tick": tick, "state": state })
            }
            Record::End(outcome) => Map::from_iter(
                [("record".to_owned(), "end".into())].into_iter().chain(outcome.to_json()),
            )
            .into(),
        }
    }
}

/// A number beyond JSON's range becomes text.
fn to_json(value: &Value) -> Json {
    serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into())
}

impl Outcome {
    /// The outcome as an object. The digest is text, since JSON's numbers are too short for it.
    pub fn to_json(&self) -> Map<String, Json> {
        let violations = self.violations.iter().map(|violation| {
            json!({ "invariant": violation.invariant, "time_s": violation.time.as_secs_f64(), "message": violation.message, "tick": violation.ticks.as_ref().map(|ticks| ticks.end()), "details": violation.details })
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
            ("expectations", json!(self.verdicts)),
            ("remarks", json!(self.remarks)),
            ("metrics", Map::from_iter(metrics).into()),
        ];
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}
