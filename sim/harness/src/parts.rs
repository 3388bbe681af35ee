//! The adapter that makes a [`Model`] of a list of [`Parts`].

use std::marker::PhantomData;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, PeerId, Stream};
use waylay_core::parts::{Action, Parts, Peer, Rebuilder};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Loader, Problem, Value};

use crate::scenario::{Model, Settings};

/// A game whose peers are a list of parts. [`PartsModel`] makes a [`Model`] of it.
///
/// The page of `waylay::parts` has an example.
pub trait HasParts: 'static {
    /// As [`Model::NAME`].
    const NAME: &'static str;

    /// As [`Model::RULES`].
    const RULES: u32 = 1;

    /// As [`Model::REPORTS`].
    const REPORTS: bool = true;

    /// Reads the scenario's `game` section, and lists the parts.
    fn parts(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Parts, Problem>;
}

/// The model of the game `T`, which leaves every hook to the parts.
pub struct PartsModel<T> {
    /// The parts, as one scenario has set them up.
    pub parts: Parts,
    game: PhantomData<fn() -> T>,
}

impl<T: HasParts> Model for PartsModel<T> {
    const NAME: &'static str = T::NAME;
    const RULES: u32 = T::RULES;
    const REPORTS: bool = T::REPORTS;

    type Node = Peer;
    type Action = Action;

    fn load(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Self, Problem> {
        Ok(PartsModel { parts: T::parts(section, settings, loader)?, game: PhantomData })
    }

    fn node(&self, identity: &Identity) -> Peer {
        self.parts.peer(identity)
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Action, Problem> {
        self.parts.action(peer, action)
    }

    fn act(&self, peer: &mut Peer, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        peer.act(action, cx)
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        self.parts.random_action(player, luck)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.parts.declare(vocabulary);
    }

    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        self.parts.checks(seed)
    }

    fn picture(&self, peer: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        peer.picture(viewpoint, picture);
    }

    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        self.parts.rebuilder(seed)
    }
}
