//! The `plans` of a scenario's `game`.

use std::sync::Arc;

use serde::Deserialize;
use waylay_core::kernel::Time;
use waylay_core::value::{Fields, Loader, Problem, Spanned, Value};
use waylay_planning::moves::SideId;
use waylay_planning::tactics::Battlefield;
use waylay_planning::tactics::planning::Style;
use waylay_planning::whiteboard::{Alliances, Sharing};

use crate::strict;

/// The most turns for which a bot keeps plans.
const MAX_HORIZON: u16 = 20;

pub(crate) struct Setup {
    pub(super) strict: Arc<strict::Setup>,
    pub(super) alliances: Arc<Alliances>,
    pub(super) sharing: Sharing,
    pub(super) batch: bool,
    pub(super) warn_of_clashes: bool,
    pub(super) bots: Vec<BotSetup>,
}

/// A side that a bot plays, on the machine of the side's player.
pub(super) struct BotSetup {
    pub(super) side: SideId,
    pub(super) style: Style,
    pub(super) think: Time,
    pub(super) horizon: u16,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlanSettings {
    sharing: Sharing,
    batch: bool,
    warn_of_clashes: bool,
    bots: Vec<BotSettings>,
}

#[derive(Deserialize)]
struct BotSettings {
    side: Spanned<String>,
    #[serde(default)]
    style: Style,
    think: Option<Time>,
    horizon: Option<Spanned<u16>>,
}

impl Setup {
    pub fn load(game: &mut Fields<'_>, strict: &Arc<strict::Setup>) -> Result<Setup, Problem> {
        let written = game.value("plans");
        let settings: PlanSettings = written.map(Value::read).transpose()?.unwrap_or_default();
        let mut setup = Setup {
            strict: strict.clone(),
            alliances: Arc::new(Alliances::from(&strict.field)),
            sharing: settings.sharing,
            batch: settings.batch,
            warn_of_clashes: settings.warn_of_clashes,
            bots: Vec::new(),
        };
        written.map_or(Ok(()), |written| setup.require_board(written))?;
        settings.bots.iter().try_for_each(|bot| setup.add_bot(bot))?;
        Ok(setup)
    }

    fn add_bot(
        &mut self,
        BotSettings { side: name, style, think, horizon }: &BotSettings,
    ) -> Result<(), Problem> {
        let side = self.field().side_called(name)?;
        if self.alliances.player(side).is_none() {
            return Err(Problem::at(
                name.span,
                format!("no peer runs the bot of {:?}", name.value),
            )
            .hint("give the side a `player` under `board.sides`"));
        } else if self.bots.iter().any(|bot| bot.side == side) {
            return Err(Problem::at(name.span, format!("{:?} has a bot already", name.value)));
        }
        let horizon = horizon.unwrap_or(1.into());
        if !(1..=MAX_HORIZON).contains(&horizon) {
            return Err(Problem::at(
                horizon.span,
                format!("a bot plans for 1 to {MAX_HORIZON} turns"),
            ));
        }
        let think = think.unwrap_or(Time::from_millis(250));
        self.bots.push(BotSetup { side, style: *style, think, horizon: *horizon });
        Ok(())
    }

    /// `batch` only permits batches, and a scenario may be there to show that none is sent while
    /// an opponent would see it. So this is said with the run, and is not refused.
    pub fn note_unused_batch(&self, loader: &mut Loader<'_>) {
        let alliances = &self.alliances;
        let mut played = alliances.sides().filter(|&side| alliances.player(side).is_some());
        if self.batch && played.all(|side| !alliances.opponents(side).is_empty()) {
            loader
                .note(&"plans.batch".into(), "no batch is sent, since every side has an opponent");
        }
    }

    pub(super) fn require_board(&self, written: &Value) -> Result<(), Problem> {
        let problem = || {
            Problem::at(written.span, "there is no board to plan on").hint("add `board` to `game`")
        };
        self.strict.has_board.then_some(()).ok_or_else(problem)
    }

    #[inline]
    pub(super) fn field(&self) -> &Battlefield {
        &self.strict.field
    }
}
