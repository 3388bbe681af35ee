//! A game that is none of Waylay's, and uses each of its parts.
//!
//! Players plan towers on a whiteboard and build them through the move pipeline, while their
//! heroes, smoothed, fight bots.

mod brawl;
mod planning;
mod strict;

use waylay::avatars::AvatarsPart;
use waylay::bots::BotsPart;
use waylay::parts::{HasParts, Parts};
use waylay::prelude::*;
use waylay::whiteboard::PlansPart;

pub use brawl::Brawl;
pub use planning::Blueprints;
pub use strict::{Command, Keep};

pub struct Siege;

impl HasParts for Siege {
    const NAME: &'static str = "siege";

    fn parts(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Parts, Problem> {
        let game = GameModel::<Keep>::load(section, settings, loader)?.part();
        let plans = PlansPart::<Keep>::new(settings.lobby());
        let heroes = AvatarsPart::new(&game.setup.heroes);
        let bots = BotsPart::new(&game.setup.bots, &game, |keep| &keep.table, Command::Bots);
        Parts::new().with(game)?.with(plans)?.with(heroes)?.with(bots)
    }
}
