//! A shooter with an authoritative server. Clients predict themselves, reconcile, and show the
//! others from a buffer of snapshots. The server rewinds to judge a shot. Make it your own game.

mod client;
mod rules;
mod server;

use serde::{Deserialize, Serialize};
use waylay::kernel::wire;
use waylay::prelude::*;

use self::client::Client;
use self::server::Server;

/// The first peer of a scenario is the server, and the others play.
const SERVER: PeerId = PeerId(0);

/// The model: a scenario's `game` section.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Shooter {
    /// The ticks from one snapshot to the next.
    snapshot_every: std::num::NonZeroU32,
    /// How far behind the newest snapshot a client shows the others.
    buffer: Time,
    /// The furthest that the server goes back to judge a shot.
    max_rewind: Time,
    bug: Option<Bug>,
    #[serde(skip)]
    tick_rate: u32,
}

impl Default for Shooter {
    fn default() -> Shooter {
        Shooter {
            snapshot_every: std::num::NonZeroU32::new(3).expect("it is not zero"),
            buffer: Time::from_millis(100),
            max_rewind: Time::from_millis(400),
            bug: None,
            tick_rate: 60,
        }
    }
}

/// Common mistakes, planted to show what catches them. Delete these when you make the game yours.
#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Bug {
    /// A client takes the server's position, and does not replay the inputs sent since.
    NoReplay,
    /// A client jumps from one snapshot to the next.
    NoInterpolation,
    /// The server rewinds by the latency alone.
    RewindIgnoresBuffer,
    /// A client goes on drawing a player who has left.
    Ghosts,
}

pub enum Peer {
    Server(Server),
    Client(Box<Client>),
}

impl Model for Shooter {
    const NAME: &'static str = "shooter";

    type Node = Peer;
    type Action = ();

    fn load(game: &Value, settings: &Settings, _: &mut Loader<'_>) -> Result<Shooter, Problem> {
        Ok(Shooter { tick_rate: settings.lobby().tick_rate, ..game.read()? })
    }

    fn node(&self, identity: &Identity) -> Peer {
        match identity.me {
            SERVER => Peer::Server(Server::new(*self, identity)),
            _ => Peer::Client(Client::new(*self, identity).into()),
        }
    }
}

impl Node for Peer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, mut packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        match self {
            Peer::Server(server) => server.receive(packet.from, wire::take(&mut packet.bytes)?, cx),
            Peer::Client(client) => client.receive(wire::take(&mut packet.bytes)?, cx),
        }
        Ok(())
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        match self {
            Peer::Server(server) => server.tick(cx),
            Peer::Client(client) => client.tick(cx),
        }
    }
}

impl Shooter {
    fn wake_at_next_tick(&self, cx: &mut Context<'_>) {
        let next = Tick::at(cx.uptime() + Time::from_micros(1), self.tick_rate);
        cx.wake_at(next.time(self.tick_rate));
    }
}

fn send(message: &impl Serialize, to: PeerId, cx: &mut Context<'_>) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    wire::append(&mut bytes, message)?;
    cx.send(to, &bytes);
    Ok(())
}
