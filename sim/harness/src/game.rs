//! The adapter that makes a [`Model`] of any [`Game`].

use std::sync::Arc;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, PeerId, Stream};
use waylay_core::parts::Part;
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Loader, Problem, Value};
use waylay_netcode::lockstep::{
    self, Config, ConfigSpec, Game, GamePeer, Lockstep, LockstepPart, RecordedMatch,
};

use crate::scenario::{Model, Rebuilder, Settings};

/// A game in lockstep, and nothing else. For more, put its [`part`](Self::part) in a list.
pub struct GameModel<G: Game> {
    /// What does not change during play.
    pub setup: Arc<G::Setup>,
    /// The lockstep's settings.
    pub config: Arc<Config>,
}

impl<G: Game> GameModel<G> {
    /// The model of a game that has been set up, with the scenario's `lockstep` section.
    pub fn new(
        setup: Arc<G::Setup>,
        settings: &Settings,
        loader: &Loader<'_>,
    ) -> Result<Self, Problem> {
        let config = Config::load(&settings.lockstep, settings.lobby().clone(), loader)?;
        let recorded = settings.exact_inputs.as_ref().map(|file| {
            file.read(|written| {
                let recorded = RecordedMatch::load::<G>(written, &setup, settings.lobby())?;
                Ok((recorded.last_tick(), Arc::new(recorded)))
            })
        });
        let config = Config::new(ConfigSpec { recorded: recorded.transpose()?, ..config.spec() })?;
        Ok(GameModel { setup, config: Arc::new(config) })
    }

    /// The same game, as one part of a peer.
    pub fn part(&self) -> LockstepPart<G> {
        LockstepPart { setup: self.setup.clone(), config: self.config.clone() }
    }

    /// The lockstep of a peer that has just started.
    pub fn lockstep(&self, identity: &Identity) -> Lockstep<G> {
        Lockstep::new(self.setup.clone(), self.config.clone(), identity)
    }
}

impl<G: Game> Model for GameModel<G> {
    const NAME: &'static str = G::NAME;
    const RULES: u32 = G::RULES;
    const REPORTS: bool = false;

    type Node = GamePeer<G>;
    type Action = G::Command;

    fn load(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Self, Problem> {
        let setup = G::setup(section, settings.lobby(), loader)?;
        GameModel::new(Arc::new(setup), settings, loader)
    }

    fn node(&self, identity: &Identity) -> GamePeer<G> {
        GamePeer { lockstep: self.lockstep(identity) }
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<G::Command, Problem> {
        self.part().action(peer, action)
    }

    fn act(
        &self,
        node: &mut GamePeer<G>,
        command: &G::Command,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        node.lockstep.submit(command, cx)
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        G::random_action(&self.setup, player, luck)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        lockstep::declare::<G>(&self.setup, &self.config, vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<GamePeer<G>>>> {
        lockstep::checks(&self.config)
    }

    fn picture(&self, node: &GamePeer<G>, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        node.lockstep.picture(viewpoint, picture);
    }

    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        self.part().rebuilder(seed)
    }
}
