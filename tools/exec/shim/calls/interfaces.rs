//! A peer's two network interfaces, as netlink and `ioctl` list them.

use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::addresses::encode;
use super::messages::Buffers;
use crate::abi::*;
use crate::kernel::peer;
use crate::protocol::{Destination, Route, address_of, as_ipv6};
use crate::raw::user;
use crate::state::socket::{Datagram, Socket, loopback, unspecified};

pub const MTU: i32 = 1500;

struct Interface {
    index: u8,
    name: &'static [u8],
    /// Its kind of hardware, and its `IFF_` flags.
    hardware: u16,
    flags: u32,
    /// Its IPv4 and IPv6 addresses, each with the length of its prefix.
    addresses: [(IpAddr, u8); 2],
}

fn interfaces() -> [Interface; 2] {
    let local = [(loopback(false), 8), (loopback(true), 128)];
    let own = [(address_of(peer(), false), 24), (address_of(peer(), true), 64)];
    [
        Interface { index: 1, name: b"lo\0", hardware: 772, flags: 0x1_0049, addresses: local },
        Interface { index: 2, name: b"eth0\0", hardware: 1, flags: 0x1_1043, addresses: own },
    ]
}

/// The interface on which a datagram for `address` comes in.
pub fn index_of(address: IpAddr) -> u8 {
    if Destination::of(address) == Destination::Loopback { 1 } else { 2 }
}

impl Interface {
    fn hardware_address(&self) -> [u8; 6] {
        if self.index == 1 { [0; 6] } else { [2, 0, 0, 0, 0, peer() as u8 + 1] }
    }

    /// Its IPv4 address, its mask and its broadcast address.
    fn subnet(&self) -> [Ipv4Addr; 3] {
        let (address, prefix) = self.addresses[0];
        let (address, mask) = (as_ipv6(address).to_bits() as u32, u32::MAX << (32 - prefix));
        [address, mask, address | !mask].map(Ipv4Addr::from_bits)
    }
}

fn with_attributes(mut body: Vec<u8>, attributes: &[(u16, &[u8])]) -> Vec<u8> {
    for (kind, data) in attributes {
        body.extend([4 + data.len() as u16, *kind].map(u16::to_le_bytes).as_flattened());
        body.extend(*data);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    body
}

/// Puts the answer to a netlink request in `socket`. Any list but of links and addresses is empty.
pub fn answer(socket: &mut Socket, buffers: &Buffers) -> Answer {
    constants! { u32: DONE = 3, NEW_LINK = 16, GET_LINK = 18, NEW_ADDRESS = 20, GET_ADDRESS = 22, MULTIPART = 2 << 16 }
    let &[[start, (17..)], ..] = buffers.all() else { return fail(EINVAL) };
    let ([_, request, sequence, _], family) =
        (user::read::<[u32; 4]>(start)?, user::read::<u8>(start + 16)?);
    let mut entries = Vec::new();
    for interface @ &Interface { index, name, hardware, flags, addresses } in &interfaces() {
        if request & 0xffff == GET_LINK {
            let head =
                [u32::from(hardware) << 16, index.into(), flags, 0].map(u32::to_le_bytes).concat();
            let attributes =
                [(3, name), (4, &MTU.to_le_bytes()), (1, &interface.hardware_address())];
            entries.push((NEW_LINK, with_attributes(head, &attributes)));
        }
        for ((address, prefix), its) in addresses.into_iter().zip([AF_INET as u8, AF_INET6 as u8]) {
            if request & 0xffff == GET_ADDRESS && [0, its].contains(&family) {
                let head = alloc::vec![
                    its,
                    prefix,
                    0x80,
                    if index == 1 { 254 } else { 0 },
                    index,
                    0,
                    0,
                    0
                ];
                let (bytes, broadcast) =
                    (as_ipv6(address).octets(), interface.subnet()[2].octets());
                let of_ipv4 = [(1, &bytes[12..]), (2, &bytes[12..]), (3, name), (4, &broadcast)];
                let attributes: &[_] =
                    if address.is_ipv4() { &of_ipv4 } else { &[(1, &bytes[..])] };
                entries.push((NEW_ADDRESS, with_attributes(head, attributes)));
            }
        }
    }
    entries.push((DONE, alloc::vec![0; 4]));
    let kernel = SocketAddr::new(unspecified(false), 0);
    let route = Route { from: kernel, to: socket.local, class: 0, hops: 0, may_fragment: true };
    for (kind, body) in entries {
        let head = [16 + body.len() as u32, kind | MULTIPART, sequence, socket.local.port().into()];
        socket.push(Datagram {
            route,
            arrived: 0,
            bytes: [head.map(u32::to_le_bytes).concat(), body].concat(),
        });
    }
    Ok(buffers.length())
}

/// Answers a request about an interface, whose `ifreq` or `ifconf` is at `at`.
pub fn ioctl(request: usize, at: usize) -> Answer {
    constants! { usize:
        NAME = 0x8910, LIST = 0x8912, FLAGS = 0x8913, ADDRESS = 0x8915, BROADCAST = 0x8919, MASK = 0x891b,
        MTU_OF = 0x8921, HARDWARE = 0x8927, INDEX = 0x8933, NAME_SIZE = 16, ENTRY_SIZE = 40,
    }
    let (all, as_address) = (interfaces(), |address: Ipv4Addr| encode((address, 0).into(), false));
    if request == LIST {
        let (room, list) =
            (user::read::<u32>(at)? as usize / ENTRY_SIZE, user::read::<usize>(at + 8)?);
        let count = if list == 0 { all.len() } else { all.len().min(room) };
        for (entry, interface) in
            (list..).step_by(ENTRY_SIZE).zip(&all[..count]).filter(|_| list != 0)
        {
            user::write_all(entry, interface.name)?;
            user::write_all(entry + NAME_SIZE, &as_address(interface.subnet()[0]))?;
        }
        return Ok(user::write(at, (count * ENTRY_SIZE) as u32).map(|()| 0)?);
    } else if !(NAME..=INDEX).contains(&request) {
        return fail(ENOTTY);
    }
    let (name, index) = (user::read::<[u8; NAME_SIZE]>(at)?, user::read::<u32>(at + NAME_SIZE)?);
    let is_meant = |it: &&Interface| {
        if request == NAME { index == it.index.into() } else { name.starts_with(it.name) }
    };
    let interface = all.iter().find(is_meant).ok_or(ENODEV)?;
    let value = match request {
        NAME => return Ok(user::write_all(at, interface.name).map(|()| 0)?),
        FLAGS => interface.flags.to_le_bytes()[..2].to_vec(),
        ADDRESS => as_address(interface.subnet()[0]),
        MASK => as_address(interface.subnet()[1]),
        BROADCAST => as_address(interface.subnet()[2]),
        MTU_OF => MTU.to_le_bytes().to_vec(),
        HARDWARE => [&interface.hardware.to_le_bytes()[..], &interface.hardware_address()].concat(),
        INDEX => u32::from(interface.index).to_le_bytes().to_vec(),
        _ => return fail(EINVAL),
    };
    Ok(user::write_all(at + NAME_SIZE, &value).map(|()| 0)?)
}
