//! A socket: its addresses, its options, and the datagrams that wait in it.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::abi::*;
use crate::protocol::{Destination, Route};

/// An option, by its level and its name.
pub type Key = (i32, i32);

constants! { Key:
    SO_REUSEADDR = (1, 2), SO_TYPE = (1, 3), SO_ERROR = (1, 4), SO_BROADCAST = (1, 6),
    SO_SNDBUF = (1, 7), SO_RCVBUF = (1, 8), SO_REUSEPORT = (1, 15), SO_RCVTIMEO = (1, 20),
    SO_SNDTIMEO = (1, 21), SO_TIMESTAMP = (1, 29), SO_TIMESTAMPNS = (1, 35), SO_PROTOCOL = (1, 38),
    SO_DOMAIN = (1, 39), SO_KEEPALIVE = (1, 9), SO_LINGER = (1, 13), SO_PEERCRED = (1, 17),
    SO_ACCEPTCONN = (1, 30),
    IP_TOS = (0, 1), IP_TTL = (0, 2), IP_PKTINFO = (0, 8), IP_MTU_DISCOVER = (0, 10),
    IP_RECVTTL = (0, 12), IP_RECVTOS = (0, 13), IP_MTU = (0, 14), IP_RECVORIGDSTADDR = (0, 20),
    IP_MULTICAST_TTL = (0, 33), IP_MULTICAST_LOOP = (0, 34), IP_ADD_MEMBERSHIP = (0, 35),
    IP_DROP_MEMBERSHIP = (0, 36), IP_RECVERR = (0, 11),
    IPV6_UNICAST_HOPS = (41, 16), IPV6_MULTICAST_HOPS = (41, 18), IPV6_MULTICAST_LOOP = (41, 19),
    IPV6_ADD_MEMBERSHIP = (41, 20), IPV6_DROP_MEMBERSHIP = (41, 21), IPV6_MTU_DISCOVER = (41, 23),
    IPV6_MTU = (41, 24), IPV6_V6ONLY = (41, 26), IPV6_RECVPKTINFO = (41, 49),
    IPV6_PKTINFO = (41, 50), IPV6_RECVHOPLIMIT = (41, 51), IPV6_HOPLIMIT = (41, 52),
    IPV6_DONTFRAG = (41, 62), IPV6_RECVTCLASS = (41, 66), IPV6_TCLASS = (41, 67),
    IPV6_RECVORIGDSTADDR = (41, 74),
    UDP_CORK = (17, 1), UDP_SEGMENT = (17, 103),
}

/// Linux's usual size of a socket's buffer, which is also the most that may be asked for.
pub const BUFFER: i64 = 212_992;

/// About what Linux counts for a datagram in that buffer, besides its bytes.
const OVERHEAD: usize = 768;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Udp,
    /// It can be made and bound, as runtimes do to see whether there is IPv6. It carries nothing.
    Tcp,
    /// It lists the interfaces and their addresses.
    Netlink,
}

#[derive(Clone)]
pub struct Datagram {
    pub route: Route,
    /// By the wall clock.
    pub arrived: i64,
    pub bytes: Vec<u8>,
}

pub struct Socket {
    pub protocol: Protocol,
    pub is_ipv6: bool,
    /// The port is 0 until it is bound. An IPv4 address is never in its mapped form.
    pub local: SocketAddr,
    pub remote: Option<SocketAddr>,
    pub options: BTreeMap<Key, i64>,
    pub groups: Vec<IpAddr>,
    pub error: Option<Errno>,
    pub is_read_shut: bool,
    pub is_write_shut: bool,
    /// The start of a datagram, from `MSG_MORE` or `UDP_CORK`.
    pub corked: Option<(Route, Vec<u8>)>,
    /// Counts whatever may have made it ready.
    pub edges: u64,
    queue: VecDeque<Datagram>,
    queued: usize,
}

/// An option's value until it is set.
pub fn usual(key: Key) -> i64 {
    match key {
        SO_SNDBUF | SO_RCVBUF => BUFFER,
        IP_TTL | IPV6_UNICAST_HOPS => 64,
        IP_MTU_DISCOVER | IPV6_MTU_DISCOVER => 1,
        IP_MULTICAST_TTL | IP_MULTICAST_LOOP | IPV6_MULTICAST_HOPS | IPV6_MULTICAST_LOOP => 1,
        _ => 0,
    }
}

pub fn unspecified(is_ipv6: bool) -> IpAddr {
    if is_ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() }
}

pub fn loopback(is_ipv6: bool) -> IpAddr {
    if is_ipv6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() }
}

impl Socket {
    pub fn new(protocol: Protocol, is_ipv6: bool) -> Socket {
        Socket {
            protocol,
            is_ipv6,
            local: SocketAddr::new(unspecified(is_ipv6), 0),
            remote: None,
            options: BTreeMap::new(),
            groups: Vec::new(),
            error: None,
            is_read_shut: false,
            is_write_shut: false,
            corked: None,
            edges: 0,
            queue: VecDeque::new(),
            queued: 0,
        }
    }

    pub fn option(&self, key: Key) -> i64 {
        self.options.get(&key).copied().unwrap_or(usual(key))
    }

    pub fn has(&self, key: Key) -> bool {
        self.option(key) != 0
    }

    /// Whether it can use addresses of this version of IP.
    pub fn speaks(&self, is_ipv6: bool) -> bool {
        let is_dual = self.is_ipv6 && self.local.ip().is_unspecified() && !self.has(IPV6_V6ONLY);
        self.local.is_ipv6() == is_ipv6 || is_dual
    }

    /// Whether the two cannot both be bound.
    pub fn clashes_with(&self, other: &Socket) -> bool {
        let (mine, theirs) = (self.local.ip(), other.local.ip());
        let share = |key| self.has(key) && other.has(key);
        self.local.port() == other.local.port()
            && [false, true].into_iter().any(|it| self.speaks(it) && other.speaks(it))
            && (mine == theirs || mine.is_unspecified() || theirs.is_unspecified())
            && !share(SO_REUSEADDR)
            && !share(SO_REUSEPORT)
    }

    /// How well a datagram fits it, if at all. A peer's address and the loopback address are two
    /// names of one machine, so a socket that is bound to either takes what is sent to the other.
    pub fn fit(&self, route: &Route) -> Option<u8> {
        let (bound, to) = (self.local.ip(), route.to.ip());
        let is_for_one = |address| Destination::of(address) != Destination::Everyone;
        let by_address = match () {
            _ if bound == to => 2,
            _ if bound.is_unspecified() => 1,
            _ if is_for_one(to) && is_for_one(bound) => 0,
            _ => return None,
        };
        let fits = self.local.port() == route.to.port()
            && self.speaks(to.is_ipv6())
            && self.remote.is_none_or(|remote| remote == route.from);
        fits.then_some(by_address + 3 * u8::from(self.remote.is_some()))
    }

    /// Drops it if the buffer is full.
    pub fn push(&mut self, datagram: Datagram) {
        if self.queued as i64 <= self.option(SO_RCVBUF) {
            self.queued += datagram.bytes.len() + OVERHEAD;
            self.queue.push_back(datagram);
            self.edges += 1;
        }
    }

    pub fn first(&self) -> Option<&Datagram> {
        self.queue.front()
    }

    pub fn pop(&mut self) {
        self.queued -= self.queue.pop_front().map_or(0, |it| it.bytes.len() + OVERHEAD);
    }

    /// As `poll` gives them.
    pub fn events(&self) -> u32 {
        let when = |condition, events| if condition { events } else { 0 };
        when(self.protocol != Protocol::Tcp, POLLOUT | POLLWRNORM)
            | when(!self.queue.is_empty(), POLLIN | POLLRDNORM)
            | when(self.error.is_some(), POLLERR)
            | when(self.is_read_shut, POLLIN | POLLRDNORM | POLLRDHUP)
            | when(self.is_read_shut && self.is_write_shut, POLLHUP)
    }
}
