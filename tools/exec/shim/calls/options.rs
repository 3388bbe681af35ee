//! A socket's options. Any may be set and read back, and those that UDP here depends on take effect.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::addresses::write_sized;
use super::sockets::socket_in;

use crate::abi::*;
use crate::kernel::Kernel;
use crate::protocol::kind;
use crate::raw::{shared, user};
use crate::state::clock::{MICROSECOND, join, split};
use crate::state::socket::*;

/// Those that would have an effect in Linux, and can have none here.
const REFUSED: [(Key, &str); 5] = [
    ((1, 26), "SO_ATTACH_FILTER"),
    ((1, 37), "SO_TIMESTAMPING"),
    ((1, 60), "SO_ZEROCOPY"),
    ((1, 61), "SO_TXTIME"),
    ((0, 42), "MCAST_JOIN_GROUP"),
];

/// Those that are on or off.
const SWITCHES: [Key; 17] = [
    SO_REUSEADDR,
    SO_REUSEPORT,
    SO_BROADCAST,
    SO_KEEPALIVE,
    SO_TIMESTAMP,
    SO_TIMESTAMPNS,
    IP_PKTINFO,
    IP_RECVERR,
    IP_RECVTTL,
    IP_RECVTOS,
    IP_MULTICAST_LOOP,
    IPV6_V6ONLY,
    IPV6_RECVPKTINFO,
    IPV6_RECVHOPLIMIT,
    IPV6_RECVTCLASS,
    IPV6_DONTFRAG,
    UDP_CORK,
];

/// What Linux keeps of a number that an option is set to.
fn checked(key: Key, value: i32) -> Result<i64, Errno> {
    let allowed = match key {
        _ if SWITCHES.contains(&key) => return Ok((value != 0).into()),
        IP_TOS => return Ok((value & 0xff).into()),
        IP_TTL | IP_MULTICAST_TTL | IPV6_UNICAST_HOPS | IPV6_MULTICAST_HOPS | IPV6_TCLASS => {
            match value {
                -1 => return Ok(usual(key)),
                _ => i32::from(key == IP_TTL)..=255,
            }
        }
        IP_MTU_DISCOVER | IPV6_MTU_DISCOVER => 0..=5,
        UDP_SEGMENT => 0..=65_535,
        _ => return Ok(value.into()),
    };
    allowed.contains(&value).then_some(value.into()).ok_or(EINVAL)
}

impl Kernel {
    pub fn set_option(&mut self, descriptor: usize, key: Key, at: usize, length: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        let mut socket = socket_in(&file).borrow_mut();
        let group = || match key.0 {
            0 => user::read::<[u8; 4]>(at).map(|bytes| IpAddr::from(Ipv4Addr::from(bytes))),
            _ => user::read::<[u8; 16]>(at).map(|bytes| Ipv6Addr::from(bytes).into()),
        };
        if let Some((_, name)) = REFUSED.iter().find(|(refused, _)| *refused == key) {
            shared::tell(kind::REFUSED, format_args!("the socket option {name}"));
            return fail(ENOPROTOOPT);
        }
        let value = match (key, length) {
            ((41, _), _) if !socket.is_ipv6 => return fail(ENOPROTOOPT),
            ((6, _), _) if socket.protocol != Protocol::Tcp => return fail(ENOPROTOOPT),
            (SO_TYPE | SO_ERROR | SO_DOMAIN | SO_PROTOCOL | SO_ACCEPTCONN, _) => {
                return fail(ENOPROTOOPT);
            }
            (IPV6_V6ONLY, _) if socket.local.port() != 0 => return fail(EINVAL),
            (
                IP_ADD_MEMBERSHIP | IPV6_ADD_MEMBERSHIP | IP_DROP_MEMBERSHIP | IPV6_DROP_MEMBERSHIP,
                _,
            ) => {
                let group = Some(group()?).filter(IpAddr::is_multicast).ok_or(EINVAL)?;
                socket.groups.retain(|other| *other != group);
                socket.groups.extend(
                    matches!(key, IP_ADD_MEMBERSHIP | IPV6_ADD_MEMBERSHIP).then_some(group),
                );
                return Ok(0);
            }
            (SO_RCVTIMEO | SO_SNDTIMEO, 16..) => join(user::read(at)?, MICROSECOND).ok_or(EDOM)?,
            (SO_LINGER, 8..) => user::read(at)?,
            (SO_RCVTIMEO | SO_SNDTIMEO | SO_LINGER, _) => return fail(EINVAL),
            (SO_RCVBUF | SO_SNDBUF, 4..) => {
                let least = if key == SO_RCVBUF { 2304 } else { 4608 };
                (2 * i64::from(user::read::<u32>(at)?).min(BUFFER)).max(least)
            }
            (_, 4..) => checked(key, user::read(at)?)?,
            ((0, _), 1..) => checked(key, user::read::<u8>(at)?.into())?,
            _ => return fail(EINVAL),
        };
        socket.options.insert(key, value);
        let corked = socket.corked.take_if(|_| key == UDP_CORK && value == 0);
        drop(socket);
        corked.into_iter().for_each(|(route, bytes)| self.transmit(&file, route, &bytes));
        Ok(0)
    }

    pub fn get_option(&mut self, descriptor: usize, key: Key, at: usize, room: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        let mut socket = socket_in(&file).borrow_mut();
        let is_tcp = socket.protocol == Protocol::Tcp;
        let value = match key {
            (41, _) if !socket.is_ipv6 => return fail(EOPNOTSUPP),
            SO_RCVTIMEO | SO_SNDTIMEO => {
                let time = split(socket.option(key), MICROSECOND).map(i64::to_le_bytes);
                return Ok(write_sized(time.as_flattened(), at, room).map(|()| 0)?);
            }
            SO_LINGER => {
                return Ok(write_sized(&socket.option(key).to_le_bytes(), at, room).map(|()| 0)?);
            }
            SO_TYPE => {
                if is_tcp {
                    1
                } else {
                    2
                }
            }
            SO_PROTOCOL => {
                if is_tcp {
                    6
                } else {
                    17
                }
            }
            SO_DOMAIN => (if socket.is_ipv6 { AF_INET6 } else { AF_INET }).into(),
            SO_ERROR => socket.error.take().map_or(0, |Errno(errno)| errno.into()),
            IP_MTU | IPV6_MTU => socket.remote.map(|_| super::interfaces::MTU).ok_or(ENOTCONN)?,
            _ => socket.option(key) as i32,
        };
        Ok(write_sized(&value.to_le_bytes(), at, room).map(|()| 0)?)
    }
}
