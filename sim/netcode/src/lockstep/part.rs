//! The lockstep as a [`Part`].

use std::sync::Arc;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, Lane, Packet, PeerId, Stream};
use waylay_core::parts::{Others, Part, Peer, Rebuilder};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Problem, Value};

use super::{Config, Game, LANE, Lockstep, Replica, checks, declare};

/// Gives each peer a [`Lockstep`] over `G`. Any action whose verb no other part lists is a command.
///
/// It announces each update, which other parts open with [`Lockstep::update_in`].
pub struct LockstepPart<G: Game> {
    /// What does not change during play.
    pub setup: Arc<G::Setup>,
    /// The lockstep's settings.
    pub config: Arc<Config>,
}

impl<G: Game> Part for LockstepPart<G> {
    type State = Lockstep<G>;
    type Action = G::Command;

    const READS_OTHER_VERBS: bool = true;

    fn start(&self, identity: &Identity) -> Lockstep<G> {
        let mut lockstep = Lockstep::new(self.setup.clone(), self.config.clone(), identity);
        // Another part may take longer to say goodbye.
        lockstep.session.stops_peer = false;
        lockstep
    }

    fn lanes(&self) -> Vec<(Lane, &'static str)> {
        vec![(LANE, "lockstep")]
    }

    fn receive(
        &self,
        lockstep: &mut Lockstep<G>,
        packet: Packet<'_>,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        lockstep.receive(packet, cx)
    }

    fn input(
        &self,
        lockstep: &mut Lockstep<G>,
        bytes: &[u8],
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        lockstep.input(bytes, cx)
    }

    fn poll(
        &self,
        lockstep: &mut Lockstep<G>,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        lockstep.run(cx, |lockstep, cx| others.announce(lockstep, cx))
    }

    fn leave(&self, lockstep: &mut Lockstep<G>, cx: &mut Context<'_>) {
        lockstep.leave(cx);
    }

    fn has_left(&self, lockstep: &Lockstep<G>) -> bool {
        lockstep.session.has_left
    }

    fn action(&self, player: PeerId, action: &Value) -> Result<G::Command, Problem> {
        self.config.lobby.require_player(player)?;
        G::command(&self.setup, player, action)
    }

    fn act(
        &self,
        lockstep: &mut Lockstep<G>,
        command: &G::Command,
        _: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        lockstep.submit(command, cx)
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        G::random_action(&self.setup, player, luck)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        declare::<G>(&self.setup, &self.config, vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        checks(&self.config)
    }

    fn picture(
        &self,
        lockstep: &Lockstep<G>,
        _: &Peer,
        viewpoint: Viewpoint<'_>,
        picture: &mut Picture,
    ) {
        lockstep.picture(viewpoint, picture);
    }

    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        Some(Box::new(Replica::<G>::new(self.setup.clone(), self.config.clone(), seed)))
    }
}
