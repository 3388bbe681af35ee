//! Sending and receiving datagrams.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};

use super::messages::{Buffers, Message};
use super::sockets::{destination, is_own_port, lacks_permission, socket_in, source};
use super::{addresses, interfaces};
use crate::abi::*;
use crate::kernel::{Kernel, peer};
use crate::protocol::{Destination, Route, address_of, as_ipv6, kind};
use crate::raw::{shared, user};
use crate::state::clock::{ClockId, Deadline, MICROSECOND, split};
use crate::state::files::File;
use crate::state::socket::*;

/// The size of an `mmsghdr`, and the most of them in one call.
const ENTRY_SIZE: usize = 64;
const MAX_ENTRIES: usize = 1024;

/// The most datagrams that `UDP_SEGMENT` cuts one send into.
const MAX_SEGMENTS: usize = 128;

/// The settings of `IP_MTU_DISCOVER` that forbid fragments.
const DISCOVERS_MTU: [i64; 2] = [2, 3];

fn max_payload(is_ipv6: bool) -> usize {
    if is_ipv6 { 65_527 } else { 65_507 }
}

/// The headers that `socket` would give a datagram for `to`.
fn route_to(socket: &Socket, to: SocketAddr) -> Route {
    let [class, hops, discovery] = match to {
        SocketAddr::V4(to) if to.ip().is_multicast() => [IP_TOS, IP_MULTICAST_TTL, IP_MTU_DISCOVER],
        SocketAddr::V6(to) if to.ip().is_multicast() => {
            [IPV6_TCLASS, IPV6_MULTICAST_HOPS, IPV6_MTU_DISCOVER]
        }
        SocketAddr::V4(_) => [IP_TOS, IP_TTL, IP_MTU_DISCOVER],
        SocketAddr::V6(_) => [IPV6_TCLASS, IPV6_UNICAST_HOPS, IPV6_MTU_DISCOVER],
    }
    .map(|key| socket.option(key));
    let may_fragment =
        !(DISCOVERS_MTU.contains(&discovery) || to.is_ipv6() && socket.has(IPV6_DONTFRAG));
    Route { from: source(socket, to), to, class: class as u8, hops: hops as u8, may_fragment }
}

/// The control messages that `socket` has asked to be given with `datagram`.
fn controls(socket: &Socket, Datagram { route, arrived, .. }: &Datagram) -> Vec<(Key, Vec<u8>)> {
    let mut controls = Vec::new();
    let mut add = |option, key, data: &dyn Fn() -> Vec<u8>| {
        if socket.has(option) {
            controls.push((key, data()));
        }
    };
    let int = |value: u8| u32::from(value).to_le_bytes().to_vec();
    let (to, interface) = (route.to.ip(), int(interfaces::index_of(route.to.ip())));
    for (option, unit) in [(SO_TIMESTAMP, MICROSECOND), (SO_TIMESTAMPNS, 1)] {
        add(option, option, &|| split(*arrived, unit).map(i64::to_le_bytes).concat());
    }
    add(IPV6_RECVPKTINFO, IPV6_PKTINFO, &|| [&as_ipv6(to).octets()[..], &interface].concat());
    if let IpAddr::V4(address) = to {
        let local = if Destination::of(to) == Destination::Everyone {
            address_of(peer(), false)
        } else {
            to
        };
        add(IP_PKTINFO, IP_PKTINFO, &|| {
            [&interface, &as_ipv6(local).octets()[12..], &address.octets()].concat()
        });
        add(IP_RECVTTL, IP_TTL, &|| int(route.hops));
        add(IP_RECVTOS, IP_TOS, &|| alloc::vec![route.class]);
        add(IP_RECVORIGDSTADDR, IP_RECVORIGDSTADDR, &|| addresses::encode(route.to, false));
    } else {
        add(IPV6_RECVHOPLIMIT, IPV6_HOPLIMIT, &|| int(route.hops));
        add(IPV6_RECVTCLASS, IPV6_TCLASS, &|| int(route.class));
        add(IPV6_RECVORIGDSTADDR, IPV6_RECVORIGDSTADDR, &|| addresses::encode(route.to, true));
    }
    controls
}

impl Kernel {
    pub fn send(&mut self, descriptor: usize, message: &Message, flags: usize) -> Answer {
        let file = self.socket_file(descriptor)?;
        let (cell, length) = (socket_in(&file), message.buffers.length());
        let mut socket = cell.borrow_mut();
        let named = match (socket.protocol, message.address) {
            (Protocol::Tcp, _) => return fail(EPIPE),
            (Protocol::Netlink, _) => return interfaces::answer(&mut socket, &message.buffers),
            _ if flags & MSG_OOB != 0 => return fail(EOPNOTSUPP),
            (_, (0, _)) => None,
            (_, (at, size)) => addresses::read(&socket, at, size)?,
        };
        let corked_to = socket.corked.as_ref().map(|(route, _)| route.to);
        let to = destination(&socket, corked_to.or(named).or(socket.remote).ok_or(EDESTADDRREQ)?)?;

        let mut bytes = socket.corked.take().map_or(Vec::new(), |(_, bytes)| bytes);
        match () {
            _ if to.port() == 0 => return fail(EINVAL),
            _ if lacks_permission(&socket, to) => return fail(EACCES),
            _ if length > max_payload(to.is_ipv6()) - bytes.len() => return fail(EMSGSIZE),
            _ if socket.is_write_shut => return fail(EPIPE),
            _ => socket.error.take().map_or(Ok(()), Err)?,
        }
        drop(socket);
        self.ensure_bound(&file)?;

        let mut socket = cell.borrow_mut();
        let (mut route, mut segment) = (route_to(&socket, to), socket.option(UDP_SEGMENT) as usize);
        message.each_control(|key, data| {
            match (key, data) {
                // Those of the other version of IP are passed over, and -1 asks for the usual.
                ((0, _), _) if to.is_ipv6() => {}
                ((41, _), _) if to.is_ipv4() => {}
                (IPV6_TCLASS | IPV6_HOPLIMIT, [255, 255, 255, 255]) => {}
                (IP_TOS, &[class]) | (IP_TOS | IPV6_TCLASS, &[class, 0, 0, 0]) => {
                    route.class = class
                }
                (IP_TTL, &[hops @ 1..=255, 0, 0, 0]) | (IPV6_HOPLIMIT, &[hops, 0, 0, 0]) => {
                    route.hops = hops
                }
                (IPV6_DONTFRAG, &[forbids @ (0 | 1), 0, 0, 0]) => route.may_fragment = forbids == 0,
                (UDP_SEGMENT, &[low, high]) => segment = u16::from_le_bytes([low, high]).into(),
                // A peer has one address to send from.
                (IP_PKTINFO | IPV6_PKTINFO, _) => {}
                _ => return Err(EINVAL),
            }
            Ok(())
        })?;
        message.buffers.gather(&mut bytes)?;
        if flags & MSG_MORE != 0 || socket.has(UDP_CORK) {
            socket.corked = Some((route, bytes));
            return Ok(length);
        }
        drop(socket);
        if segment == 0 || bytes.is_empty() {
            self.transmit(&file, route, &bytes);
        } else if bytes.len() > segment * MAX_SEGMENTS {
            return fail(EINVAL);
        } else {
            bytes.chunks(segment).for_each(|piece| self.transmit(&file, route, piece));
        }
        Ok(length)
    }

    /// Gives a datagram to this peer's own sockets, or to the network, or to both.
    pub fn transmit(&mut self, sender: &File, route: Route, bytes: &[u8]) {
        let (arrived, port) = (self.clock.read(ClockId::Wall), route.to.port());
        let destination = Destination::of(route.to.ip());
        let is_local = destination == Destination::Peer(peer());
        let echoes = socket_in(sender).borrow().has(if route.to.is_ipv6() {
            IPV6_MULTICAST_LOOP
        } else {
            IP_MULTICAST_LOOP
        });
        let may_be_local = match destination {
            Destination::Everyone => echoes || !route.to.ip().is_multicast(),
            Destination::Loopback => true,
            _ => is_local,
        };
        let is_taken =
            may_be_local && self.deliver(Datagram { route, arrived, bytes: bytes.to_vec() });
        if is_local || destination == Destination::Loopback && (is_taken || is_own_port(port)) {
            let mut sender = socket_in(sender).borrow_mut();
            if !is_taken && sender.remote == Some(route.to) {
                (sender.error, sender.edges) = (Some(ECONNREFUSED), sender.edges + 1);
                self.wake_all(Event::Io);
            }
            return;
        } else if destination == Destination::Loopback {
            self.loopback_ports.insert(port);
        }
        shared::emit(kind::DATAGRAM, &[&route.encode(), bytes]);
    }

    /// Puts what has come from other peers by now into its sockets.
    pub fn take_arrivals(&mut self) {
        let read = |time, bytes: &[u8]| {
            bytes
                .split_first_chunk()
                .map(|(route, bytes)| (time, Route::decode(route), bytes.to_vec()))
        };
        while let Some(Some((time, mut route, bytes))) = shared::take_arrival(read) {
            if self.loopback_ports.contains(&route.from.port()) {
                route.from.set_ip(loopback(route.from.is_ipv6()));
            }
            self.deliver(Datagram {
                route,
                arrived: self.clock.wall_origin + time * MICROSECOND,
                bytes,
            });
        }
    }

    /// Returns whether any socket took it.
    fn deliver(&mut self, datagram: Datagram) -> bool {
        let (route, to) = (datagram.route, datagram.route.to.ip());
        let sockets = || self.bound.iter().map(|file| socket_in(file));
        if to.is_multicast() && !sockets().any(|socket| socket.borrow().groups.contains(&to)) {
            return false;
        }
        let fits = || sockets().filter_map(|socket| Some((socket.borrow().fit(&route)?, socket)));
        let Some((_, best)) = fits().max_by_key(|(fit, _)| *fit) else { return false };
        match Destination::of(to) {
            Destination::Everyone => {
                fits().for_each(|(_, it)| it.borrow_mut().push(datagram.clone()))
            }
            _ => best.borrow_mut().push(datagram),
        }
        self.wake_all(Event::Io);
        true
    }

    /// Waits for a datagram, and has `copy` write it to the program. Returns the call's result.
    fn receive(
        &mut self,
        descriptor: usize,
        flags: usize,
        copy: impl FnOnce(&Socket, &Datagram) -> Result<usize, Errno>,
    ) -> Answer {
        let file = self.socket_file(descriptor)?;
        let mut socket = socket_in(&file).borrow_mut();
        if socket.protocol == Protocol::Tcp {
            return fail(ENOTCONN);
        } else if flags & MSG_ERRQUEUE != 0 {
            return fail(EAGAIN);
        }
        socket.error.take().map_or(Ok(()), Err)?;
        let Some(datagram) = socket.first() else {
            let (timeout, is_shut, is_bound) =
                (socket.option(SO_RCVTIMEO), socket.is_read_shut, socket.local.port() != 0);
            drop(socket);
            if is_bound && self.family.parent.is_some() {
                self.ensure_bound(&file)?;
            }
            let until = if timeout == 0 {
                Deadline::NEVER
            } else {
                self.deadline(self.clock.after(timeout))
            };
            return match self.would_block(&file, flags, until) {
                Err(Stop::Block(_)) if is_shut => Ok(0),
                result => result,
            };
        };
        let (whole, copied) = (datagram.bytes.len(), copy(&socket, datagram));
        if flags & MSG_PEEK == 0 {
            socket.pop();
        }
        Ok(copied.map(|copied| if flags & MSG_TRUNC != 0 { whole } else { copied })?)
    }

    pub fn recvfrom(
        &mut self,
        descriptor: usize,
        buffers: Buffers,
        flags: usize,
        from: usize,
        room: usize,
    ) -> Answer {
        self.receive(descriptor, flags, |socket, datagram| {
            addresses::write(socket, datagram.route.from, from, room)?;
            buffers.scatter(&datagram.bytes)
        })
    }

    pub fn recvmsg(&mut self, descriptor: usize, at: usize, flags: usize) -> Answer {
        let message = Message::read(at)?;
        self.receive(descriptor, flags, |socket, datagram| {
            addresses::write(
                socket,
                datagram.route.from,
                message.address.0,
                at + Message::ADDRESS_LENGTH,
            )?;
            let copied = message.buffers.scatter(&datagram.bytes)?;
            let (used, is_whole) = message.write_controls(&controls(socket, datagram))?;
            let cut = if copied < datagram.bytes.len() { MSG_TRUNC } else { 0 };
            user::write(at + Message::CONTROL_LENGTH, used)?;
            user::write(at + Message::FLAGS, (cut | if is_whole { 0 } else { MSG_CTRUNC }) as u32)?;
            Ok(copied)
        })
    }

    pub fn sendmmsg(
        &mut self,
        descriptor: usize,
        list: usize,
        count: usize,
        flags: usize,
    ) -> Answer {
        for done in 0..count.min(MAX_ENTRIES) {
            let entry = list + done * ENTRY_SIZE;
            match Message::read(entry)
                .map_err(Stop::Fail)
                .and_then(|it| self.send(descriptor, &it, flags))
            {
                Ok(length) => user::write(entry + Message::SIZE, length as u32)?,
                Err(stop) => return if done > 0 { Ok(done) } else { Err(stop) },
            }
        }
        Ok(count.min(MAX_ENTRIES))
    }

    /// Linux looks at the timeout only when a datagram has come.
    pub fn recvmmsg(
        &mut self,
        descriptor: usize,
        list: usize,
        count: usize,
        flags: usize,
        timeout: usize,
    ) -> Answer {
        let (first, until) = match self.thread().retry {
            Some(_) => self.thread().progress,
            None => (0, self.after(timeout, 1)?),
        };
        for done in first..count.min(MAX_ENTRIES) {
            let entry = list + done * ENTRY_SIZE;
            let is_content = done > 0 && flags & MSG_WAITFORONE != 0;
            match self.recvmsg(descriptor, entry, flags | if is_content { MSG_DONTWAIT } else { 0 })
            {
                Ok(length) => user::write(entry + Message::SIZE, length as u32)?,
                Err(Stop::Block(wait)) if done == 0 || self.interruption().is_none() => {
                    self.thread_mut().progress = (done, until);
                    return Err(Stop::Block(wait));
                }
                Err(stop) => return if done > 0 { Ok(done) } else { Err(stop) },
            }
            if self.clock.has_passed(until) {
                return Ok(done + 1);
            }
        }
        Ok(count.min(MAX_ENTRIES))
    }
}
