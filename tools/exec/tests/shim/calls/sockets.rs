//! Sockets, addresses and messages, as the cases on UDP use them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use libc::*;

use crate::guest::filled;
use crate::raw::Word;

pub const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
pub const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);

/// A control message's level, name and data.
pub type Control = (c_int, c_int, Vec<u8>);

pub fn int(level: c_int, name: c_int, value: i32) -> Control {
    (level, name, value.to_le_bytes().into())
}

pub fn encode(address: SocketAddr) -> Vec<u8> {
    let port = address.port().to_be_bytes();
    match address.ip() {
        IpAddr::V4(ip) => [&[AF_INET as u8, 0][..], &port, &ip.octets(), &[0; 8]].concat(),
        IpAddr::V6(ip) => {
            [&[AF_INET6 as u8, 0][..], &port, &[0; 4], &ip.octets(), &[0; 4]].concat()
        }
    }
}

pub fn decode(bytes: &[u8]) -> SocketAddr {
    let ip = match c_int::from(bytes[0]) {
        AF_INET => IpAddr::from(*bytes[4..].first_chunk::<4>().unwrap()),
        _ => IpAddr::from(*bytes[8..].first_chunk::<16>().unwrap()),
    };
    SocketAddr::new(ip, u16::from_be_bytes([bytes[2], bytes[3]]))
}

/// A UDP socket of the same family as `ip`.
pub fn unbound(ip: IpAddr) -> i64 {
    let socket = must!(SYS_socket, if ip.is_ipv4() { AF_INET } else { AF_INET6 }, SOCK_DGRAM, 0);
    if ip.is_ipv6() {
        // The default is a setting of the machine.
        assert_eq!(set(socket, SOL_IPV6, IPV6_V6ONLY, 0), 0);
    }
    socket
}

pub fn bound(ip: IpAddr) -> (i64, SocketAddr) {
    let socket = unbound(ip);
    assert_eq!(at(SYS_bind, socket, (ip, 0).into()), 0);
    (socket, name(SYS_getsockname, socket).unwrap())
}

/// Two sockets that are connected to each other.
pub fn pair(ip: IpAddr) -> [i64; 2] {
    let ((first, here), (second, there)) = (bound(ip), bound(ip));
    assert_eq!([at(SYS_connect, first, there), at(SYS_connect, second, here)], [0, 0]);
    [first, second]
}

/// Makes a call of `bind` or `connect`.
pub fn at(call: i64, socket: i64, address: SocketAddr) -> i64 {
    let bytes = encode(address);
    sys!(call, socket, &*bytes, bytes.len())
}

/// Makes a call of `getsockname` or `getpeername`.
pub fn name(call: i64, socket: i64) -> Result<SocketAddr, i64> {
    let mut bytes = [0; 28];
    match sys!(call, socket, &mut bytes, &mut 28) {
        0 => Ok(decode(&bytes)),
        error => Err(error),
    }
}

pub fn set(socket: i64, level: c_int, name: c_int, value: i32) -> i64 {
    sys!(SYS_setsockopt, socket, level, name, &value, 4)
}

pub fn get(socket: i64, level: c_int, name: c_int) -> Result<i32, i64> {
    let mut value = 0;
    match sys!(SYS_getsockopt, socket, level, name, &mut value, &mut 4) {
        0 => Ok(value),
        error => Err(error),
    }
}

pub fn send_text(socket: i64, text: &str, flags: c_int) -> i64 {
    sys!(SYS_sendto, socket, text, text.len(), flags, 0, 0)
}

pub fn send_to(socket: i64, text: &str, to: SocketAddr) -> i64 {
    let to = encode(to);
    sys!(SYS_sendto, socket, text, text.len(), 0, &*to, to.len())
}

pub fn receive(socket: i64, size: usize, flags: c_int) -> Result<String, i64> {
    filled(size, |bytes| sys!(SYS_recvfrom, socket, bytes, size, flags, 0, 0))
}

pub fn recv_from(socket: i64) -> (String, SocketAddr) {
    let mut from = [0; 28];
    let text = filled(99, |bytes| sys!(SYS_recvfrom, socket, bytes, 99, 0, &mut from, &mut 28));
    (text.unwrap(), decode(&from))
}

pub fn send_message(socket: i64, parts: &[&str], controls: &[Control]) -> i64 {
    let mut control = Vec::new();
    for (level, name, data) in controls {
        control.extend((16 + data.len()).to_le_bytes());
        control.extend([&level.to_le_bytes()[..], &name.to_le_bytes(), data].concat());
        control.resize(control.len().next_multiple_of(8), 0);
    }
    let buffers = Vec::from_iter(parts.iter().map(|&part| [part.word(), part.len()]));
    let header = [0, 0, (&*buffers).word(), parts.len(), (&*control).word(), control.len(), 0];
    sys!(SYS_sendmsg, socket, &header, 0)
}

/// What `recvmsg` gives.
#[derive(Debug)]
#[expect(dead_code, reason = "it is read by being shown")]
pub struct Message {
    result: i64,
    parts: [String; 2],
    address_length: u32,
    control_length: usize,
    pub controls: Vec<Control>,
    flags: u32,
}

/// Receives into two buffers of four bytes, with this much room for control messages.
pub fn receive_message(socket: i64, room: usize, flags: c_int) -> Message {
    let (mut parts, mut from, mut control) = ([[b'.'; 4]; 2], [0u8; 128], vec![0u8; room]);
    let buffers = parts.each_mut().map(|part| [part.word(), 4]);
    let mut header =
        [(&mut from).word(), 128, (&buffers).word(), 2, (&mut *control).word(), room, 0];
    let result = sys!(SYS_recvmsg, socket, &mut header, flags);
    let (mut rest, mut controls) = (&control[..header[5]], Vec::new());
    while let Some((head, _)) = rest.split_first_chunk::<16>().filter(|_| result >= 0) {
        let field = |at: usize| i32::from_le_bytes(*head[at..].first_chunk().unwrap());
        let length = field(0) as usize;
        controls.push((field(8), field(12), rest[16..length].to_vec()));
        rest = rest.get(length.next_multiple_of(8)..).unwrap_or_default();
    }
    Message {
        result,
        parts: parts.map(|part| part.escape_ascii().to_string()),
        address_length: header[1] as u32,
        control_length: header[5],
        controls,
        flags: header[6] as u32,
    }
}
