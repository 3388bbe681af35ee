//! The whiteboard in the built-in game: its settings, and what it adds to a run.

mod action;
mod events;
mod measures;
mod narrator;
mod part;
mod player;
mod queries;
mod recruits;
mod seat;

use std::sync::Arc;

use serde::Deserialize;

pub use action::Action;
pub(super) use action::VERBS;
pub use events::{Event, Reliance, Validity, Verb};
pub use part::Plans;

use waylay_core::checks::{Check, Vocabulary};
use waylay_core::kernel::{Lane, PeerId, Time};
use waylay_core::value::{Fields, Loader, Problem, Spanned, Value};
use waylay_harness::scenario::Settings;
use waylay_netcode::plans as sharing;
use waylay_planning::moves::SideId;
use waylay_planning::tactics::Battlefield;
use waylay_planning::tactics::planning::Style;
use waylay_planning::whiteboard::{Alliances, Sharing};

use crate::{Peer, strict};

/// The lane on which plans are shared.
pub const LANE: Lane = Lane::new(1);

/// The most turns for which a bot keeps plans.
const MAX_HORIZON: u16 = 20;

/// The `plans` of a scenario's `game`.
pub struct Setup {
    strict: Arc<strict::Setup>,
    alliances: Arc<Alliances>,
    sharing: Sharing,
    batch: bool,
    warn_of_clashes: bool,
    bots: Vec<BotSetup>,
}

/// A side that a bot plays, on the machine of the side's player.
struct BotSetup {
    side: SideId,
    style: Style,
    think: Time,
    horizon: u16,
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
    pub(super) fn load(
        game: &mut Fields<'_>,
        _: &Settings,
        strict: &Arc<strict::Setup>,
    ) -> Result<Setup, Problem> {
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
    pub(super) fn note_unused_batch(&self, loader: &mut Loader<'_>) {
        let alliances = &self.alliances;
        let mut played = alliances.sides().filter(|&side| alliances.player(side).is_some());
        if self.batch && played.all(|side| !alliances.opponents(side).is_empty()) {
            loader
                .note(&"plans.batch".into(), "no batch is sent, since every side has an opponent");
        }
    }

    fn require_board(&self, written: &Value) -> Result<(), Problem> {
        let problem = || {
            Problem::at(written.span, "there is no board to plan on").hint("add `board` to `game`")
        };
        self.strict.has_board.then_some(()).ok_or_else(problem)
    }

    #[inline]
    fn field(&self) -> &Battlefield {
        &self.strict.field
    }

    pub(super) fn action(&self, player: PeerId, action: &Value) -> Result<Action, Problem> {
        self.require_board(action)?;
        self.strict.lobby.require_player(player)?;
        action::read(self, player, action)
    }

    pub(super) fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.lane(LANE, "plans");
        sharing::declare(vocabulary);
        measures::declare(vocabulary);
        events::declare(self, vocabulary);
    }
}

pub(super) fn checks(setup: &Arc<Setup>, _: u64) -> Vec<Box<dyn Check<Peer>>> {
    if !setup.strict.has_board {
        return Vec::new();
    }
    let mut checks = sharing::checks(
        &setup.alliances,
        setup.strict.lobby.roster.all(),
        setup.sharing,
        LANE,
        |peer: &Peer| peer.plans.whiteboards(),
    );
    checks.push(Box::new(measures::CommitWatch::new(setup.clone())));
    checks
}
