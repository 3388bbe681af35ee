//! A `RenetClient` as a `Node`. It connects again whenever it loses the server.

use std::collections::VecDeque;

use renet::RenetClient;
use waylay::kernel::wire;
use waylay::prelude::*;

use super::delivery::Fact;
use super::transport::{self, Attempt, CHANNEL, Datagram, Session, duration};
use super::{Chat, Event, Line, SERVER};

pub struct Client {
    chat: Chat,
    renet: RenetClient,
    attempt: Attempt,
    /// Once the server has answered.
    session: Option<Session>,
    /// Lines that wait for a connection.
    unsent: VecDeque<Vec<u8>>,
    updated: Time,
    heard: Time,
    luck: Stream,
}

impl Client {
    pub fn new(chat: Chat, identity: &Identity) -> Client {
        Client {
            chat,
            renet: RenetClient::new(transport::config(&chat)),
            attempt: Attempt { life: identity.life, number: 0 },
            session: None,
            unsent: VecDeque::new(),
            updated: Time::ZERO,
            heard: Time::ZERO,
            luck: identity.stream("chatter"),
        }
    }

    pub fn say(&mut self, line: &Line) -> Result<(), Failure> {
        let mut message = Vec::new();
        wire::append(&mut message, line)?;
        self.unsent.push_back(message);
        Ok(())
    }

    fn talk(&mut self, session: Session, cx: &mut Context<'_>) -> Result<(), Failure> {
        while let Some(message) = self.renet.receive_message(CHANNEL) {
            cx.witness(&Fact::Received { from: SERVER, session, message: message.to_vec() });
            if let Line::Said { from, text } = wire::take(&mut &message[..])? {
                cx.emit(&Event::Heard { from, text });
            }
        }
        if self.luck.chance(self.chat.chatter * self.chat.frame.as_secs_f64()) {
            let length = self.luck.below(self.chat.longest.into()) + 1;
            let noise = (0..length).map(|_| self.luck.bits() as u8).collect();
            self.say(&Line::Chatter(noise))?;
        }
        for message in self.unsent.drain(..) {
            cx.witness(&Fact::Sent { to: SERVER, session, message: message.clone() });
            self.renet.send_message(CHANNEL, message);
        }
        if self.renet.rtt() > 0.0 {
            cx.sample("renet.rtt_ms", self.renet.rtt() * 1000.0);
        }
        transport::flush(&self.renet.get_packets_to_send(), session, SERVER, cx)
    }

    fn start_again(&mut self, why: String, cx: &mut Context<'_>) {
        if self.session.take().is_some() {
            cx.emit(&Event::Disconnected { why });
        }
        self.renet = RenetClient::new(transport::config(&self.chat));
        self.attempt.number += 1;
        self.heard = cx.uptime();
    }
}

impl Node for Client {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let Datagram::Data(session, payload) = Datagram::read(packet)? else { return Ok(()) };
        if self.session.is_none() && session.attempt == self.attempt {
            self.session = Some(session);
            self.renet.set_connected();
            cx.emit(&Event::Connected);
        }
        if self.session == Some(session) {
            self.heard = cx.uptime();
            if !payload.is_empty() {
                self.renet.process_packet(payload);
            }
        }
        Ok(())
    }

    /// One frame of a game's loop.
    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let now = cx.uptime();
        self.renet.update(duration(now - self.updated));
        self.updated = now;
        cx.wake_after(self.chat.frame);

        if let Some(reason) = self.renet.disconnect_reason() {
            self.start_again(reason.to_string(), cx);
        } else if now - self.heard > self.chat.timeout {
            self.start_again("timed out".to_owned(), cx);
        }
        match self.session {
            Some(session) => self.talk(session, cx),
            None => Datagram::Hello(self.attempt).send(SERVER, cx),
        }
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        cx.exit();
        self.session.map_or(Ok(()), |session| Datagram::Goodbye(session).send(SERVER, cx))
    }
}
