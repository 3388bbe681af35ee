//! What renet leaves to a transport: a handshake, keep-alives and goodbyes.
//!
//! `renet_netcode` does this on a real socket. Here it is done on Waylay's.

use std::time::Duration;

use renet::{ChannelConfig, ClientId, ConnectionConfig, SendType};
use serde::{Deserialize, Serialize};
use waylay::kernel::wire;
use waylay::prelude::*;

use super::Chat;

pub const CHANNEL: u8 = 0;

/// Each of a client's attempts to connect has a higher number than the last, even after a crash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Attempt {
    pub life: u16,
    pub number: u32,
}

/// One connection. Its two ends must start afresh together, so it names the server's life too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Session {
    pub attempt: Attempt,
    pub server_life: u16,
}

#[derive(Serialize, Deserialize)]
pub enum Datagram<'a> {
    Hello(Attempt),
    /// One of renet's packets or, if it is empty, a keep-alive.
    Data(Session, &'a [u8]),
    Goodbye(Session),
}

impl<'a> Datagram<'a> {
    pub fn read(Packet { mut bytes, .. }: Packet<'a>) -> Result<Datagram<'a>, Failure> {
        Ok(wire::take(&mut bytes)?)
    }

    pub fn send(&self, to: PeerId, cx: &mut Context<'_>) -> Result<(), Failure> {
        let mut bytes = Vec::new();
        wire::append(&mut bytes, self)?;
        cx.send(to, &bytes);
        Ok(())
    }
}

/// Sends what renet has for `to` in this frame, or else a keep-alive.
pub fn flush(
    packets: &[Vec<u8>],
    session: Session,
    to: PeerId,
    cx: &mut Context<'_>,
) -> Result<(), Failure> {
    if packets.is_empty() {
        return Datagram::Data(session, &[]).send(to, cx);
    }
    packets.iter().try_for_each(|packet| Datagram::Data(session, packet).send(to, cx))
}

pub fn client_id(peer: PeerId) -> ClientId {
    peer.0.into()
}

pub fn duration(time: Time) -> Duration {
    Duration::from_micros(time.as_micros().unsigned_abs())
}

pub fn config(chat: &Chat) -> ConnectionConfig {
    let channels = vec![ChannelConfig {
        channel_id: CHANNEL,
        max_memory_usage_bytes: 5 << 20,
        send_type: SendType::ReliableOrdered { resend_time: duration(chat.resend) },
    }];
    ConnectionConfig {
        server_channels_config: channels.clone(),
        client_channels_config: channels,
        ..ConnectionConfig::default()
    }
}
