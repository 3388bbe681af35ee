//! A `RenetServer` as a `Node`.

use std::collections::BTreeMap;

use renet::RenetServer;
use waylay::prelude::*;

use super::delivery::Fact;
use super::transport::{self, Attempt, CHANNEL, Datagram, Session, client_id, duration};
use super::{Chat, Event};

pub struct Server {
    chat: Chat,
    renet: RenetServer,
    /// renet's own `clients_id` is in hash order, which differs from run to run. Going through
    /// the clients in sorted order is all that it takes to make renet deterministic.
    clients: BTreeMap<PeerId, Connection>,
    /// Each client's latest attempt, so that a late copy of a hello opens nothing.
    attempts: BTreeMap<PeerId, Attempt>,
    updated: Time,
}

#[derive(Clone, Copy)]
struct Connection {
    session: Session,
    heard: Time,
}

impl Server {
    pub fn new(chat: Chat) -> Server {
        let renet = RenetServer::new(transport::config(&chat));
        let (clients, attempts) = Default::default();
        Server { chat, renet, clients, attempts, updated: Time::ZERO }
    }

    fn admit(&mut self, client: PeerId, attempt: Attempt, cx: &mut Context<'_>) {
        self.dismiss(client, "connected again", cx);
        let session = Session { attempt, server_life: cx.identity().life };
        self.clients.insert(client, Connection { session, heard: cx.uptime() });
        self.attempts.insert(client, attempt);
        self.renet.add_connection(client_id(client));
        cx.emit(&Event::Admitted { client: cx.name(client).to_string() });
    }

    fn dismiss(&mut self, client: PeerId, why: &str, cx: &mut Context<'_>) {
        if self.clients.remove(&client).is_some() {
            self.renet.remove_connection(client_id(client));
            cx.emit(&Event::Dropped { client: cx.name(client).to_string(), why: why.to_owned() });
        }
    }

    fn pass_on(&mut self, from: PeerId, session: Session, cx: &mut Context<'_>) {
        while let Some(message) = self.renet.receive_message(client_id(from), CHANNEL) {
            cx.witness(&Fact::Received { from, session, message: message.to_vec() });
            for (&to, &Connection { session, .. }) in &self.clients {
                cx.witness(&Fact::Sent { to, session, message: message.to_vec() });
            }
            self.renet.broadcast_message(CHANNEL, message);
        }
    }
}

impl Node for Server {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let client = packet.from;
        match (Datagram::read(packet)?, self.clients.get_mut(&client)) {
            (Datagram::Hello(attempt), _) if self.attempts.get(&client) < Some(&attempt) => {
                self.admit(client, attempt, cx);
            }
            (Datagram::Data(session, payload), Some(known)) if session == known.session => {
                known.heard = cx.uptime();
                if !payload.is_empty() {
                    self.renet.process_packet_from(payload, client_id(client))?;
                }
            }
            (Datagram::Goodbye(session), Some(known)) if session == known.session => {
                self.dismiss(client, "left", cx);
            }
            _ => {}
        }
        Ok(())
    }

    /// One frame of a server's loop.
    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let now = cx.uptime();
        self.renet.update(duration(now - self.updated));
        self.updated = now;
        cx.wake_after(self.chat.frame);

        for (client, Connection { session, heard }) in self.clients.clone() {
            match self.renet.disconnect_reason(client_id(client)) {
                Some(reason) => self.dismiss(client, &reason.to_string(), cx),
                None if now - heard > self.chat.timeout => self.dismiss(client, "timed out", cx),
                None => self.pass_on(client, session, cx),
            }
        }
        // These only repeat what `admit` and `dismiss` have told renet.
        while self.renet.get_event().is_some() {}

        for (&client, connection) in &self.clients {
            let packets = self.renet.get_packets_to_send(client_id(client))?;
            transport::flush(&packets, connection.session, client, cx)?;
        }
        Ok(())
    }
}
