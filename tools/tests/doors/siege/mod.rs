//! A game that is none of Waylay's, and uses each of its parts.
//!
//! Players plan towers on a whiteboard and build them through the move pipeline, while their
//! heroes, smoothed, fight bots.

mod brawl;
mod heroes;
mod peer;
mod planning;
mod strict;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay::bots::{self, Bots};
use waylay::net::Channels;
use waylay::prelude::*;
use waylay::whiteboard::{Alliances, Sharing, Whiteboards};

pub use brawl::Brawl;
use heroes::Heroes;
pub use heroes::walk;
pub use peer::Peer;
pub use strict::Build;
use strict::Keep;

const PLANS: Lane = Lane::new(1);
const HEROES: Lane = Lane::new(2);

pub struct Siege {
    game: GameModel<Keep>,
    alliances: Arc<Alliances>,
}

#[derive(Deserialize)]
pub enum Action {
    Plan(Build),
    CommitAll,
    #[serde(skip)]
    Bots(bots::Action),
}

#[derive(Serialize, Deserialize)]
enum Event {
    Judged { plot: u8, is_valid: bool },
}

impl Model for Siege {
    const NAME: &'static str = "siege";

    type Node = Peer;
    type Action = Action;

    fn load(game: &Value, settings: &Settings, loader: &mut Loader<'_>) -> Result<Siege, Problem> {
        let one_team = settings.lobby().players.into_iter().map(|player| (Some(player), ()));
        let alliances = Arc::new(Alliances::new(&Vec::from_iter(one_team)));
        Ok(Siege { game: GameModel::load(game, settings, loader)?, alliances })
    }

    fn node(&self, identity: &Identity) -> Peer {
        let (Identity { me, life, .. }, alliances) = (identity, self.alliances.clone());
        Peer {
            lockstep: self.game.lockstep(identity),
            plans: Whiteboards::new(*me, *life, alliances, Sharing::Operations, false),
            post: Channels::new(identity, PLANS),
            tickets: 0,
            heroes: Heroes::new(identity.roster.count()),
            bots: Bots::new(&self.game.setup.bots, identity),
        }
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Action, Problem> {
        if bots::Action::VERBS.contains(&action.name()) {
            return bots::Action::load(&self.game.setup.bots, peer, action).map(Action::Bots);
        }
        action.read()
    }

    fn act(&self, peer: &mut Peer, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        peer.act(action, cx)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.game.declare(vocabulary);
        vocabulary.events::<Event>();
        vocabulary.events::<bots::TableEvent>();
        vocabulary.lane(PLANS, "plans");
        vocabulary.lane(HEROES, "heroes");
        bots::declare(&self.game.setup.bots, vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        let GameModel { setup, config } = &self.game;
        let mut checks = waylay::lockstep::checks(config);
        checks.extend(bots::check(&setup.bots, config, |peer: &Peer| &peer.bots));
        checks
    }
}
