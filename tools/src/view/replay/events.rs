//! The event list, with each move's events tied together.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use waylay::kernel::{PeerId, Tick, Time};
use waylay::log::{Header, LoggedEvent, PRINTED_EVENT};
use waylay::value::{Span as Place, Value};

use super::programs;
use crate::view::pack::{Interner, Pack, Plain, Steady};
use crate::view::timeline::Span;

/// When each peer put commands into its input for a tick.
pub(super) type Submissions = BTreeMap<(PeerId, Tick), Time>;

/// An event, and the number of the move that it is about, or 0.
type Row = (LoggedEvent, i32);

/// Lists `events`, which are in order, with a `Submitted` at the start of each move.
pub(super) fn pack(
    events: Vec<LoggedEvent>,
    submissions: &Submissions,
    (header, span): (&Header, Span),
    pack: &mut Pack,
) -> Json {
    let handovers = Vec::from_iter(events.iter().filter_map(|event| handover(event, header)));
    let mut rows = follow_moves(events, submissions, header);
    rows.retain(|(event, _)| span.contains(event.time));
    rows.sort_by_key(|(event, _)| event.time);

    let mut catalogue = Interner::default();
    let [mut times, mut ticks, mut texts]: [Steady; 3] = Default::default();
    let [mut peers, mut moves]: [Plain; 2] = Default::default();
    let mut printed = vec![Steady::default(); header.peers.len()];
    for (row, (event, number)) in (0..).zip(&rows) {
        let line = programs::played(header).then(|| programs::printed(event)).flatten();
        // A line is shown, and searched, as it was printed and not as RON would quote it.
        let text = line.and_then(|(peer, line)| {
            printed.get_mut(peer.index())?.push(row);
            Some(format!("{PRINTED_EVENT}({line})"))
        });
        times.push(((event.time - span.from).as_micros() / 10) as i32);
        ticks.push(event.tick.map_or(-1, |tick| tick.0 as i32));
        texts.push(catalogue.number(text.as_ref().unwrap_or(&event.text)));
        peers.push(event.peer.map_or(-1, |peer| peer.0.into()));
        moves.push(*number);
    }
    json!({
        "times": pack.add(&times), "ticks": pack.add(&ticks), "texts": pack.add(&texts),
        "peers": pack.add(&peers), "moves": pack.add(&moves), "catalogue": catalogue.pack(pack),
        "handovers": handovers, "printed": Vec::from_iter(printed.iter().map(|it| pack.add(it))),
    })
}

/// The fields of an event in strict state, if one of them may be called `field`.
fn fields(event: &LoggedEvent, field: &str) -> Option<Value> {
    event.tick.filter(|_| event.text.contains(field))?;
    Value::parse(&event.text, Place::NOWHERE).ok()
}

fn peer_in(fields: &Value, field: &str, header: &Header) -> Option<PeerId> {
    let name = fields.field(field)?.as_str()?;
    Some(PeerId(header.peers.iter().position(|peer| peer == name)? as u8))
}

/// An event whose `from` and `to` are peers passes something between them, as a migration does.
fn handover(event: &LoggedEvent, header: &Header) -> Option<Json> {
    let fields = fields(event, "to: \"")?;
    let (from, to) = (peer_in(&fields, "from", header)?, peer_in(&fields, "to", header)?);
    let what = fields.as_fields()?.first()?.value.as_str().unwrap_or(event.name());
    Some(json!({ "time": event.time.as_secs_f64(), "from": from, "to": to, "what": what }))
}

/// A move is named by the fields `by`, a peer, and `id`. Its first event is on the tick that its
/// command was given for.
fn follow_moves(events: Vec<LoggedEvent>, submissions: &Submissions, header: &Header) -> Vec<Row> {
    let (mut rows, mut numbers) = (Vec::with_capacity(events.len()), BTreeMap::new());
    for event in events {
        let name = fields(&event, "id: ").and_then(|fields| {
            Some((peer_in(&fields, "by", header)?, fields.field("id")?.to_string(), event.tick?))
        });
        let number = name.map_or(0, |(by, id, tick)| {
            let next = numbers.len() as i32 + 1;
            *numbers.entry((by, id.clone())).or_insert_with(|| {
                rows.extend(submissions.get(&(by, tick)).map(|&time| {
                    let text =
                        format!("Submitted(by: {:?}, id: {id}, for_tick: {tick})", header.peer(by));
                    (LoggedEvent { time, peer: Some(by), tick: None, text }, next)
                }));
                next
            })
        });
        rows.push((event, number));
    }
    rows
}
