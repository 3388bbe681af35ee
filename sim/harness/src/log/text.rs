//! A record as one line of text.

use waylay_core::kernel::{ConfirmedTick, Fate, Lane, PeerId, PeerSet, Time, Transit};
use waylay_core::value::{Value, plain};

use super::{Header, LoggedEvent, Record, SCRIPT_EVENT, Source};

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
            Record::Payload(time, _) | Record::Metrics(time, _) => Some(*time),
            Record::Packet(transit, _) => Some(transit.sent),
            Record::End(outcome) => Some(outcome.ended),
        }
    }

    /// The record on one line.
    pub fn to_line(&self, header: &Header) -> String {
        match self {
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
            Record::State(at, tick, state) => header.line(
                at.time,
                header.peer(at.peer),
                &format!("state after tick {tick}, {} bytes", state.len()),
            ),
            Record::Payload(time, bytes) => header.line(*time, "", &hex(bytes)),
            Record::Source(at, Source { name, hash }) => {
                header.line(at.time, header.peer(at.peer), &format!("reads {name} #{hash:016x}"))
            }
            Record::Reported(at, what) => {
                let what = Value::of(what).unwrap_or_default().to_string();
                header.line(at.time, header.peer(at.peer), &what)
            }
            Record::Metrics(time, changed) => {
                header.line(*time, "", &format!("{} metrics have changed", changed.len()))
            }
            Record::Errors(at, spans) => header.line(
                at.time,
                header.peer(at.peer),
                &format!("{} spans of error", spans.len()),
            ),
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

pub(super) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

fn tick_text(first: PeerId, tick: &ConfirmedTick, header: &Header) -> String {
    let mut parts = vec![format!("confirmed by {}", header.peer(first))];
    parts.extend(header.names(tick.left).iter().map(|name| format!("{name} left")));
    parts.extend(header.names(tick.joined).iter().map(|name| format!("{name} joined")));
    parts.extend(tick.inputs.iter().map(|(peer, input)| {
        let more = if input.len() > SHOWN_BYTES {
            format!("... ({} bytes)", input.len())
        } else {
            String::new()
        };
        format!(
            "input of {} {}{more}",
            header.peer(peer),
            hex(&input[..input.len().min(SHOWN_BYTES)])
        )
    }));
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
        hex(&hash)
    )
}
