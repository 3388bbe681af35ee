//! The UDP packets and the pings in a pcap or pcapng file.

use std::collections::BTreeMap;
use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use etherparse::{
    EtherType, IcmpEchoHeader, Icmpv4Header, Icmpv4Type, Icmpv6Header, Icmpv6Type, IpNumber,
    Ipv6ExtensionSlice, LaxNetSlice, LaxSlicedPacket, UdpHeaderSlice,
};
use pcap_file::DataLink;
use pcap_file::pcap::{PcapParseError, PcapParser};
use pcap_file::pcapng::blocks::{ENHANCED_PACKET_BLOCK, PACKET_BLOCK, SIMPLE_PACKET_BLOCK};
use pcap_file::pcapng::{Block, PcapNgParseError, PcapNgParser};
use waylay_core::kernel::Time;

use super::stream::{Content, Stream};

/// The first bytes of a pcap file, in microseconds and in nanoseconds. They may be reversed.
const PCAP: [u32; 2] = [0xa1b2_c3d4, 0xa1b2_3c4d];

/// The first bytes of a pcapng file, and its mark of the byte order.
const PCAPNG: [u32; 2] = [0x0a0d_0d0a, 0x1a2b_3c4d];

/// No link has frames this long, so a record that claims one is damaged, and not cut short.
const LONGEST_RECORD: usize = 16 << 20;

fn has(bytes: &[u8], at: usize, mark: u32) -> bool {
    let found = bytes.get(at..at + 4);
    found == Some(&mark.to_be_bytes()) || found == Some(&mark.to_le_bytes())
}

fn is_pcapng(bytes: &[u8]) -> bool {
    has(bytes, 0, PCAPNG[0]) && has(bytes, 8, PCAPNG[1])
}

pub(super) fn is_capture(bytes: &[u8]) -> bool {
    PCAP.iter().any(|&mark| has(bytes, 0, mark)) || is_pcapng(bytes)
}

/// The streams of a capture, and whether it ends in the middle of a record.
pub(super) fn read(bytes: &[u8]) -> Result<(Vec<Stream>, bool), String> {
    let mut found = Found::default();
    let read = if is_pcapng(bytes) { found.read_pcapng(bytes) } else { found.read_pcap(bytes) };
    let is_cut_short = read.map_err(|error| {
        format!("this capture is damaged after {} packets: {error}", found.frames)
    })?;
    if let Some(flaw) = found.unread.filter(|_| found.streams.is_empty()) {
        return Err(flaw);
    }
    let stream = |((hosts, ports), packets): (Key, _)| Stream {
        hosts: hosts.map(|host| host.to_string()),
        ports,
        protocol: if ports.is_some() { "UDP" } else { "ICMP" }.to_owned(),
        packets,
    };
    Ok((found.streams.into_iter().map(stream).collect(), is_cut_short))
}

/// A stream's hosts and ports.
type Key = ([IpAddr; 2], Option<[u16; 2]>);

#[derive(Default)]
struct Found {
    streams: BTreeMap<Key, Vec<(Time, Content)>>,
    frames: usize,
    /// Why some frames could not be read.
    unread: Option<String>,
}

impl Found {
    fn read_pcap(&mut self, bytes: &[u8]) -> Result<bool, Box<dyn Error>> {
        let (mut rest, parser) = PcapParser::new(bytes)?;
        let header = parser.header();
        // The upper half may give the length of each frame's checksum.
        let link = DataLink::from(u32::from(header.datalink) & 0xffff);
        while !rest.is_empty() {
            let (after, packet) = match parser.next_raw_packet(rest) {
                Err(PcapParseError::IncompleteBuffer(..=LONGEST_RECORD, _)) => return Ok(true),
                next => next?,
            };
            // Some programs write more of a packet than the limit in their own header.
            let packet = packet.try_into_pcap_packet(header.ts_resolution, u32::MAX)?;
            self.add(link, packet.timestamp(), packet.data());
            rest = after;
        }
        Ok(false)
    }

    fn read_pcapng(&mut self, bytes: &[u8]) -> Result<bool, Box<dyn Error>> {
        let (mut rest, mut parser) = PcapNgParser::new(bytes)?;
        while !rest.is_empty() {
            let (after, block) = match parser.next_raw_block(rest) {
                Err(PcapNgParseError::IncompleteBuffer(..=LONGEST_RECORD, _)) => return Ok(true),
                next => next?,
            };
            rest = after;
            if block.type_ == SIMPLE_PACKET_BLOCK {
                self.unread = Some("the packets of this capture have no times".to_owned());
            } else if [ENHANCED_PACKET_BLOCK, PACKET_BLOCK].contains(&block.type_) {
                let (interface, time, data) = match block.try_into_block(parser.state())? {
                    Block::EnhancedPacket(it) => (it.interface_id, it.timestamp, it.data),
                    Block::Packet(it) => (it.interface_id.into(), it.timestamp, it.data),
                    _ => continue,
                };
                let interface = parser.interfaces().get(interface as usize);
                self.add(interface.ok_or("a packet names no interface")?.linktype, time, &data);
            }
        }
        Ok(false)
    }

    fn add(&mut self, link: DataLink, time: Duration, frame: &[u8]) {
        self.frames += 1;
        let typed = |at: usize, length: usize| {
            let kind = EtherType(u16::from_be_bytes(*frame.get(at..)?.first_chunk()?));
            Some(LaxSlicedPacket::from_ether_type(kind, frame.get(length..)?))
        };
        let bare = |length: usize| LaxSlicedPacket::from_ip(frame.get(length..)?).ok();
        let packet = match link {
            DataLink::ETHERNET => LaxSlicedPacket::from_ethernet(frame).ok(),
            DataLink::LINUX_SLL => typed(14, 16),
            DataLink::LINUX_SLL2 => typed(0, 20),
            DataLink::NULL | DataLink::LOOP => bare(4),
            // Some systems write raw IP under their own numbers for it.
            DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 | DataLink::Unknown(12 | 14) => bare(0),
            other => {
                self.unread.get_or_insert_with(|| {
                    format!("frames of the kind {other:?} are not read; open it in Wireshark, and export it as CSV")
                });
                None
            }
        };
        if let Some((key, content)) = packet.and_then(|packet| content(&packet.net?)) {
            let micros = time.as_micros().min(Time::NEVER.as_micros() as u128);
            self.streams.entry(key).or_default().push((Time::from_micros(micros as i64), content));
        }
    }
}

/// What a packet is, unless it is neither UDP nor a ping. Of fragments, the first stands for all.
fn content(packet: &LaxNetSlice<'_>) -> Option<(Key, Content)> {
    let (hosts, is_first): ([IpAddr; 2], bool) = match packet {
        LaxNetSlice::Ipv4(packet) => {
            let header = packet.header();
            let hosts = [header.source_addr(), header.destination_addr()];
            (hosts.map(Into::into), header.fragments_offset().value() == 0)
        }
        LaxNetSlice::Ipv6(packet) => {
            let is_later = |extension| matches!(extension, Ipv6ExtensionSlice::Fragment(it) if it.fragment_offset().value() > 0);
            let hosts = [packet.header().source_addr(), packet.header().destination_addr()];
            (hosts.map(Into::into), !packet.extensions().clone().into_iter().any(is_later))
        }
        LaxNetSlice::Arp(_) => return None,
    };
    let payload = packet.ip_payload_ref().filter(|_| is_first)?;
    let (is_reply, IcmpEchoHeader { id, seq }) = match payload.ip_number {
        IpNumber::UDP => {
            // The length is taken from the header, since the payload may not have been kept.
            let udp = UdpHeaderSlice::from_slice(payload.payload).ok()?;
            let ports = Some([udp.source_port(), udp.destination_port()]);
            return Some((
                (hosts, ports),
                Content::Datagram(udp.length().saturating_sub(8).into()),
            ));
        }
        IpNumber::ICMP => match Icmpv4Header::from_slice(payload.payload).ok()?.0.icmp_type {
            Icmpv4Type::EchoRequest(echo) => (false, echo),
            Icmpv4Type::EchoReply(echo) => (true, echo),
            _ => return None,
        },
        IpNumber::IPV6_ICMP => match Icmpv6Header::from_slice(payload.payload).ok()?.0.icmp_type {
            Icmpv6Type::EchoRequest(echo) => (false, echo),
            Icmpv6Type::EchoReply(echo) => (true, echo),
            _ => return None,
        },
        _ => return None,
    };
    let hosts = if is_reply { [hosts[1], hosts[0]] } else { hosts };
    Some(((hosts, None), Content::Echo { is_reply, id, number: seq }))
}
