//! A part of a game's own, which the manual quotes: a horn that every other peer hears.

use serde::{Deserialize, Serialize};
use waylay::net::Channels;
use waylay::parts::{Others, Part};
use waylay::prelude::*;

#[derive(Serialize, Deserialize)]
enum Event {
    Heard { from: String },
}

pub struct Horn(pub Lane);

pub struct Horns {
    channels: Channels,
    others: PeerSet,
}

impl Part for Horn {
    type State = Horns;
    type Action = ();

    fn start(&self, identity: &Identity) -> Horns {
        let others = identity.roster.all().without(identity.me);
        Horns { channels: Channels::new(identity, self.0), others }
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        vec![(self.0, "horn")]
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.events::<Event>();
    }

    fn verbs(&self) -> Vec<&'static str> {
        vec!["Blow"]
    }

    fn action(&self, _: PeerId, action: &Value) -> Result<(), Problem> {
        waylay::value::Fields::of(action)?.finish()
    }

    fn act(
        &self,
        horns: &mut Horns,
        _: &(),
        _: &mut Others<'_>,
        _: &mut Context<'_>,
    ) -> Result<(), Failure> {
        horns.others.into_iter().for_each(|peer| horns.channels.send(peer, b"toot"));
        Ok(())
    }

    fn receive(
        &self,
        horns: &mut Horns,
        packet: Packet<'_>,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        horns.channels.receive(packet, cx)?;
        while horns.channels.next_message(packet.from).is_some() {
            cx.emit(&Event::Heard { from: cx.name(packet.from).to_string() });
        }
        Ok(())
    }

    fn poll(
        &self,
        horns: &mut Horns,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        horns.channels.flush(cx);
        Ok(())
    }

    fn has_left(&self, horns: &Horns) -> bool {
        horns.others.into_iter().all(|peer| horns.channels.to(peer).unacknowledged() == 0)
    }
}
