//! Each peer pings the others, and reports one that falls silent.

use serde::{Deserialize, Serialize};
use waylay::kernel::wire;
use waylay::prelude::*;

/// The model: a scenario's `game` section, and how to make a peer from it.
#[derive(Clone, Copy, Deserialize)]
pub struct Ping {
    every: Time,
    patience: Time,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Ping { sent: Time },
    Pong { sent: Time },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Silent { peer: String },
}

pub struct Pinger {
    settings: Ping,
    /// By peer: when it last answered, unless it has been reported since.
    heard: Vec<Option<Time>>,
}

impl Model for Ping {
    const NAME: &'static str = "ping";

    type Node = Pinger;
    type Action = ();

    fn load(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Ping, Problem> {
        game.read()
    }

    fn node(&self, identity: &Identity) -> Pinger {
        Pinger { settings: *self, heard: vec![None; identity.roster.count()] }
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.events::<Event>();
        vocabulary.metrics.lower_is_better().distribution("ping.rtt_ms");
    }
}

impl Node for Pinger {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let now = cx.uptime();
        for peer in cx.others() {
            send(&Message::Ping { sent: now }, peer, cx)?;
            let is_overdue = |heard: &mut Time| now - *heard > self.settings.patience;
            if self.heard[peer.index()].take_if(is_overdue).is_some() {
                cx.emit(&Event::Silent { peer: cx.name(peer).to_string() });
            }
        }
        cx.wake_after(self.settings.every);
        Ok(())
    }

    fn receive(&mut self, mut packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        match wire::take(&mut packet.bytes)? {
            Message::Ping { sent } => send(&Message::Pong { sent }, packet.from, cx)?,
            Message::Pong { sent } => {
                self.heard[packet.from.index()] = Some(cx.uptime());
                cx.sample("ping.rtt_ms", (cx.uptime() - sent).as_millis_f64());
            }
        }
        Ok(())
    }
}

fn send(message: &Message, to: PeerId, cx: &mut Context<'_>) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    wire::append(&mut bytes, message)?;
    cx.send(to, &bytes);
    Ok(())
}
