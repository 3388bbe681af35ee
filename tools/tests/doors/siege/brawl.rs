//! The siege with no whiteboard, and a brain of its own in every bot. The manual quotes that brain.

use waylay::avatars::AvatarsPart;
use waylay::bots::{BotsPart, Goal, Mind};
use waylay::parts::{HasParts, Parts};
use waylay::prelude::*;

use super::{Command, Keep};

pub struct Brawl;

impl HasParts for Brawl {
    const NAME: &'static str = "brawl";

    fn parts(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Parts, Problem> {
        let game = GameModel::<Keep>::load(section, settings, loader)?.part();
        let heroes = AvatarsPart::new(&game.setup.heroes);
        let bots = BotsPart::new(&game.setup.bots, &game, |keep| &keep.table, Command::Bots);
        let bots = bots.with_brain(|_| {
            Box::new(|mind: &mut Mind<'_>| {
                if let Some((victim, _)) = mind.nearest_avatar(10.0).filter(|_| mind.is_done()) {
                    mind.decide(Goal::Melee(victim));
                }
            })
        });
        Parts::new().with(game)?.with(heroes)?.with(bots)
    }
}
