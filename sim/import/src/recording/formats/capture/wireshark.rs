//! Wireshark's packet list as CSV, and the fields that `tshark -T fields -E header=y` prints.

use std::collections::BTreeMap;
use std::fmt::Write;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::stream::{Content, Stream};
use crate::recording::formats::table::clock;
use crate::recording::formats::table::columns::Column;
use crate::stamps::Unit;
use crate::table::{Row, Table};

/// The names that each column may have, in lower case and without `_ws.col.` or spaces.
const TIME: &[&str] =
    &["frame.time_epoch", "frame.time_relative", "frame.time", "time", "cls_time"];
const HOSTS: [&[&str]; 2] = [
    &["source", "def_src", "ip.src", "ipv6.src"],
    &["destination", "def_dst", "ip.dst", "ipv6.dst"],
];
const PORTS: [&[&str]; 2] = [
    &["udp.srcport", "sourceport", "srcport"],
    &["udp.dstport", "destinationport", "destport", "dstport"],
];
const FRAME_LENGTH: &[&str] = &["length", "frame.len", "packet_length"];

/// How the names start of common protocols that are not carried by UDP.
const NOT_UDP: [&str; 12] =
    ["TCP", "TLS", "SSL", "SSH", "HTTP", "WebSocket", "ARP", "ICMP", "IGMP", "STP", "LLDP", "IPv"];

/// The bytes of Ethernet, IP and UDP headers in a frame, for IPv4 and IPv6, until a row shows
/// that the frames of this capture have others.
const HEADERS: [u32; 2] = [42, 62];

fn plain_name(name: &str) -> String {
    name.to_lowercase().replace("_ws.col.", "").replace(' ', "")
}

/// Whether the header of `file` names the columns of a packet list.
pub(super) fn has_header(file: &DataFile) -> bool {
    let lines = file.text.lines().take(20).filter(|line| line.len() < 2000);
    lines.map(plain_name).any(|line| {
        let has =
            |names: &[&str]| line.split([',', ';', '\t', '|', '"']).any(|it| names.contains(&it));
        has(TIME)
            && HOSTS.iter().all(|names| has(names))
            && (has(&["info"]) || has(PORTS[0]) || has(&["protocol"]) && has(FRAME_LENGTH))
    })
}

/// The columns that have one of `names`, in that order.
fn columns(table: &Table, names: &[&str]) -> Vec<usize> {
    let header = Vec::from_iter(table.header().into_iter().flatten().map(|it| plain_name(it)));
    names.iter().filter_map(|name| header.iter().position(|it| it == name)).collect()
}

/// The first text in `columns`.
fn text<'a>(row: Row<'a>, columns: &[usize]) -> &'a str {
    columns.iter().map(|&column| row.text(column)).find(|text| !text.is_empty()).unwrap_or_default()
}

/// The digits that follow `label` in `info`.
fn after<'a>(info: &'a str, label: &str) -> Option<&'a str> {
    info.split_once(label)?.1.split(|c: char| !c.is_ascii_hexdigit()).next()
}

/// The ports in `7777 → 50000 Len=100`, whatever has become of the arrow. A port may be written
/// with its name, as `cbt(7777)`.
fn ports_in(info: &str) -> Option<[u16; 2]> {
    let port = |word: &str| word.trim_end_matches(')').rsplit('(').next()?.parse().ok();
    let mut words = info.split_whitespace();
    Some([port(words.next()?)?, port(words.nth(1)?)?]).filter(|_| info.contains("Len="))
}

/// `Echo (ping) reply id=0x0001, seq=5/1280, ttl=57`
fn echo_in(info: &str) -> Option<Content> {
    let rest = info.strip_prefix("Echo (ping) ")?;
    let id = u16::from_str_radix(after(rest, "id=0x")?, 16).ok()?;
    Some(Content::Echo {
        is_reply: rest.starts_with("reply"),
        id,
        number: after(rest, "seq=")?.parse().ok()?,
    })
}

pub(super) fn read(file: &DataFile) -> Result<Vec<Stream>, Problem> {
    let table = Table::parse(file)?;
    let [time, protocol, info, udp_length, frame_length] =
        [TIME, &["protocol"], &["info"], &["udp.length"], FRAME_LENGTH]
            .map(|it| columns(&table, it));
    let [hosts, ports] = [HOSTS, PORTS].map(|ends| ends.map(|names| columns(&table, names)));
    let time = time.first().filter(|_| hosts.iter().all(|columns| !columns.is_empty()));
    let time = time.ok_or_else(|| {
        file.problem("found no columns for Time, Source and Destination")
            .hint("in Wireshark, use File > Export Packet Dissections > As CSV")
    })?;
    let (stamps, _) = clock::read(&Column::new(&table, *time), Some(Unit::S))
        .map_err(|it| it.hint("each row needs a time, in seconds or as on a clock"))?;
    let times = Vec::from_iter(stamps.into_iter().filter_map(|stamp| stamp.time()));
    if times.windows(2).filter(|pair| pair[1] < pair[0]).count() * 4 > times.len()
        && table.rows().map(|row| row.text(0).parse::<u64>().ok()).is_sorted()
    {
        return Err(file
            .problem("its times go up and down, as those since the previous packet do")
            .hint("choose seconds since the first packet under View > Time Display Format, and export it again"));
    }

    let mut headers = HEADERS;
    let mut streams = BTreeMap::<_, Vec<(Time, Content)>>::new();
    for (row, time) in table.rows().zip(times) {
        let (mut hosts, protocol, info) =
            (hosts.each_ref().map(|it| text(row, it)), text(row, &protocol), text(row, &info));
        let number = |columns: &[usize]| {
            let number = columns.first().and_then(|&column| row.number(column).ok()?);
            number.map(|number| number as u32)
        };
        let (ports, content) = match echo_in(info) {
            Some(echo) => (None, echo),
            None if NOT_UDP.iter().any(|name| protocol.starts_with(name)) => continue,
            None => {
                let listed = number(&ports[0]).zip(number(&ports[1]));
                let ports = listed.map(|(from, to)| [from as u16, to as u16]).or(ports_in(info));
                let headers = &mut headers[usize::from(hosts[0].contains(':'))];
                let bytes = number(&udp_length).map(|length| length.saturating_sub(8));
                let bytes = bytes.or_else(|| after(info, "Len=")?.parse().ok());
                let frame = number(&frame_length);
                // A frame is padded to the least length of Ethernet, and then says nothing of this.
                if let Some((frame, bytes)) = frame.zip(bytes).filter(|it| it.0 > 64 && it.0 > it.1)
                {
                    *headers = frame - bytes;
                }
                let bytes = bytes.or_else(|| Some(frame?.saturating_sub(*headers)));
                // A packet that is quoted by an error has the hosts of both in each cell.
                if hosts[0].is_empty()
                    || hosts[0].contains(',')
                    || ports.is_none() && protocol.is_empty()
                {
                    continue;
                }
                let unsized_row = || {
                    row.problem("this row does not give the size of its packet")
                        .hint("export the column Length, or the field udp.length")
                };
                (ports, Content::Datagram(bytes.ok_or_else(unsized_row)?))
            }
        };
        let protocol = match content {
            Content::Echo { is_reply, .. } => {
                hosts.rotate_left(is_reply.into());
                "ICMP"
            }
            Content::Datagram(_) if ports.is_some() => "UDP",
            Content::Datagram(_) => protocol,
        };
        streams.entry((hosts, ports, protocol)).or_default().push((time, content));
    }
    let streams = streams.into_iter().map(|((hosts, ports, protocol), packets)| Stream {
        hosts: hosts.map(str::to_owned),
        ports,
        protocol: protocol.to_owned(),
        packets,
    });
    let mut streams = Vec::from_iter(streams);
    Ok(streams.chunk_by_mut(|a, b| a.hosts == b.hosts).flat_map(reunited).collect())
}

/// The streams between two hosts. Wireshark takes some packets of a game for those of other
/// protocols, and then shows no ports. They go back to the stream that has ports, if there is one.
fn reunited(streams: &mut [Stream]) -> Vec<Stream> {
    let (mut ported, mut others): (Vec<_>, Vec<_>) =
        streams.iter_mut().map(std::mem::take).partition(|stream| stream.ports.is_some());
    if let [only] = &mut ported[..] {
        let size = only.packets.len();
        let strays = others.extract_if(.., |it| !it.is_of_pings() && it.packets.len() < size);
        only.packets.extend(strays.flat_map(|stream| stream.packets));
    }
    ported.into_iter().chain(others).collect()
}

/// `stream` as Wireshark would export it, with times from its first packet.
pub(super) fn write(stream: &Stream) -> String {
    let quoted = |text: &str| match text.contains([',', '"']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text.to_owned(),
    };
    let [from, to, protocol] =
        [&stream.hosts[0], &stream.hosts[1], &stream.protocol].map(|it| quoted(it));
    let ports = stream.ports.map(|[from, to]| format!("{from} > {to} ")).unwrap_or_default();
    let mut text = "Time,Source,Destination,Protocol,Info\n".to_owned();
    for &(time, content) in &stream.packets {
        let micros = (time - stream.packets[0].0).as_micros();
        let _ = write!(text, "{}.{:06},", micros / 1_000_000, micros % 1_000_000);
        let _ = match content {
            Content::Datagram(bytes) => writeln!(text, "{from},{to},{protocol},{ports}Len={bytes}"),
            Content::Echo { is_reply, id, number } => {
                let (from, to, kind) =
                    if is_reply { (&to, &from, "reply") } else { (&from, &to, "request") };
                writeln!(
                    text,
                    "{from},{to},{protocol},Echo (ping) {kind} id={id:#06x} seq={number}"
                )
            }
        };
    }
    text
}
