//! Making, binding and connecting sockets.

use alloc::rc::Rc;
use core::cell::RefCell;
use core::net::SocketAddr;
use core::sync::atomic::Ordering::Relaxed;

use super::addresses;
use crate::abi::*;
use crate::kernel::{Kernel, peer};
use crate::protocol::{Destination, address_of, kind};
use crate::raw::shared::{self, header};
use crate::state::clock::Deadline;
use crate::state::files::{File, Kind};
use crate::state::socket::{IPV6_V6ONLY, Protocol, SO_BROADCAST, Socket, loopback, unspecified};

constants! { usize: STREAM = 1, DATAGRAM = 2, RAW = 3, TYPE = 15, UDP = 17 }

/// Each peer picks ports from a range of its own, so a port says whose it is, as on one machine.
const FIRST_PICKED: u16 = 32_768;
const PICKED_EACH: u16 = 512;

/// Whether this is one of the ports that this peer picks from.
pub fn is_own_port(port: u16) -> bool {
    port.checked_sub(FIRST_PICKED).is_some_and(|place| usize::from(place / PICKED_EACH) == peer())
}

/// The socket in a file that is known to be one.
pub fn socket_in(file: &File) -> &RefCell<Socket> {
    file.socket().expect("only a socket's descriptor comes here")
}

/// Where a datagram for `to` really goes: the unspecified address means this machine.
pub fn destination(socket: &Socket, to: SocketAddr) -> Result<SocketAddr, Errno> {
    if !socket.speaks(to.is_ipv6()) {
        return Err(if socket.has(IPV6_V6ONLY) { ENETUNREACH } else { EAFNOSUPPORT });
    }
    Ok(if to.ip().is_unspecified() {
        SocketAddr::new(loopback(to.is_ipv6()), to.port())
    } else {
        to
    })
}

/// Whether `to` is a broadcast address, and `socket` has not asked to use those.
pub fn lacks_permission(socket: &Socket, to: SocketAddr) -> bool {
    Destination::of(to.ip()) == Destination::Everyone
        && !to.ip().is_multicast()
        && !socket.has(SO_BROADCAST)
}

/// The address that `socket` has when it speaks to `to`.
pub fn source(socket: &Socket, to: SocketAddr) -> SocketAddr {
    let address = match Destination::of(socket.local.ip()) {
        Destination::Peer(_) | Destination::Loopback => socket.local.ip(),
        _ if Destination::of(to.ip()) == Destination::Loopback => loopback(to.is_ipv6()),
        _ => address_of(peer(), to.is_ipv6()),
    };
    SocketAddr::new(address, socket.local.port())
}

impl Kernel {
    pub fn socket_file(&self, descriptor: usize) -> Result<Rc<File>, Errno> {
        self.files.get(descriptor).ok_or(EBADF)
    }

    pub fn socket(&mut self, family: u16, flags: usize, number: usize) -> Answer {
        let protocol = match (family, flags & TYPE, number) {
            (AF_INET | AF_INET6, DATAGRAM, 0 | UDP) => Protocol::Udp,
            (AF_INET | AF_INET6, STREAM, _) => Protocol::Tcp,
            (AF_NETLINK, DATAGRAM | RAW, 0) => Protocol::Netlink,
            (AF_UNIX | AF_NETLINK, ..) => {
                let name = if family == AF_UNIX { "a Unix socket" } else { "a netlink socket" };
                shared::tell(kind::PROBED, name);
                return fail(EAFNOSUPPORT);
            }
            (_, kind, _) => {
                let what =
                    format_args!("a socket of family {family}, type {kind} and protocol {number}");
                shared::tell(kind::REFUSED, what);
                return fail(EAFNOSUPPORT);
            }
        };
        let mut socket = Socket::new(protocol, family == AF_INET6);
        if protocol == Protocol::Netlink {
            socket.local.set_port(self.family.pid as u16);
        }
        self.open_simulated(Kind::Socket(socket.into()), flags & !TYPE)
    }

    pub fn bind(&mut self, descriptor: usize, at: usize, length: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        let socket = socket_in(&file).borrow();
        if socket.protocol == Protocol::Netlink {
            return Ok(0);
        }
        let address = addresses::read(&socket, at, length)?.ok_or(EAFNOSUPPORT)?;
        let is_local = match Destination::of(address.ip()) {
            Destination::Peer(place) => place == peer(),
            Destination::Outside => address.ip().is_unspecified(),
            Destination::Loopback | Destination::Everyone => true,
        };
        let is_too_short = socket.is_ipv6 && length < 24;
        if socket.local.port() != 0 || is_too_short || !socket.speaks(address.is_ipv6()) {
            return fail(EINVAL);
        } else if !is_local {
            return fail(EADDRNOTAVAIL);
        }
        drop(socket);
        Ok(self.take_port(&file, address).map(|()| 0)?)
    }

    /// Binds a socket that is about to be used, unless it is bound.
    pub fn ensure_bound(&mut self, file: &Rc<File>) -> Result<(), Errno> {
        let (local, protocol) = {
            let socket = socket_in(file).borrow();
            (socket.local, socket.protocol)
        };
        if local.port() == 0 {
            return self.take_port(file, local);
        } else if protocol == Protocol::Udp && !self.bound.iter().any(|it| Rc::ptr_eq(it, file)) {
            shared::fatal(
                "used a socket in a child process, and only one process of a peer may have them",
            );
        }
        Ok(())
    }

    /// Binds `file` to `address`, or to a free port there if it names none.
    fn take_port(&mut self, file: &Rc<File>, mut address: SocketAddr) -> Result<(), Errno> {
        if address.port() == 0 {
            let (first, start) = (
                FIRST_PICKED + peer() as u16 * PICKED_EACH,
                shared::random(shared::Purpose::Ports) as u16 % PICKED_EACH,
            );
            let mut ports = (start..start + PICKED_EACH).map(|place| first + place % PICKED_EACH);
            address.set_port(ports.find(|&port| !self.has_port(port)).ok_or(EADDRINUSE)?);
        }
        let mut socket = socket_in(file).borrow_mut();
        let before = core::mem::replace(&mut socket.local, address);
        if socket.protocol != Protocol::Udp {
            return Ok(());
        } else if self.bound.iter().any(|other| socket_in(other).borrow().clashes_with(&socket)) {
            socket.local = before;
            return Err(EADDRINUSE);
        }
        if ![0, shared::slot()].contains(&header().port_owner.swap(shared::slot(), Relaxed)) {
            shared::fatal(
                "bound ports in two processes at once, and only one process of a peer may",
            );
        } else if !self.has_port(address.port()) {
            // What arrived before now found no socket.
            while self.bound.is_empty() && shared::take_arrival(|_, _| ()).is_some() {}
            shared::emit(kind::BOUND, &[&address.port().to_le_bytes()]);
        }
        self.bound.push(file.clone());
        Ok(())
    }

    fn has_port(&self, port: u16) -> bool {
        self.bound.iter().any(|file| socket_in(file).borrow().local.port() == port)
    }

    pub fn unbind(&mut self, file: &Rc<File>) {
        self.bound.retain(|other| !Rc::ptr_eq(other, file));
        let port = socket_in(file).borrow().local.port();
        if !self.has_port(port) {
            shared::emit(kind::FREED, &[&port.to_le_bytes()]);
        }
        if self.bound.is_empty() {
            header().port_owner.store(0, Relaxed);
        }
    }

    pub fn connect(&mut self, descriptor: usize, at: usize, length: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        let socket = socket_in(&file);
        let address = addresses::read(&socket.borrow(), at, length)?;
        let remote = address.map(|it| destination(&socket.borrow(), it)).transpose()?;
        if let Some(remote) = remote {
            match (socket.borrow().protocol, Destination::of(remote.ip())) {
                (Protocol::Tcp, Destination::Peer(_) | Destination::Loopback) => shared::fatal(
                    format_args!("connected to {remote} by TCP, and only UDP is simulated"),
                ),
                (Protocol::Tcp, _) => {
                    shared::tell(kind::REFUSED, format_args!("a TCP connection to {remote}"));
                    return fail(ENETUNREACH);
                }
                _ if lacks_permission(&socket.borrow(), remote) => return fail(EACCES),
                (_, Destination::Loopback) => drop(self.loopback_ports.insert(remote.port())),
                _ => {}
            }
            self.ensure_bound(&file)?;
        }
        socket.borrow_mut().remote = remote;
        Ok(0)
    }

    pub fn listen(&mut self, descriptor: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        if socket_in(&file).borrow().protocol != Protocol::Tcp {
            return fail(EOPNOTSUPP);
        }
        self.ensure_bound(&file)?;
        let port = socket_in(&file).borrow().local.port();
        shared::tell(kind::REFUSED, format_args!("TCP connections on port {port}"));
        Ok(0)
    }

    pub fn accept(&mut self, descriptor: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        match socket_in(&file).borrow().protocol {
            Protocol::Tcp => self.would_block(&file, 0, Deadline::NEVER),
            _ => fail(EOPNOTSUPP),
        }
    }

    /// As in Linux, it has its effect even when it fails for want of a connection.
    pub fn shutdown(&mut self, descriptor: usize, how: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        let mut socket = socket_in(&file).borrow_mut();
        let (read, write) = *[(true, false), (false, true), (true, true)].get(how).ok_or(EINVAL)?;
        socket.is_read_shut |= read;
        socket.is_write_shut |= write;
        socket.edges += 1;
        self.wake_all(Event::Io);
        socket.remote.map_or(fail(ENOTCONN), |_| Ok(0))
    }

    pub fn socket_name(
        &self,
        descriptor: usize,
        at: usize,
        room: usize,
        of_remote: bool,
    ) -> Answer {
        let file = self.socket_file(descriptor)?;
        let socket = socket_in(&file).borrow();
        let address = match socket.remote {
            remote if of_remote => remote.ok_or(ENOTCONN)?,
            Some(remote) => source(&socket, remote),
            None if socket.local.port() == 0 => SocketAddr::new(unspecified(socket.is_ipv6), 0),
            None => socket.local,
        };
        Ok(addresses::write(&socket, address, at, room).map(|()| 0)?)
    }
}
