//! Finds the settings of `game` that can have no effect, whatever the script does: those that
//! another setting overrules, and those that have nothing to act on.
//!
//! It looks at the scenario as written, once that has loaded, so a default is never complained of.
//! The rules hold for the built-in game alone. A game with its own brain for bots, say, may well
//! use a setting that the built-in brain would not.

mod board;
mod bots;
mod moves;
mod plans;
mod written;

use waylay_core::kernel::Time;
use waylay_core::value::{Problem, Sources, Value};

use self::written::Written;
use crate::strict::Setup;

/// The first such setting in `game`, from which `setup` was loaded for a run of `duration`.
pub(super) fn find(
    game: &Value,
    sources: &Sources,
    setup: &Setup,
    duration: Time,
) -> Result<(), Problem> {
    let game = Written { name: "game", value: Some(game), sources };
    moves::find(game, setup)?;
    board::find(game.get("board"), &setup.field)?;
    plans::find(game.get("plans"), &setup.field, duration)?;
    bots::find(game, &setup.bots, duration)
}
