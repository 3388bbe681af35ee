//! What the rules make of a case, in the form of its `expect`.

use std::error::Error;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use waylay::coop::strict::Strict;
use waylay::kernel::{PeerId, Time};
use waylay::run::{GameModel, Scenario};
use waylay::tactics::{Battlefield, Board, Fighter, Forecast, Odds, Reach, UnitId, View, hex};

use crate::case::{Duel, OnMap};

/// Wesnoth's forecast leaves a berserk fight once a death is this likely.
const BERSERK_CUTOFF: f64 = 0.99;

const MOVER: UnitId = UnitId(0);

type Answer = Result<Json, Box<dyn Error>>;

pub fn of(case: &Json) -> Answer {
    if case.get("attacker").is_some() {
        return combat(&Duel::deserialize(case)?);
    }
    let case = OnMap::deserialize(case)?;
    if case.path.is_some() { walk(&case) } else { reach(&case) }
}

fn load(text: &str) -> Result<Scenario<GameModel<Strict>>, Box<dyn Error>> {
    Ok(Scenario::parse(text)?)
}

fn combat(case: &Duel) -> Answer {
    let setup = load(&case.scenario()?)?.model.setup;
    let (field, board) = (&setup.field, &setup.start().board);
    let [attacker, defender] = [0, 1].map(|unit| board.unit(UnitId(unit)).combatant());
    let fighters = attacker.zip(defender).and_then(|(own, foe)| field.fighters(own, 0, foe));
    let [attacker, defender] = fighters.ok_or("the two cannot fight")?;
    let forecast = Forecast::of(&attacker, &defender, Some(BERSERK_CUTOFF));
    let side = |fighter: Fighter, odds: Odds| {
        let hp: Vec<_> = odds.hp().collect();
        json!({ "hp": hp, "slowed": odds.slowed(), "strikes": fighter.strikes_now() })
    };
    Ok(json!({
        "attacker": side(attacker, forecast.attacker),
        "defender": side(defender, forecast.defender),
    }))
}

fn reach(case: &OnMap) -> Answer {
    let setup = load(&case.scenario()?)?.model.setup;
    let (field, board) = (&setup.field, &setup.start().board);
    let view = board.view(field, field.team_of(MOVER));
    let mover = field.mover(board.unit(MOVER)).ok_or("the mover is not on the board")?;
    let mut reach = Reach::default();
    let hexes = reach.of(&field.map, &view, &mover).iter();
    let mut hexes: Vec<_> = hexes.map(|&(hex, left)| (hex.x, hex.y, left)).collect();
    hexes.sort_unstable();
    Ok(json!({ "reach": hexes, "visible": enemies(case, board, |enemy| view.sees(enemy)) }))
}

fn walk(case: &OnMap) -> Answer {
    let scenario = load(&case.scenario()?)?;
    let (field, before) = (&scenario.model.setup.field, &scenario.model.setup.start().board);
    let mut log = ();
    let mut run = scenario.start(0, &mut log);
    run.advance_to(Time::from_millis(200));
    let state = run.world().node(PeerId(0)).and_then(|peer| peer.lockstep.state());
    let after = &state.ok_or("the run ended early")?.state().board.clone();
    let rejected = run.finish().metric("moves.refused") == Some(1.0);

    let [view_before, view_after] = [before, after].map(|b| b.view(field, field.team_of(MOVER)));
    Ok(json!({
        "final": after.unit(MOVER).at(),
        "moves_left": after.unit(MOVER).moves,
        "rejected": rejected,
        "visible_before": enemies(case, before, |enemy| view_before.sees(enemy)),
        "visible_after": enemies(case, after, |enemy| view_after.sees(enemy)),
        "uncovered": enemies(case, after, |enemy| after.unit(enemy).uncovered),
        "fog_before": fog(field, view_before),
        "fog_after": fog(field, view_after),
    }))
}

/// The enemies that pass `test`, by their index in the case.
fn enemies(case: &OnMap, board: &Board, test: impl Fn(UnitId) -> bool) -> Vec<usize> {
    let enemies = board.units().skip(1 + case.allies.len()).enumerate();
    enemies.filter(|&(_, (enemy, _))| test(enemy)).map(|(index, _)| index).collect()
}

fn fog(field: &Battlefield, view: View<'_>) -> Vec<String> {
    let grid = field.map.grid();
    let symbol = |x, y| if view.is_fogged(hex(x, y)) { '#' } else { '.' };
    (1..=grid.height).map(|y| (1..=grid.width).map(|x| symbol(x, y)).collect()).collect()
}
