//! What a script can have a player do to bots.

use waylay_core::kernel::PeerId;
use waylay_core::value::{Problem, Spanned, Value};

use super::setup::{Reader, point};
use super::{BotId, Decision, Gun, Setup, SpawnerId, Worded};
use crate::motion::Vec3;

/// Something that a player does, on the next frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Shoot from the player's first avatar, with this damage.
    Shoot(Mark, u32),
    /// Have a bot's authority decide this. It is passed on if that is another peer.
    Force(BotId, Decision),
    /// Ask that a bot be given to a player.
    HandOver(BotId, PeerId),
    /// Ask that a spawner make its next bot.
    Spawn(SpawnerId),
}

/// What a player shoots at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// This bot, which is hit unless an obstacle hides it.
    Bot(BotId),
    /// The first bot on the line that ends at this point.
    Point(Vec3),
}

impl Action {
    /// The names of the actions.
    pub const VERBS: &[&str] = &["Shoot", "Force", "HandOver", "Spawn"];

    /// Reads the action in `Act(player, action)`.
    pub fn load(setup: &Setup, player: PeerId, action: &Value) -> Result<Action, Problem> {
        setup.lobby.require_player(player)?;
        let row = |name: &Spanned<String>| setup.names.find(name).map(|row| &setup.entries[row]);
        Reader::with(Some(action), |fields| match action.name() {
            "Shoot" => {
                let mut damage = Gun::DAMAGE;
                fields.damage(&mut damage)?;
                let mark = match (fields.optional("bot")?, fields.optional("at")?) {
                    (Some(bot), None) => Mark::Bot(row(&bot)?.id),
                    (None, Some(at)) if setup.owners.contains(&player) => Mark::Point(point(&at)?),
                    (None, Some(at)) => {
                        return Err(Problem::at(
                            at.span,
                            "this player has no avatar to shoot from",
                        )
                        .hint("give it one, or name the `bot` that it hits"));
                    }
                    _ => {
                        return Err(Problem::at(
                            action.span,
                            "a shot has either a `bot` or an `at`",
                        )
                        .hint("write Shoot(bot: \"grunt\") or Shoot(at: (3, 4))"));
                    }
                };
                Ok(Action::Shoot(mark, damage))
            }
            "Force" => {
                let bot = row(&fields.required("bot")?)?;
                let decision = fields.required::<Worded>("decision")?.resolve(setup, &bot.kind)?;
                Ok(Action::Force(bot.id, decision))
            }
            "HandOver" => {
                let bot = row(&fields.required("bot")?)?.id;
                let name: Spanned<String> = fields.required("to")?;
                let to = setup.lobby.roster.find(&name)?;
                setup.lobby.require_player(to).map_err(|problem| problem.or_at(name.span))?;
                Ok(Action::HandOver(bot, to))
            }
            "Spawn" => {
                let name: Spanned<String> = fields.required("spawner")?;
                Ok(Action::Spawn(SpawnerId(setup.spawner_names.find(&name)? as u16)))
            }
            _ => Err(Problem::unknown("action on bots", &action.spanned_name(), Action::VERBS)),
        })
    }
}
