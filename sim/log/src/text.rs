//! A record as one line of text.

use hex::encode as hex;
use waylay_core::kernel::{ConfirmedTick, Fate, Lane, Moment, PeerId, PeerSet, Time, Transit};
use waylay_core::value::{Value, plain};

use super::{Header, Input, LoggedEvent, Probe, Pump, Record, SCRIPT_EVENT, Sent, Source};

/// The most bytes of an input that are shown.
const SHOWN_BYTES: usize = 24;

impl Header {
    /// The name of `peer`.
    pub fn peer(&self, peer: PeerId) -> &str {
        self.peers.get(peer.index()).map_or("?", String::as_str)
    }

    /// The name of `lane`.
    pub fn lane(&self, lane: Lane) -> &str {
        self.lanes.get(lane.index()).map_or("?", String::as_str)
    }

    pub(super) fn names(&self, peers: PeerSet) -> Vec<&str> {
        peers.into_iter().map(|peer| self.peer(peer)).collect()
    }

    /// When, who and what, in columns.
    pub(super) fn line(&self, time: Time, who: &str, what: &str) -> String {
        let width =
            self.peers.iter().map(|name| name.chars().count()).max().unwrap_or(0).clamp(10, 24);
        let (who, what) = (plain(who), plain(what));
        let millis = time.as_micros().saturating_add(500) / 1000;
        format!("{:>5}.{:03}s  {who:width$}  {what}", millis / 1000, millis.abs() % 1000)
    }
}

impl Record {
    /// When it happened, in true time. The header has none.
    pub fn time(&self) -> Option<Time> {
        match self {
            Record::Header(_) => None,
            Record::Event(event) => Some(event.time),
            Record::Tick(at, _) | Record::State(at, ..) | Record::Source(at, _) => Some(at.time),
            Record::Reported(at, _) | Record::Errors(at, _) => Some(at.time),
            Record::Started(at, _) | Record::Pump(at, _) | Record::Sent(at, _) => Some(at.time),
            Record::Restored(at, _) | Record::Checksum(at, ..) | Record::Probe(at, _) => {
                Some(at.time)
            }
            Record::Payload(time, _) | Record::Metrics(time, _) => Some(*time),
            Record::Packet(transit, _) => Some(transit.sent),
            Record::End(outcome) => Some(outcome.ended),
        }
    }

    /// The record on one line.
    pub fn to_line(&self, header: &Header) -> String {
        let on = |at: &Moment, what: String| header.line(at.time, header.peer(at.peer), &what);
        match self {
            Record::Started(at, start) => on(at, format!("starts, in life {}", start.life)),
            Record::Pump(at, pump) => on(at, pump_text(pump, header)),
            Record::Sent(at, Sent { to, lane, bytes, hash }) => {
                let (to, lane) = (header.peer(*to), header.lane(*lane));
                on(at, format!("to {to}: {lane}, {bytes} bytes #{}", hex(hash)))
            }
            Record::Restored(at, saved) => on(
                at,
                format!(
                    "takes over the state before tick {}, {} bytes",
                    saved.next_tick,
                    saved.bytes.len()
                ),
            ),
            Record::Checksum(at, tick, value) => {
                on(at, format!("checksum {value} after tick {tick}"))
            }
            Record::Probe(at, Probe { to, sent, round_trip }) => {
                let took = round_trip.map_or("is lost".to_owned(), |time| format!("takes {time}"));
                on(at, format!("the round trip to {} from {sent} {took}", header.peer(*to)))
            }
            Record::Header(header) => header.line(Time::ZERO, "start", &header.name),
            Record::Event(event) => event.to_line(header),
            Record::Tick(at, tick) => header.line(
                at.time,
                &format!("tick {}", tick.tick),
                &tick_text(at.peer, tick, header),
            ),
            Record::Packet(transit, hash) => header.line(
                transit.sent,
                header.peer(transit.from),
                &packet_text(transit, *hash, header),
            ),
            Record::State(at, tick, state) => {
                on(at, format!("state after tick {tick}, {} bytes", state.len()))
            }
            Record::Payload(time, bytes) => header.line(*time, "", &hex(bytes)),
            Record::Source(at, Source { name, hash }) => {
                on(at, format!("reads {name} #{hash:016x}"))
            }
            Record::Reported(at, what) => {
                let what = Value::of(what).unwrap_or_default().to_string();
                header.line(at.time, header.peer(at.peer), &what)
            }
            Record::Metrics(time, changed) => {
                header.line(*time, "", &format!("{} metrics have changed", changed.len()))
            }
            Record::Errors(at, spans) => on(at, format!("{} spans of error", spans.len())),
            Record::End(outcome) => {
                header.line(outcome.ended, "end", &format!("digest {:016x}", outcome.digest))
            }
        }
    }
}

impl LoggedEvent {
    pub(super) fn to_line(&self, header: &Header) -> String {
        let action = self
            .text
            .strip_prefix(SCRIPT_EVENT)
            .and_then(|rest| rest.strip_prefix("(action: ")?.strip_suffix(')'));
        match (self.tick, self.peer) {
            (Some(tick), _) => header.line(self.time, &format!("tick {tick}"), &self.text),
            (None, Some(peer)) => header.line(self.time, header.peer(peer), &self.text),
            (None, None) => header.line(self.time, "script", action.unwrap_or(&self.text)),
        }
    }
}

impl Input {
    pub(super) fn to_text(&self) -> String {
        match self {
            Input::Bytes(_, bytes) => shortened(bytes),
            Input::Action(action) => action.clone(),
            Input::Leave => "Leave".to_owned(),
        }
    }
}

fn shortened(bytes: &[u8]) -> String {
    match bytes.len() {
        ..=SHOWN_BYTES => hex(bytes),
        length => format!("{}... ({length} bytes)", hex(&bytes[..SHOWN_BYTES])),
    }
}

fn pump_text(pump: &Pump, header: &Header) -> String {
    let inputs = pump.inputs.iter().map(|input| format!("input {}", input.to_text()));
    let arrivals = pump.arrivals.iter().map(|arrival| {
        let (from, lane) = (header.peer(arrival.from), header.lane(arrival.lane));
        format!("from {from}: {lane}, {} bytes", arrival.bytes.len())
    });
    let parts = Vec::from_iter(inputs.chain(arrivals));
    if parts.is_empty() { "wakes".to_owned() } else { parts.join("; ") }
}

fn tick_text(first: PeerId, tick: &ConfirmedTick, header: &Header) -> String {
    let mut parts = vec![format!("confirmed by {}", header.peer(first))];
    parts.extend(header.names(tick.left).iter().map(|name| format!("{name} left")));
    parts.extend(header.names(tick.joined).iter().map(|name| format!("{name} joined")));
    let inputs = tick.inputs.iter();
    parts.extend(
        inputs.map(|(peer, input)| format!("input of {} {}", header.peer(peer), shortened(input))),
    );
    parts.extend(tick.checksum.map(|checksum| format!("state {checksum:016x}")));
    parts.join(", ")
}

fn packet_text(transit: &Transit, hash: [u8; 4], header: &Header) -> String {
    let delay = |arrival: Time| {
        Time::from_micros(arrival.as_micros().saturating_sub(transit.sent.as_micros()))
    };
    let fate = match transit.fate {
        Fate::Arrives(arrival) => format!("takes {}", delay(arrival)),
        Fate::Duplicated(first, second) => {
            format!("takes {}, and its copy {}", delay(first), delay(second))
        }
        Fate::Held => "held".to_owned(),
        Fate::Lost => "lost".to_owned(),
        Fate::Cut => "dropped by a fault".to_owned(),
        Fate::Overflowed => "dropped by a full queue".to_owned(),
        Fate::TooBig => "larger than the MTU".to_owned(),
    };
    format!(
        "to {}: {}, {} bytes #{}, {fate}",
        header.peer(transit.to),
        header.lane(transit.lane),
        transit.bytes,
        hex(hash)
    )
}
