//! Writes captures, byte by byte as the formats' specifications lay them out.

use std::net::{IpAddr, SocketAddr};

/// An IP packet, and the microsecond at which it was seen.
pub type Packet = (i64, Vec<u8>);

/// The Unix time at which each capture starts, in microseconds.
const START: i64 = 1_700_000_000_000_000;

pub const ETHERNET: u32 = 1;

pub fn ip(from: IpAddr, to: IpAddr, protocol: u8, payload: &[u8]) -> Vec<u8> {
    let length = |header: usize| ((header + payload.len()) as u16).to_be_bytes();
    match (from, to) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            let middle = [0, 0, 0, 0, 64, protocol, 0, 0];
            [&[0x45, 0][..], &length(20), &middle, &from.octets(), &to.octets(), payload].concat()
        }
        (IpAddr::V6(from), IpAddr::V6(to)) => [
            &[0x60, 0, 0, 0][..],
            &length(0),
            &[protocol, 64],
            &from.octets(),
            &to.octets(),
            payload,
        ]
        .concat(),
        _ => panic!("the addresses are of two kinds"),
    }
}

pub fn udp(from: &str, to: &str, payload: &[u8]) -> Vec<u8> {
    let [from, to] = [from, to].map(|end| end.parse::<SocketAddr>().unwrap());
    let header = [from.port(), to.port(), payload.len() as u16 + 8, 0].map(u16::to_be_bytes);
    ip(from.ip(), to.ip(), 17, &[header.as_flattened(), payload].concat())
}

pub fn echo(from: &str, to: &str, is_reply: bool, [id, number]: [u16; 2]) -> Vec<u8> {
    let header = [if is_reply { 0 } else { 8 << 8 }, 0, id, number].map(u16::to_be_bytes);
    ip(from.parse().unwrap(), to.parse().unwrap(), 1, header.as_flattened())
}

/// `packet` in a frame of the kind `link`. An Ethernet frame has this many VLAN `tags`.
pub fn frame(link: u32, tags: usize, packet: &[u8]) -> Vec<u8> {
    let is_v4 = packet[0] >> 4 == 4;
    let kind: &[u8] = if is_v4 { &[0x08, 0x00] } else { &[0x86, 0xdd] };
    let family: u32 = if is_v4 { 2 } else { 30 };
    let header = match link {
        ETHERNET => [&[2; 12][..], &[0x81, 0x00, 0, 7].repeat(tags), kind].concat(),
        0 => family.to_le_bytes().to_vec(),
        108 => family.to_be_bytes().to_vec(),
        113 => [&[0, 0, 0, 1, 0, 6, 2, 2, 2, 2, 2, 2, 0, 0], kind].concat(),
        276 => [kind, &[0, 0, 0, 0, 0, 1, 0, 1, 0, 6, 2, 2, 2, 2, 2, 2, 0, 0]].concat(),
        _ => Vec::new(),
    };
    [&header, packet].concat()
}

/// How a capture is written.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub link: u32,
    pub tags: usize,
    pub is_big_endian: bool,
    pub has_nanos: bool,
    /// The most bytes that are kept of a frame.
    pub snap: usize,
}

impl Style {
    pub const USUAL: Style =
        Style { link: ETHERNET, tags: 0, is_big_endian: false, has_nanos: false, snap: 65_535 };

    fn words(self, words: &[u32]) -> Vec<u8> {
        let bytes = if self.is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        words.iter().copied().flat_map(bytes).collect()
    }

    /// Two numbers of 16 bits, as a word.
    fn halves(self, first: u32, second: u32) -> u32 {
        if self.is_big_endian { first << 16 | second } else { second << 16 | first }
    }

    /// Each packet's time in the capture's unit, its frame's length, and what is kept of it.
    fn frames(self, packets: &[Packet]) -> impl Iterator<Item = (u64, u32, Vec<u8>)> {
        packets.iter().map(move |(micros, packet)| {
            let frame = frame(self.link, self.tags, packet);
            let time = (START + micros) as u64 * if self.has_nanos { 1000 } else { 1 };
            (time, frame.len() as u32, frame[..frame.len().min(self.snap)].to_vec())
        })
    }

    pub fn pcap(self, packets: &[Packet]) -> Vec<u8> {
        let (magic, second) =
            if self.has_nanos { (0xa1b2_3c4d, 1_000_000_000) } else { (0xa1b2_c3d4, 1_000_000) };
        let mut bytes = self.words(&[magic, self.halves(2, 4), 0, 0, self.snap as u32, self.link]);
        for (time, length, kept) in self.frames(packets) {
            bytes.extend(self.words(&[
                (time / second) as u32,
                (time % second) as u32,
                kept.len() as u32,
                length,
            ]));
            bytes.extend(kept);
        }
        bytes
    }

    pub fn pcapng(self, packets: &[Packet]) -> Vec<u8> {
        let block = |kind: u32, words: &[u32], data: &[u8]| {
            let mut body = [&self.words(words), data].concat();
            body.resize(body.len().next_multiple_of(4), 0);
            let length = body.len() as u32 + 12;
            [self.words(&[kind, length]), body, self.words(&[length])].concat()
        };
        let mut bytes =
            block(0x0a0d_0d0a, &[0x1a2b_3c4d, self.halves(1, 0), u32::MAX, u32::MAX], &[]);
        // The packets are on the second interface. Its one option is the resolution of its times.
        bytes.extend(block(1, &[self.halves(147, 0), 0], &[]));
        let resolution = [if self.has_nanos { 9 } else { 6 }, 0, 0, 0, 0, 0, 0, 0];
        bytes.extend(block(
            1,
            &[self.halves(self.link, 0), self.snap as u32, self.halves(9, 1)],
            &resolution,
        ));
        bytes.extend(block(0x8000_0001, &[1, 2], &[]));
        for (time, length, kept) in self.frames(packets) {
            bytes.extend(block(
                6,
                &[1, (time >> 32) as u32, time as u32, kept.len() as u32, length],
                &kept,
            ));
        }
        bytes
    }
}
