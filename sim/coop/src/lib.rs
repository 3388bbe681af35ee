//! The built-in co-op game: the one place that wires all of the parts into a peer.
//!
//! It uses only what a user's own game can use. Each part reads its own fields of the scenario's
//! `game`, and has its own lane, actions, events, metrics and checks.

#![deny(missing_docs)]

pub mod avatars;
mod fight;
mod no_effect;
mod peer;
mod picture;
pub mod plans;
mod random;
pub mod strict;

use std::sync::Arc;

pub use peer::Peer;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Context, Failure, Identity, PeerId, Stream};
use waylay_core::picture::{Picture, Viewpoint};
use waylay_core::value::{Fields, Loader, Problem, Value};
use waylay_harness::game::GameModel;
use waylay_harness::scenario::{Model, Rebuilder, Settings};
use waylay_netcode::bots::{self, Bots};
use waylay_netcode::lockstep::{self, Game};
use waylay_netcode::motion::Layout;

use self::strict::Strict;

/// The built-in game, as set up by one scenario.
pub struct Coop {
    game: GameModel<Strict>,
    plans: Arc<plans::Setup>,
    avatars: Arc<avatars::Setup>,
}

/// What a script can have a player do.
pub enum Action {
    /// Give a command to the strict state.
    Command(<Strict as Game>::Command),
    /// Work on the whiteboard.
    Plans(plans::Action),
    /// Do something to a bot.
    Bots(bots::Action),
}

impl Model for Coop {
    const NAME: &'static str = Strict::NAME;
    const RULES: u32 = Strict::RULES;

    type Node = Peer;
    type Action = Action;

    fn load(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Coop, Problem> {
        let mut fields = Fields::of_section(section)?;
        let avatars = Arc::new(avatars::Setup::load(&mut fields, settings, loader)?);
        let strict = Arc::new(strict::Setup::load(&mut fields, settings.lobby(), &*avatars)?);
        if let bots::SyncMode::Positions(strategy) = &strict.bots.fight.sync {
            let sync = section.field("fight").and_then(|fight| fight.field("sync"));
            let place = ("fight.sync", sync.unwrap_or(section));
            strategy.check_preset(strict.bots.frame_rate(), place, loader)?;
            // Bots are sent with their facing, and know their velocity.
            let layout =
                Layout { tick_rate: strict.bots.frame_rate(), facing: true, ..Layout::default() };
            strategy.refuse_idle_settings((&layout, true), sync.unwrap_or(section), loader)?;
        }
        let plans = Arc::new(plans::Setup::load(&mut fields, settings, &strict)?);
        fields.finish()?;
        plans.note_unused_batch(loader);
        let game = GameModel::new(strict, settings, loader)?;
        let model = Coop { game, plans, avatars };
        no_effect::find(section, loader.sources(), &model, settings.duration)
            .or_else(|problem| loader.refuse(problem))?;
        Ok(model)
    }

    fn node(&self, identity: &Identity) -> Peer {
        let is_streamed = !self.avatars.names().is_empty() || self.game.setup.bots.is_streamed();
        Peer {
            greetings: is_streamed.then(|| self.avatars.greetings(identity)),
            lockstep: self.game.lockstep(identity),
            plans: plans::Plans::new(&self.plans, identity),
            avatars: avatars::Avatars::new(&self.avatars, identity),
            bots: Bots::new(&self.game.setup.bots, identity),
        }
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Action, Problem> {
        match action.name() {
            verb if strict::VERBS.contains(&verb) => {
                self.game.action(peer, action).map(Action::Command)
            }
            verb if plans::VERBS.contains(&verb) => {
                self.plans.action(peer, action).map(Action::Plans)
            }
            verb if bots::Action::VERBS.contains(&verb) => {
                bots::Action::load(&self.game.setup.bots, peer, action).map(Action::Bots)
            }
            _ => {
                let verbs = [strict::VERBS, plans::VERBS, bots::Action::VERBS].concat();
                let verb = action.spanned_name();
                let message =
                    format!("no player's action is called {:?} in the built-in game", verb.value);
                Err(Problem::at(verb.span, message).suggest(verb.value, verbs))
            }
        }
    }

    fn act(&self, peer: &mut Peer, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        peer.act(action, cx)
    }

    fn random_action(&self, player: PeerId, luck: &mut Stream) -> Option<Value> {
        random::action(&self.game.setup, player, luck)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.game.declare(vocabulary);
        self.plans.declare(vocabulary);
        self.avatars.declare(vocabulary);
        bots::declare(&self.game.setup.bots, vocabulary);
    }

    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        let mut checks = lockstep::checks(&self.game.config);
        checks.push(Box::new(peer::Checked));
        checks.extend(strict::checks(&self.game.setup, seed));
        checks.extend(plans::checks(&self.plans, seed));
        checks.extend(avatars::check(&self.avatars));
        checks.extend(bots::check(&self.game.setup.bots, &self.game.config, |peer: &Peer| {
            &peer.bots
        }));
        checks
    }

    fn picture(&self, peer: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        picture::draw(self, peer, viewpoint, picture);
    }

    fn rebuilder(&self, seed: u64) -> Option<Box<dyn Rebuilder>> {
        self.game.rebuilder(seed)
    }
}
