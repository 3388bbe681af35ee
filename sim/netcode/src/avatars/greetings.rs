//! [`Greetings`] as a part, which all the parts that send motion share.

use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, PeerSet, Time};
use waylay_core::parts::{Others, Part, Parts};
use waylay_core::value::Problem;

use crate::motion::Greetings;

pub(super) const LANE: (Lane, &str) = (Lane::new(5), "greetings");

/// The longest that the lockstep leaves between its packets to any peer.
const HEARTBEAT: Time = Time::from_millis(250);

/// What [`GreetingsPart`] announces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Greeting {
    /// Some peer may have missed this one's motion, so its senders must send everything again.
    SendAll,
    /// This peer has started again, and so have its senders.
    Restarted(PeerId),
}

/// Says hello when a peer has joined, restarted or been cut off, and announces a [`Greeting`] on
/// those that hear it. It finds out about being cut off from the gaps in lane 0, the lockstep's.
pub struct GreetingsPart {
    late: PeerSet,
}

impl GreetingsPart {
    /// Adds it to `parts` unless it is there, for a game that the `late` peers join after its start.
    pub fn ensure(parts: Parts, late: PeerSet) -> Result<Parts, Problem> {
        if parts.has::<Greetings>() { Ok(parts) } else { parts.with(GreetingsPart { late }) }
    }
}

impl Part for GreetingsPart {
    type State = Greetings;
    type Action = ();

    fn start(&self, identity: &Identity) -> Greetings {
        Greetings::new(LANE.0, identity, self.late.contains(identity.me), HEARTBEAT)
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        vec![LANE]
    }

    fn overhears(&self) -> Option<Lane> {
        Some(Lane::default())
    }

    fn receive(
        &self,
        greetings: &mut Greetings,
        packet: Packet<'_>,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if packet.lane != LANE.0 {
            greetings.heard(packet.from, cx.uptime());
        } else if greetings.receive(packet)? {
            others.announce(&Greeting::Restarted(packet.from), cx);
        }
        Ok(())
    }

    fn poll(
        &self,
        greetings: &mut Greetings,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if greetings.poll(cx) {
            others.announce(&Greeting::SendAll, cx);
        }
        Ok(())
    }
}
