//! Settings of `plans` that can have no effect.

use waylay_core::kernel::Time;
use waylay_core::value::{Problem, Value};
use waylay_planning::tactics::Battlefield;
use waylay_planning::whiteboard::{Alliances, Sharing};

use super::Written;

pub(super) fn find(plans: Written<'_>, field: &Battlefield, duration: Time) -> Result<(), Problem> {
    let alliances = Alliances::from(field);
    let played = Vec::from_iter(alliances.sides().filter(|&side| alliances.player(side).is_some()));
    let sharing: Sharing =
        plans.get("sharing").value.map(Value::read).transpose()?.unwrap_or_default();
    let has_allies = played.iter().any(|&side| !alliances.allies(side).is_empty());
    let is_unheard = !has_allies && sharing != Sharing::Off;
    plans.get("sharing").refuse_if(
        is_unheard,
        "no player has an ally",
        "put two players' sides in one `team`",
    )?;

    // The plans of two sides meet on a peer if it plays both, or if they are shared.
    let mut pairs = played.iter().flat_map(|&one| played.iter().map(move |&other| (one, other)));
    let can_clash = pairs.any(|(one, other)| {
        let is_seen = sharing != Sharing::Off || alliances.player(one) == alliances.player(other);
        one != other && field.side(one).team == field.side(other).team && is_seen
    });
    plans.get("warn_of_clashes").unless_off().unless_overruled_by(plans.get("sharing")).refuse_if(
        !can_clash,
        "no player sees the plans of two sides of one team",
        "share plans with an ally",
    )?;
    plans.get("bots").items().try_for_each(|bot| bot.get("think").refuse_if_endless(duration))
}
