//! A socket's address, as a program reads and writes it.

use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::abi::*;
use crate::protocol::as_ipv6;
use crate::raw::user;
use crate::state::socket::{Protocol, Socket};

/// Reads an address for `socket`. Gives `None` for `AF_UNSPEC`.
pub fn read(socket: &Socket, at: usize, length: usize) -> Result<Option<SocketAddr>, Errno> {
    let [family, port] =
        if !(4..=128).contains(&length) { return Err(EINVAL) } else { user::read::<[u16; 2]>(at)? };
    let address: IpAddr = match family {
        AF_UNSPEC => return Ok(None),
        AF_INET if length >= 16 => Ipv4Addr::from(user::read::<[u8; 4]>(at + 4)?).into(),
        AF_INET6 if !socket.is_ipv6 => return Err(EAFNOSUPPORT),
        AF_INET6 if length >= 24 => Ipv6Addr::from(user::read::<[u8; 16]>(at + 8)?).to_canonical(),
        AF_INET | AF_INET6 => return Err(EINVAL),
        _ => return Err(EAFNOSUPPORT),
    };
    Ok(Some(SocketAddr::new(address, u16::from_be(port))))
}

/// As a `sockaddr_in`, or a `sockaddr_in6`.
pub fn encode(address: SocketAddr, is_ipv6: bool) -> Vec<u8> {
    let port = address.port().to_be_bytes();
    match address.ip() {
        IpAddr::V4(ip) if !is_ipv6 => {
            [&AF_INET.to_le_bytes()[..], &port, &ip.octets(), &[0; 8]].concat()
        }
        ip => {
            [&AF_INET6.to_le_bytes()[..], &port, &[0; 4], &as_ipv6(ip).octets(), &[0; 4]].concat()
        }
    }
}

/// Writes as much of `address` as there is room for, and its whole length in place of that room.
pub fn write(socket: &Socket, address: SocketAddr, at: usize, room: usize) -> Result<(), Errno> {
    if at == 0 {
        return Ok(());
    }
    let bytes = match socket.protocol {
        Protocol::Netlink => {
            [AF_NETLINK.into(), address.port().into(), 0].map(u32::to_le_bytes).concat()
        }
        _ => encode(address, socket.is_ipv6),
    };
    write_sized(&bytes, at, room)?;
    user::write(room, bytes.len() as u32)
}

/// Writes as much of `bytes` as the number at `room` allows, and puts how much that was there.
pub fn write_sized(bytes: &[u8], at: usize, room: usize) -> Result<(), Errno> {
    let length = bytes.len().min(usize::try_from(user::read::<i32>(room)?).map_err(|_| EINVAL)?);
    user::write_all(at, &bytes[..length])?;
    user::write(room, length as u32)
}
