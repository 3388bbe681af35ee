//! The siege, with a brain of its own in every bot. The manual quotes that brain.

use waylay::bots::{Bots, Goal, Mind};
use waylay::prelude::*;

use super::{Peer, Siege};

pub struct Brawl(Siege);

impl Model for Brawl {
    const NAME: &'static str = "brawl";

    type Node = Peer;
    type Action = ();

    fn load(game: &Value, settings: &Settings, loader: &mut Loader<'_>) -> Result<Brawl, Problem> {
        Siege::load(game, settings, loader).map(Brawl)
    }

    fn node(&self, identity: &Identity) -> Peer {
        let setup = self.0.game.setup.bots.clone();
        let bots = Bots::new(&setup, identity).with_brain(|_| {
            Box::new(|mind: &mut Mind<'_>| {
                if let Some((victim, _)) = mind.nearest_avatar(10.0).filter(|_| mind.is_done()) {
                    mind.decide(Goal::Melee(victim));
                }
            })
        });
        Peer { bots, ..self.0.node(identity) }
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.0.declare(vocabulary);
    }

    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        self.0.checks(seed)
    }
}
