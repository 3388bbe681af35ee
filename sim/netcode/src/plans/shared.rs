//! One peer's whiteboards, joined to the reliable channel that shares them.

use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId};
use waylay_planning::whiteboard::{PlanRules, Post, Received, Whiteboards};

use super::Milestone;
use crate::channel::Channels;

/// The lane on which plans are shared.
pub const LANE: Lane = Lane::new(1);

/// A peer's plans and its copies of its allies', with the channels that keep those up to date.
pub struct SharedPlans<R: PlanRules> {
    /// The plans.
    pub whiteboards: Whiteboards<R>,
    /// The channels, on the [`LANE`]. Flush them at the end of each of the node's calls.
    pub channels: Channels,
    pub(super) tags: Tags,
}

impl<R: PlanRules> SharedPlans<R> {
    /// Those of a peer that has just started.
    pub fn new(whiteboards: Whiteboards<R>, identity: &Identity) -> SharedPlans<R> {
        SharedPlans {
            whiteboards,
            channels: Channels::new(identity, LANE),
            tags: Tags::new(identity.life),
        }
    }

    /// Takes in a packet, and tells `each` what each message in it has brought.
    pub fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
        mut each: impl FnMut(&Whiteboards<R>, Received, &mut Context<'_>),
    ) -> Result<(), Failure> {
        if self.channels.receive(packet, cx)? {
            self.whiteboards.restarted(packet.from);
        }
        while let Some(message) = self.channels.next_message(packet.from) {
            let received = self.whiteboards.receive(packet.from, message)?;
            if let Received::Plans(side, version) = received {
                cx.witness(&Milestone::Seen(side, version));
            }
            each(&self.whiteboards, received, cx);
        }
        Ok(())
    }

    /// Queues what allies lack. Call it after any change, and after each packet.
    pub fn publish(&mut self, cx: &mut Context<'_>) {
        let planned = |side, version| cx.witness(&Milestone::Planned(side, version));
        self.whiteboards.publish(&mut self.channels, planned);
    }
}

/// Numbers a player's commits, so that their results can be told apart. No tag is 0.
pub struct Tags(u32);

impl Tags {
    /// Each `life` has tags of its own, since a result may arrive after a crash.
    pub fn new(life: u16) -> Tags {
        Tags(u32::from(life) << 24)
    }

    /// Takes the next.
    pub fn take(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(1).max(1);
        self.0
    }
}

impl Post for Channels {
    fn send(&mut self, to: PeerId, message: &[u8]) {
        Channels::send(self, to, message);
    }

    fn backlog(&self, to: PeerId) -> usize {
        self.to(to).unacknowledged()
    }
}
