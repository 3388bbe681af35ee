//! Linking two processes, so that neither a recording of old greetings nor a stranger can.
//!
//! Each greeting has a count, and echoes the last that was heard from the other side. A process is
//! linked once it has echoed one that was sent since the link to its peer last changed, which shows
//! that it is alive now. Until then it gets one answer for each greeting, of the same size, and
//! nothing is changed on its account.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::{PeerId, Time, wire};

use super::cipher::{ANYONE, Instance, Sender};
use super::{Endpoint, Link};
use crate::terms::Terms;
use crate::{Error, Event, Transport};

/// The time between greetings to a peer that is not being heard.
pub(super) const INTERVAL: Time = Time::from_millis(250);

/// How many refused processes are remembered, so as to report each once.
const MAX_REFUSED: usize = 64;

/// A greeting, by its sender and its count.
pub(super) type Echo = (Instance, [u8; 4]);

/// Its fields have fixed sizes, and must stay as they are, so that any two versions can tell that
/// they differ.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Greeting {
    terms: Terms,
    from: PeerId,
    to: PeerId,
    kind: Kind,
    echo: Echo,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    Call,
    Answer,
    /// An answer: a later process has taken the caller's place.
    Superseded,
}

impl<T: Transport> Endpoint<T> {
    fn greet(&mut self, to: PeerId, address: &T::Address, kind: Kind, echo: Echo) {
        let Some(count) = self.greetings.checked_add(1) else { return };
        self.greetings = count;
        let greeting = Greeting { terms: self.terms, from: self.me, to, kind, echo };
        let envelope = (Sender::Greeter(self.instance), [self.instance, ANYONE], count);
        self.cipher.seal(envelope, &mut self.datagram, |out| wire::put(out, &greeting));
        self.transport.send(address, &self.datagram);
    }

    /// Greets `peer` where it was last heard from, and where it was said to be.
    pub(super) fn call(&mut self, peer: PeerId, now: Time) {
        let slot = &mut self.slots[peer.index()];
        slot.next_call = now + INTERVAL;
        let echo = slot
            .link
            .as_ref()
            .map_or((ANYONE, [0; 4]), |it| (it.instance, it.greeting.to_le_bytes()));
        let heard = slot.link.as_ref().map(|link| link.address.clone());
        let given = slot.given.clone().filter(|given| Some(given) != heard.as_ref());
        for address in heard.into_iter().chain(given) {
            self.greet(peer, &address, Kind::Call, echo);
        }
    }

    /// Takes in a greeting that was sealed with the key.
    pub(super) fn receive_greeting(
        &mut self,
        now: Time,
        (instance, count): (Instance, u32),
        mut bytes: &[u8],
        address: T::Address,
    ) -> Result<(), Error> {
        let Ok(greeting) = wire::take::<Greeting>(&mut bytes) else {
            self.dropped.unreadable += 1;
            return Ok(());
        };
        let (Greeting { from, kind, echo: (echoed, heard), .. }, echo) =
            (greeting, (instance, count.to_le_bytes()));
        let is_for_this_process = echoed == self.instance;
        if instance == self.instance {
            self.dropped.replayed += 1;
        } else if kind == Kind::Superseded && is_for_this_process {
            return Err(Error::Superseded);
        } else if let Some(why) = self.refusal(&greeting, &address) {
            let is_news = is_for_this_process
                && !self.refused.contains(&instance)
                && self.refused.len() < MAX_REFUSED;
            if is_news {
                self.refused.push(instance);
                self.events.push(Event::Refused(why));
            }
            self.dropped.refused += 1;
            if kind == Kind::Call || is_news {
                self.greet(from, &address, Kind::Answer, echo);
            }
        } else if let Some(link) =
            self.slots[from.index()].link.as_mut().filter(|it| it.instance == instance)
        {
            self.dropped.replayed += u64::from(count <= link.greeting);
            link.greeting = link.greeting.max(count);
        } else {
            let slot = &mut self.slots[from.index()];
            let is_retired = slot.retired.contains(&instance);
            if !is_retired && is_for_this_process && u32::from_le_bytes(heard) > slot.linked_after {
                slot.retired.extend(slot.link.take().map(|link| link.instance));
                (slot.link, slot.linked_after) =
                    (Some(Link::new(instance, count, address)), self.greetings);
                // Its first greetings could not be told from replays until now.
                self.dropped.replayed -=
                    slot.unproven.take().filter(|it| it.0 == instance).map_or(0, |it| it.1);
                self.call(from, now);
                return Ok(());
            }
            let earlier = slot.unproven.filter(|it| it.0 == instance).map_or(0, |it| it.1);
            slot.unproven = Some((instance, earlier + 1));
            self.dropped.replayed += 1;
            if kind == Kind::Call {
                self.greet(
                    from,
                    &address,
                    if is_retired { Kind::Superseded } else { Kind::Answer },
                    echo,
                );
            }
        }
        Ok(())
    }

    /// Why the sender of `greeting` cannot be linked, if it cannot.
    fn refusal(&self, greeting: &Greeting, address: &T::Address) -> Option<String> {
        let name = |peer: PeerId| {
            if self.roster.all().contains(peer) { &**self.roster.name(peer) } else { "?" }
        };
        let expected =
            self.neighbours.filter(|peer| self.slots[peer.index()].given.as_ref() == Some(address));
        let who = expected
            .first()
            .map_or_else(|| format!("the peer at {address}"), |it| name(it).to_owned());
        if let Some(difference) = self.terms.difference(&greeting.terms) {
            Some(format!("{who} has {difference}"))
        } else if greeting.to != self.me {
            let (to, me) = (name(greeting.to), name(self.me));
            Some(format!("{who} takes this address for that of {to}, and it is that of {me}"))
        } else if !self.neighbours.contains(greeting.from) {
            Some(format!(
                "the peer at {address} plays as {}, who is no neighbour of this one",
                name(greeting.from)
            ))
        } else {
            let is_another = !expected.is_empty() && !expected.contains(greeting.from);
            is_another
                .then(|| format!("the address given for {who} is that of {}", name(greeting.from)))
        }
    }
}
