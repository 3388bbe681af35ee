//! The built-in co-op game: the lockstep, the whiteboard, avatars and bots, as a list of parts.
//!
//! It uses only what a user's own game can use.

#![deny(missing_docs)]

mod no_effect;
mod patterns;
mod picture;
pub mod plans;
mod random;
pub mod strict;

use std::sync::Arc;

use waylay_core::parts::Parts;
pub use waylay_core::parts::{Action, Peer};
use waylay_core::value::{Fields, Loader, Problem, Value};
use waylay_harness::game::GameModel;
use waylay_harness::parts::{HasParts, PartsModel};
use waylay_harness::scenario::Settings;
use waylay_netcode::avatars::AvatarsPart;
use waylay_netcode::bots::{BotsPart, SyncMode};
use waylay_netcode::lockstep::Game;
use waylay_netcode::motion::Layout;

use self::strict::{Command, Order, Strict};

/// The model of the built-in game.
pub type Coop = PartsModel<BuiltIn>;

/// The built-in game. Its peers keep a [`Lockstep`](waylay_netcode::lockstep::Lockstep) over
/// [`Strict`], [`Plans`](plans::Plans), [`Avatars`](waylay_netcode::avatars::Avatars) and
/// [`Bots`](waylay_netcode::bots::Bots).
pub struct BuiltIn;

impl HasParts for BuiltIn {
    const NAME: &'static str = Strict::NAME;
    const RULES: u32 = Strict::RULES;
    const REPORTS: bool = false;

    fn parts(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Parts, Problem> {
        let mut fields = Fields::of_section(section)?;
        let avatars = Arc::new(waylay_harness::avatars::load(&mut fields, settings, loader)?);
        let strict = Arc::new(strict::Setup::load(&mut fields, settings.lobby(), &*avatars)?);
        if let SyncMode::Positions(strategy) = &strict.bots.fight.sync {
            let sync = section.field("fight").and_then(|fight| fight.field("sync"));
            let place = ("fight.sync", sync.unwrap_or(section));
            strategy.check_preset(strict.bots.frame_rate(), place, loader)?;
            // Bots are sent with their facing, and know their velocity.
            let layout =
                Layout { tick_rate: strict.bots.frame_rate(), facing: true, ..Layout::default() };
            strategy.refuse_idle_settings((&layout, true), sync.unwrap_or(section), loader)?;
        }
        let plans = Arc::new(plans::Setup::load(&mut fields, &strict)?);
        fields.finish()?;
        plans.note_unused_batch(loader);
        let game = GameModel::<Strict>::new(strict.clone(), settings, loader)?.part();
        no_effect::find(section, loader.sources(), &strict, settings.duration)
            .or_else(|problem| loader.refuse(problem))?;

        let mut avatars = AvatarsPart::new(&avatars);
        avatars.up = strict.bots.fight.up;
        let command = |order| Command::Submit(Order::Bots(order));
        let bots = BotsPart::new(&strict.bots, &game, |strict| &strict.state().bots, command);
        let board =
            plans::BoardPart { setup: plans, has_exact_inputs: settings.has_exact_inputs() };
        Parts::new().with(game)?.with(board)?.with(avatars)?.with(bots)
    }
}
