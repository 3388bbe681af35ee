//! A chat on renet's reliable channel: the first peer serves, and passes each line to all.

mod client;
mod delivery;
mod server;
mod transport;

use serde::{Deserialize, Serialize};
use waylay::prelude::*;

use client::Client;
use delivery::Delivery;
use server::Server;

/// The first of a scenario's peers.
const SERVER: PeerId = PeerId(0);

/// A scenario's `game` section.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Chat {
    /// How long renet waits for an acknowledgement before it sends a message again.
    resend: Time,
    /// How long either end waits in silence before it gives a connection up.
    timeout: Time,
    /// How many lines each client says in a second, at random.
    chatter: f64,
    /// The most bytes in such a line. renet slices a message of more than 1,200.
    longest: u16,
    #[serde(skip)]
    frame: Time,
}

impl Default for Chat {
    fn default() -> Chat {
        let (resend, timeout) = (Time::from_millis(300), Time::from_secs(2));
        Chat { resend, timeout, chatter: 0.0, longest: 100, frame: Time::ZERO }
    }
}

#[derive(Deserialize)]
pub enum Action {
    Say(String),
}

#[derive(Serialize, Deserialize)]
enum Event {
    Connected,
    Disconnected { why: String },
    Admitted { client: String },
    Dropped { client: String, why: String },
    Heard { from: String, text: String },
}

/// What travels as one of renet's messages.
#[derive(Serialize, Deserialize)]
pub enum Line {
    Said { from: String, text: String },
    Chatter(Vec<u8>),
}

pub enum Peer {
    Server(Box<Server>),
    Client(Box<Client>),
}

impl Model for Chat {
    const NAME: &'static str = "renet chat";

    type Node = Peer;
    type Action = Action;

    fn load(game: &Value, settings: &Settings, _: &mut Loader<'_>) -> Result<Chat, Problem> {
        Ok(Chat { frame: Tick(1).time(settings.lobby().tick_rate), ..game.read()? })
    }

    fn node(&self, identity: &Identity) -> Peer {
        match identity.me {
            SERVER => Peer::Server(Server::new(*self).into()),
            _ => Peer::Client(Client::new(*self, identity).into()),
        }
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Action, Problem> {
        if peer == SERVER {
            return Err(Problem::at(action.span, "the first peer is the server, and says nothing"));
        }
        action.read()
    }

    fn act(&self, peer: &mut Peer, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        let (Peer::Client(client), Action::Say(text)) = (peer, action) else { return Ok(()) };
        client.say(&Line::Said { from: cx.name(cx.me()).to_string(), text: text.clone() })
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.events::<Event>();
        vocabulary.metrics.higher_is_better().counter("chat.delivered");
        vocabulary.metrics.lower_is_better().distribution("chat.delay_ms");
        vocabulary.metrics.lower_is_better().distribution("renet.rtt_ms");
        vocabulary.headlines(&["chat.delivered", "chat.delay_ms.p99", "renet.rtt_ms.p50"]);
    }

    fn checks(&self, _seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        vec![Box::new(Delivery::default())]
    }
}

impl Peer {
    fn program(&mut self) -> &mut dyn Node {
        match self {
            Peer::Server(server) => server.as_mut(),
            Peer::Client(client) => client.as_mut(),
        }
    }
}

impl Node for Peer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.program().start(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.program().receive(packet, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.program().wake(cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.program().leave(cx)
    }
}
