//! A log's packets as a capture, for Wireshark and its like.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use pcap_file::pcap::{PcapHeader, PcapPacket, PcapWriter};
use pcap_file::{DataLink, Endianness};
use waylay::kernel::{Fate, PeerId, Time, Transit};
use waylay::log::Record;
use waylay_exec::address_of;

use crate::exec::headers_of;

/// Where a log has no real packets, lane 0 is shown on this port, and the others on those after it.
const FIRST_PORT: u16 = 50_000;

/// The bytes of the IPv4 and UDP headers.
const HEADERS: u32 = 28;

/// Its odd length of snapshot tells it from a capture of a real network, which is never replaced.
pub fn header() -> PcapHeader {
    let (datalink, endianness) = (DataLink::RAW, Endianness::Little);
    PcapHeader { datalink, snaplen: 77_777, endianness, ..PcapHeader::default() }
}

/// Writes the packets as they were sent or, with a `tap`, as that peer's own interface would show
/// them. Returns how many there are.
pub fn write(
    records: impl Iterator<Item = Record>,
    tap: Option<PeerId>,
    out: impl Write,
) -> io::Result<usize> {
    let mut capture = PcapWriter::with_header(out, header()).map_err(io::Error::other)?;
    // By time and then by number, until no earlier one can come.
    let (mut waiting, mut count) = (std::collections::BTreeMap::new(), 0);
    let mut records = records.peekable();
    loop {
        let record = records.next();
        let now = record.as_ref().map_or(Some(Time::NEVER), Record::time).unwrap_or_default();
        if let Some(Record::Packet(transit, _)) = record {
            let packet = match records.next_if(|next| matches!(next, Record::Payload(..))) {
                Some(Record::Payload(_, bytes)) => (bytes.len() as u32, bytes),
                _ => (transit.bytes.max(HEADERS), headers(&transit)),
            };
            for time in times_seen(&transit, tap) {
                count += 1;
                waiting.insert((time, count), packet.clone());
            }
        }
        while let Some(entry) = waiting.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((time, _), (length, bytes)) = entry.remove_entry();
            let time = Duration::from_micros(time.as_micros().unsigned_abs());
            let packet = PcapPacket::new(time, length, &bytes[..]).map_err(io::Error::other)?;
            capture.write_packet(&packet).map_err(io::Error::other)?;
        }
        if now == Time::NEVER {
            return capture.flush().map(|()| count).map_err(io::Error::other);
        }
    }
}

fn times_seen(transit: &Transit, tap: Option<PeerId>) -> Vec<Time> {
    match transit.fate {
        _ if tap.is_none_or(|peer| peer == transit.from) => vec![transit.sent],
        _ if tap != Some(transit.to) => Vec::new(),
        Fate::Arrives(arrival) => vec![arrival],
        Fate::Duplicated(first, second) => vec![first, second],
        _ => Vec::new(),
    }
}

fn headers(transit: &Transit) -> Vec<u8> {
    let port = FIRST_PORT + transit.lane.index() as u16;
    let [from, to] = [transit.from, transit.to]
        .map(|peer| SocketAddr::new(address_of(peer.index(), false), port));
    headers_of(from, to, transit.bytes.saturating_sub(HEADERS).try_into().unwrap_or(u16::MAX))
}
