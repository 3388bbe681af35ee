//! What carries a session's datagrams.

use std::fmt::Display;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::Duration;

/// Carries datagrams of up to 1,200 bytes, and may lose, repeat or reorder them. It never blocks.
///
/// [`Udp`] is one. For Steam or WebRTC, wrap their unreliable messages.
pub trait Transport {
    /// Where a peer is, such as a socket's address or a Steam id.
    type Address: Clone + PartialEq + Display;

    /// Sends a datagram, or drops it.
    fn send(&mut self, to: &Self::Address, datagram: &[u8]);

    /// Takes the next datagram that has arrived, as far as it fits. Returns its length and its sender.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, Self::Address)>;

    /// Whether no other machine can reach it, so that a session needs no key.
    fn is_loopback(&self) -> bool {
        false
    }
}

/// A UDP socket.
#[derive(Debug)]
pub struct Udp {
    socket: UdpSocket,
    address: SocketAddr,
}

impl Udp {
    /// Opens a socket at `address`. `"0.0.0.0:7000"` is a port on every interface, and port 0 is
    /// any that is free.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Udp> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Udp { address: socket.local_addr()?, socket })
    }

    /// The address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Sleeps until a datagram has arrived, for at most `limit`. A server that draws no frames calls
    /// this with [`Session::idle_for`](crate::Session::idle_for).
    pub fn wait(&self, limit: Duration) -> io::Result<()> {
        if limit.is_zero() {
            return Ok(());
        }
        self.socket.set_read_timeout(Some(limit))?;
        self.socket.set_nonblocking(false)?;
        // Running out of time is an error too, as is a signal.
        drop(self.socket.peek_from(&mut []));
        self.socket.set_nonblocking(true)
    }
}

impl Transport for Udp {
    type Address = SocketAddr;

    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        // A full buffer or a route that is down is one more lost packet.
        drop(self.socket.send_to(datagram, to));
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        match self.socket.recv_from(buffer) {
            Ok(received) => Some(received),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
            // Windows reports a datagram that is too long, or a closed port, in a datagram's place.
            Err(_) => Some((0, self.address)),
        }
    }

    fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }
}
