//! renet's promise as an invariant: on one connection, messages arrive once, whole and in order.
//!
//! A check sees every peer and true time, so it can also measure the delay, which no peer can.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};

use waylay::prelude::*;

use super::transport::Session;

/// What a peer tells the check. It reaches no other peer, and no log.
pub enum Fact {
    Sent { to: PeerId, session: Session, message: Vec<u8> },
    Received { from: PeerId, session: Session, message: Vec<u8> },
}

/// From whom, to whom, and on which connection.
type Route = (PeerId, PeerId, Session);

#[derive(Default)]
pub struct Delivery {
    /// The messages under way, with the times at which they were sent.
    under_way: BTreeMap<Route, VecDeque<(Time, Vec<u8>)>>,
}

impl<N> Check<N> for Delivery {
    fn is_invariant(&self) -> bool {
        true
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any, report: &mut Report) {
        match fact.downcast_ref() {
            Some(Fact::Sent { to, session, message }) => {
                let queue = self.under_way.entry((at.peer, *to, *session)).or_default();
                queue.push_back((at.time, message.clone()));
            }
            Some(Fact::Received { from, session, message }) => {
                let queue = self.under_way.entry((*from, at.peer, *session)).or_default();
                let Some((sent, _)) = queue.pop_front().filter(|(_, next)| next == message) else {
                    let [from, to] = [*from, at.peer].map(|peer| report.roster.name(peer).clone());
                    let breach = format!("{to} got a message that was not the next from {from}");
                    return report.violate("chat.in_order", at.time, breach);
                };
                report.metrics.add("chat.delivered", 1.0);
                report.metrics.sample("chat.delay_ms", (at.time - sent).as_millis_f64());
            }
            None => {}
        }
    }
}
