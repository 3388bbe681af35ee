//! Captured packets: pcap, pcapng, and Wireshark's CSV.
//!
//! One flow is taken out of a capture first, and written as Wireshark's CSV. That extract is what
//! is read, and what a log holds: it has no payload, and nobody else's traffic.

mod pcap;
mod wireshark;

pub(super) use wireshark::is_export;

use std::collections::{BTreeMap, BTreeSet};

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use crate::recording::reading::{Flow, Line, Offer, choose};
use crate::recording::{Format, RecordingOptions};

/// A flow with fewer packets, such as a look-up of a name, is passed over unless it is asked for.
const FEWEST: usize = 16;

/// The first line of the extract of a capture that ends in the middle of a packet.
const CUT_SHORT: &str = "# The capture is cut short.\n";

/// A request that is seen again within this time was captured on two interfaces.
const SEEN_TWICE: Time = Time::from_millis(1);

#[derive(Clone, Copy)]
enum Content {
    /// A UDP packet with a payload of this many bytes.
    Datagram(u32),
    /// An ICMP echo request, or its reply.
    Echo { is_reply: bool, id: u16, number: u16 },
}

/// The packets that go one way between two ports, or the pings of one host by another.
#[derive(Default)]
struct Stream {
    /// The sender and the receiver, or for pings the one that asks and the one that answers.
    hosts: [String; 2],
    ports: Option<[u16; 2]>,
    /// What Wireshark calls its packets.
    protocol: String,
    packets: Vec<(Time, Content)>,
}

impl Stream {
    fn is_of_pings(&self) -> bool {
        matches!(self.packets[0].1, Content::Echo { .. })
    }

    /// Its full name, and then the shorter ones that may be enough to pick it.
    fn names(&self) -> Vec<String> {
        let [from, to] = &self.hosts;
        let Some([from_port, to_port]) = self.ports else {
            let (kind, short) =
                if self.is_of_pings() { ("ping", to) } else { (&*self.protocol, from) };
            return vec![format!("{kind} from {from} to {to}"), short.clone()];
        };
        let end = |host: &String, port| match host.contains(':') {
            true => format!("[{host}]:{port}"),
            false => format!("{host}:{port}"),
        };
        let (sender, receiver) = (end(from, from_port), end(to, to_port));
        vec![format!("{sender} to {receiver}"), sender, from.clone(), from_port.to_string()]
    }
}

/// The one of `streams` that is `wanted`, or else the only one of any size, in order of time.
fn take(mut streams: Vec<Stream>, wanted: Option<&str>, path: &str) -> Result<Stream, Problem> {
    if streams.is_empty() {
        return Err(Problem::new(format!("{path}: this capture has no UDP packets, and no pings"))
            .hint(
                "TCP hides losses and delays by sending again; record a ping beside such a game",
            ));
    }
    let is_large = |stream: &Stream| stream.packets.len() >= FEWEST;
    let is_wanted =
        |stream: &Stream| wanted.is_some_and(|it| stream.names().contains(&it.to_owned()));
    let has_rival = streams.iter().any(|it| is_large(it) && (wanted.is_none() || is_wanted(it)));
    if has_rival || streams.iter().any(is_large) && !streams.iter().any(is_wanted) {
        streams.retain(is_large);
    }
    let offers = streams.iter().map(|it| Offer { names: it.names(), samples: it.packets.len() });
    let chosen = choose(&Vec::from_iter(offers), wanted, (path, "packets"))?;
    let mut stream = streams.swap_remove(chosen);
    stream.packets.sort_by_key(|&(time, _)| time);
    Ok(stream)
}

/// The text of the file at `path`, or if it is a capture the extract of the flow that is asked for.
pub(in crate::recording) fn to_text(
    path: &str,
    bytes: Vec<u8>,
    options: &RecordingOptions,
) -> Result<DataFile, Problem> {
    let (streams, is_cut_short) = if pcap::is_capture(&bytes) {
        if options.format.is_some_and(|format| format != Format::Capture)
            || options.are_of_a_table()
        {
            return Err(Problem::new(format!("{path}: this is a capture of packets"))
                .hint("leave out `format`, `column`, `unit` and `one_way`"));
        }
        pcap::read(&bytes).map_err(|flaw| Problem::new(format!("{path}: {flaw}")))?
    } else {
        let file = DataFile::decode(path, bytes);
        if super::of(&file, options) != Ok(Format::Capture) {
            return Ok(file);
        }
        (wireshark::read(&file)?, file.text.starts_with(CUT_SHORT))
    };
    let stream = take(streams, options.flow.as_deref(), path)?;
    let remark = if is_cut_short { CUT_SHORT } else { "" };
    Ok(DataFile::new(path, remark.to_owned() + &wireshark::write(&stream)))
}

/// One flow of a capture.
pub(in crate::recording) enum Captured {
    /// Requests, each with its reply.
    Pings(Flow),
    /// When each packet came, in order, and the bytes of its payload.
    Datagrams(Vec<(Time, u32)>),
}

/// Reads the flow that is `wanted` from Wireshark's CSV, and says what it is.
pub(in crate::recording) fn read(
    file: &DataFile,
    wanted: Option<&str>,
) -> Result<(Captured, String), Problem> {
    let stream = take(wireshark::read(file)?, wanted, &file.path)?;
    let remark = if file.text.starts_with(CUT_SHORT) { ", which is cut short" } else { "" };
    let description = format!("the flow {} of a capture{remark}", stream.names()[0]);
    let datagrams = stream.packets.iter().filter_map(|&(time, content)| match content {
        Content::Datagram(bytes) => Some((time, bytes)),
        Content::Echo { .. } => None,
    });
    Ok(match stream.is_of_pings() {
        true => (Captured::Pings(pings(&stream.packets)), description),
        false => (Captured::Datagrams(datagrams.collect()), description),
    })
}

/// Pairs each request with its reply.
fn pings(packets: &[(Time, Content)]) -> Flow {
    let (mut flow, mut requests, mut ids) = (Flow::default(), BTreeMap::new(), BTreeSet::new());
    let mut longest = Time::ZERO;
    for &(time, content) in packets {
        let Content::Echo { is_reply, id, number } = content else { continue };
        match (is_reply, requests.get(&(id, number)).map(|&place: &usize| &mut flow.lines[place])) {
            (true, Some(Line::Probe { stamp, round_trip: Some(took), .. })) => {
                flow.duplicates += usize::from(time - *stamp - *took > SEEN_TWICE);
            }
            (true, Some(Line::Probe { stamp, round_trip, .. })) => {
                longest = longest.max(*round_trip.insert(time - *stamp));
            }
            (true, _) => {}
            (false, Some(Line::Probe { stamp, .. })) if time - *stamp <= SEEN_TWICE => {}
            (false, _) => {
                flow.lines.extend(ids.insert(id).then_some(Line::Start { first: None }));
                requests.insert((id, number), flow.lines.len());
                flow.lines.push(Line::probe(None, Some(time), None));
            }
        }
    }
    // The capture may have ended while the last replies were on their way.
    let end = packets[packets.len() - 1].0;
    let is_pending = |line: &mut Line| matches!(*line, Line::Probe { stamp, round_trip: None, .. } if end - stamp < longest);
    while flow.lines.pop_if(is_pending).is_some() {}
    flow
}
