//! The memory that Waylay shares with a peer's processes. The shim compiles this file too.
//!
//! It is a [`Header`], an inbox of datagrams and an outbox of all that the peer does. Only one
//! process runs at a time: each rings the next one's bell, and waits for its own. Times are
//! microseconds of the peer's uptime.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};

pub const INBOX_AT: usize = 4096;
pub const INBOX_SIZE: usize = 64 << 20;
pub const OUTBOX_AT: usize = INBOX_AT + INBOX_SIZE;
pub const OUTBOX_SIZE: usize = 1 << 20;
/// Only the pages that are used take memory.
pub const SHARED_SIZE: usize = OUTBOX_AT + OUTBOX_SIZE;

/// Each process has a slot. These two are Waylay's, and that of the peer's first process.
pub const WAYLAY: usize = 0;
pub const FIRST: usize = 1;
pub const SLOTS: usize = 64;

/// The time of what will not happen.
pub const NO_TIME: i64 = i64::MAX;

/// Where a program finds its own folders, whatever their real path.
pub const PRIVATE: &str = "/waylay";

/// Why a peer has rung Waylay's bell.
pub mod pause {
    /// It has nothing to do before the turn's end.
    pub const IDLE: u32 = 0;
    /// Its outbox is full.
    pub const FULL: u32 = 1;
    /// It will do nothing more.
    pub const ENDED: u32 = 2;
}

#[repr(C)]
pub struct Slot {
    pub bell: AtomicU32,
    /// The id that the program sees, or 0 if the slot is free.
    pub pid: AtomicI32,
    /// The signals that others have sent it, a bit each.
    pub signals: AtomicU64,
    /// Its process group, or 0 for that of the first process.
    pub group: AtomicI32,
    /// The id that Linux knows it by.
    pub real_pid: AtomicI32,
}

#[repr(C)]
pub struct Header {
    pub now: AtomicI64,
    /// The peer does all that comes before this time, and nothing else.
    pub until: AtomicI64,
    /// When the process that has just stopped next has something to do.
    pub next: AtomicI64,
    /// Counts system calls, and anything else that may have made a pipe ready.
    pub calls: AtomicU64,
    /// The nanoseconds that the wall clock and the steady clock read at uptime 0.
    pub wall_origin: AtomicI64,
    pub steady_origin: AtomicI64,
    /// The seed of the peer's random numbers, and how many have been drawn for each purpose.
    pub seed: AtomicU64,
    pub draws: [AtomicU64; 128],
    pub inbox_length: AtomicUsize,
    pub inbox_taken: AtomicUsize,
    pub outbox_length: AtomicUsize,
    /// One of [`pause`], and the slot and the real id of the process that paused.
    pub pause: AtomicU32,
    pub paused_slot: AtomicUsize,
    pub paused_process: AtomicI32,
    /// The real id of Waylay's process.
    pub launcher: AtomicI32,
    /// The peer's place in the scenario's list.
    pub peer: AtomicU32,
    /// The slot of the process that has bound ports, or 0.
    pub port_owner: AtomicUsize,
    pub last_pid: AtomicI32,
    /// From a parent to its child: 1 if the child may let time pass by itself.
    pub child_leads: AtomicU32,
    /// From a child to its parent: how it ended, as `wait` gives it, or -1.
    pub child_status: AtomicI32,
    pub slots: [Slot; SLOTS],
    /// From a child of `posix_spawn` that could not start its program: its id, and its copy of the
    /// top of its parent's stack, where glibc leaves the error.
    pub failed_spawn: AtomicI32,
    pub spawn_stack: [AtomicU64; SPAWN_WORDS],
}

pub const SPAWN_WORDS: usize = 128;

const _: () = assert!(size_of::<Header>() <= INBOX_AT);

/// What a record in the inbox or the outbox is.
#[allow(dead_code, reason = "each side makes only some")]
pub mod kind {
    /// A [`Route`](super::Route), and the payload.
    pub const DATAGRAM: u8 = 0;
    /// Bytes written to standard output, and to standard error.
    pub const OUTPUT: u8 = 1;
    pub const ERROR_OUTPUT: u8 = 2;
    /// A port has been bound, or freed.
    pub const BOUND: u8 = 3;
    pub const FREED: u8 = 4;
    /// The path of a file that has been run or read.
    pub const LOADED: u8 = 5;
    /// What the peer asked for in vain. The first is commonly only a probe, the second may
    /// matter, and with the third the run cannot go on.
    pub const PROBED: u8 = 6;
    pub const REFUSED: u8 = 7;
    pub const FATAL: u8 = 8;
    /// How the first process ended, as `wait` gives it.
    pub const ENDED: u8 = 9;
    /// The first record of all: the peer's name, its own folder, the folder of fixed system files,
    /// and the program, with a NUL after each.
    pub const SETUP: u8 = 10;
}

/// What comes before the bytes of a record.
#[derive(Clone, Copy)]
pub struct Head {
    pub time: i64,
    pub kind: u8,
    pub length: usize,
}

impl Head {
    pub const SIZE: usize = 16;

    pub fn encode(self) -> [u8; Head::SIZE] {
        let rest = (self.length as u128) << 8 | u128::from(self.kind);
        (rest << 64 | u128::from(self.time.cast_unsigned())).to_le_bytes()
    }

    pub fn decode(bytes: [u8; Head::SIZE]) -> Head {
        let bits = u128::from_le_bytes(bytes);
        Head { time: bits as i64, kind: (bits >> 64) as u8, length: (bits >> 72) as usize }
    }
}

/// What the headers of a UDP datagram say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Route {
    /// Its source.
    pub from: SocketAddr,
    /// Its destination.
    pub to: SocketAddr,
    /// The type of service, with the bits that tell of congestion.
    pub class: u8,
    /// How many hops it may take.
    pub hops: u8,
    /// Whether it is cut up if it is larger than the MTU, and not dropped.
    pub may_fragment: bool,
}

impl Route {
    pub(crate) const SIZE: usize = 39;

    pub(crate) fn encode(&self) -> [u8; Route::SIZE] {
        let mut bytes = [0; Route::SIZE];
        for (at, end) in [(0, self.from), (18, self.to)] {
            bytes[at..at + 16].copy_from_slice(&as_ipv6(end.ip()).octets());
            bytes[at + 16..at + 18].copy_from_slice(&end.port().to_le_bytes());
        }
        bytes[36..].copy_from_slice(&[self.class, self.hops, self.may_fragment.into()]);
        bytes
    }

    pub(crate) fn decode(bytes: &[u8; Route::SIZE]) -> Route {
        let end = |at: usize| {
            let address = Ipv6Addr::from(core::array::from_fn::<u8, 16, _>(|n| bytes[at + n]));
            let port = u16::from_le_bytes([bytes[at + 16], bytes[at + 17]]);
            SocketAddr::new(address.to_canonical(), port)
        };
        let (class, hops, may_fragment) = (bytes[36], bytes[37], bytes[38] != 0);
        Route { from: end(0), to: end(18), class, hops, may_fragment }
    }
}

pub fn as_ipv6(address: IpAddr) -> Ipv6Addr {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    }
}

/// The address of the peer at this place in the scenario's list: 127.1.0.1 or fd77::1 for the first.
pub fn address_of(peer: usize, is_ipv6: bool) -> IpAddr {
    match is_ipv6 {
        false => Ipv4Addr::new(127, 1, 0, peer as u8 + 1).into(),
        true => Ipv6Addr::new(0xfd77, 0, 0, 0, 0, 0, 0, peer as u16 + 1).into(),
    }
}

/// Whom a destination address stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The peer at this place, if there is one.
    Peer(usize),
    /// The sender, or else whoever has bound the port.
    Loopback,
    /// Every peer: it is a broadcast or multicast address.
    Everyone,
    /// Somewhere beyond the simulated network.
    Outside,
}

impl Destination {
    /// Whom `address` stands for.
    pub fn of(address: IpAddr) -> Destination {
        match address {
            _ if address.is_multicast() => Destination::Everyone,
            IpAddr::V4(address) => match address.octets() {
                [255, 255, 255, 255] | [127, 255, 255, 255] | [127, 1, 0, 255] => {
                    Destination::Everyone
                }
                [127, 1, 0, last @ (1..)] => Destination::Peer(usize::from(last) - 1),
                [127, ..] => Destination::Loopback,
                _ => Destination::Outside,
            },
            IpAddr::V6(address) => match address.segments() {
                [0xfd77, 0, 0, 0, 0, 0, 0, last @ (1..)] => {
                    Destination::Peer(usize::from(last) - 1)
                }
                [0, 0, 0, 0, 0, 0, 0, 1] => Destination::Loopback,
                _ => Destination::Outside,
            },
        }
    }
}
