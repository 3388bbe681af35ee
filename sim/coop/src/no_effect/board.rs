//! Settings of `board` that can have no effect.

use waylay_core::value::{OrderedMap, Problem};
use waylay_planning::tactics::{Battlefield, Hex, IMPASSABLE, Side, Terrain};

use super::Written;

pub(super) fn find(board: Written<'_>, field: &Battlefield) -> Result<(), Problem> {
    let in_reserve = |unit: &Written<'_>| unit.get("reserve").unless_off().value.is_some();
    let reserves = Vec::from_iter(board.get("units").items().filter(in_reserve));
    let has_keep = || {
        board.get("map").items().filter_map(Written::text).any(|row| {
            row.chars().any(|symbol| Terrain::from_symbol(symbol) == Some(Terrain::Keep))
        })
    };
    let can_bring_in = |written: Written<'_>, side: &Side| {
        written.refuse_if(side.player.is_none(), "nobody plays the side", "give it a `player`")?;
        written.refuse_if(
            side.leaders.is_empty(),
            "the side has no leader",
            "give one of its units `leader: true`",
        )
    };

    for (written, side) in board.get("sides").items().zip(&field.sides) {
        let recruits = written.get("recruits").unless_off();
        can_bring_in(recruits, side)?;
        let is_barred = !side.recruits.is_empty() && side.to_recruit.is_empty();
        recruits.unless_overruled_by(board.get("recruit_limit")).refuse_if(
            is_barred,
            "`recruit_limit` is 0",
            "raise the limit",
        )?;
    }
    for unit in &reserves {
        let side = unit.get("side").text().and_then(|name| field.side_names.get(name));
        side.map_or(Ok(()), |side| can_bring_in(unit.get("reserve"), &field.sides[side]))?;
        unit.get("moves_left").refuse_if(
            true,
            "a unit is recalled with no moves",
            "put it on the board",
        )?;
    }
    let recruits = board.get("sides").items().map(|side| side.get("recruits").unless_off());
    let mut buyers = recruits.chain(reserves.iter().map(|unit| unit.get("reserve")));
    if let Some(buyer) = buyers.find(|buyer| buyer.value.is_some()) {
        buyer.refuse_if(
            !has_keep(),
            "the map has no keep",
            "add a keep, `k`, with a castle hex, `c`, beside it",
        )?;
    }

    let has_recruits = field.sides.iter().any(|side| !side.recruits.is_empty());
    board.get("recruit_limit").unless_off().refuse_if(
        !has_recruits,
        "no side recruits",
        "give one `recruits`",
    )?;
    board.get("recall_cost").refuse_if(
        reserves.is_empty(),
        "no unit is in reserve",
        "give one `reserve: true`",
    )?;
    let has_villages = !field.map.villages().is_empty();
    board.get("village_gold").unless_off().refuse_if(
        !has_villages,
        "the map has no village",
        "add one, `v`",
    )?;
    kinds(board)?;
    board.get("triggers").items().try_for_each(|written| trigger(written, field))
}

fn kinds(board: Written<'_>) -> Result<(), Problem> {
    let recruits = board.get("sides").items().flat_map(|side| side.get("recruits").items());
    let named = board.get("units").items().map(|unit| unit.get("kind")).chain(recruits);
    let used = OrderedMap::from_iter(named.filter_map(Written::text).map(|name| (name, ())));
    for kind in board.get("kinds").items() {
        let is_used = kind.get("id").text().is_some_and(|id| used.contains_key(id));
        kind.refuse_if(
            !is_used,
            "no unit is of this kind, and no side recruits it",
            "give it to a unit as its `kind`",
        )?;
    }
    board.get("units").items().try_for_each(|unit| {
        unit.get("cost").refuse_if(
            true,
            "only a kind is recruited",
            "set the kind's `cost`, or the board's `recall_cost`",
        )
    })
}

fn trigger(written: Written<'_>, field: &Battlefield) -> Result<(), Problem> {
    let has_choices = written.get("choices").unless_off().value.is_some();
    written.get("text").refuse_if(!has_choices, "only a dialogue shows it", "add `choices`")?;
    let sides = written.get("sides");
    sides.refuse_if(
        sides.items().next().is_none(),
        "an empty list is taken for all sides",
        "name a side",
    )?;
    for name in sides.items() {
        let side = name.text().and_then(|name| field.side_names.get(name));
        let is_idle = side.is_some_and(|side| field.sides[side].player.is_none());
        name.refuse_if(
            is_idle,
            "nobody plays that side, so its units never walk",
            "give it a `player`",
        )?;
    }
    let at: Option<Hex> = written.get("at").value.map(|at| at.read()).transpose()?;
    let is_barred = |terrain| field.kinds.iter().all(|kind| kind.costs[terrain] == IMPASSABLE);
    let is_out_of_reach = at.and_then(|at| field.map.terrain(at)).is_some_and(is_barred);
    written.refuse_if(is_out_of_reach, "no unit can enter its hex", "put it on another")
}
