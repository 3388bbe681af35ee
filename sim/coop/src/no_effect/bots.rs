//! Settings of `arena` and `fight` that can have no effect.

use waylay_core::kernel::Time;
use waylay_core::value::Problem;
use waylay_netcode::bots::{Kind, Policy, Setup, SyncMode};

use super::Written;

const ADD_AVATARS: &str = "add `avatars`";

pub(super) fn find(game: Written<'_>, setup: &Setup, duration: Time) -> Result<(), Problem> {
    let (arena, fight) = (game.get("arena"), game.get("fight"));
    // A scenario may be run without its bots or its avatars, to see what they cost.
    let [arena, fight] = ["bots", "avatars"].iter().fold([arena, fight], |sections, &name| {
        let emptied = Some(game.get(name)).filter(|list| list.items().next().is_none());
        sections.map(|section| emptied.map_or(section, |list| section.unless_overruled_by(list)))
    });
    // The viewer draws the obstacles, paths and cover, and heeds `up`, with or without bots.
    let of_bots = [
        "authority",
        "sync",
        "think",
        "delay",
        "blend",
        "correct_every",
        "precision",
        "avatar_radius",
        "within",
        "guns",
        "kinds",
    ];
    for written in of_bots.map(|name| fight.get(name)).into_iter().chain([arena.get("clearance")]) {
        let is_empty = setup.entries().is_empty();
        written.unless_off().refuse_if(
            is_empty,
            "there are no bots",
            "add `bots` or `arena.spawners`",
        )?;
    }
    let is_open = setup.arena.obstacles().is_empty();
    arena.get("clearance").refuse_if(
        is_open,
        "there is no obstacle to go round",
        "add `obstacles`",
    )?;
    for spawner in arena.get("spawners").items() {
        spawner.get("every").refuse_if_endless(duration)?;
    }

    let is_deserted = setup.avatar_names.is_empty();
    let is_blind = is_deserted && setup.fight.authority == Policy::Nearest;
    fight.get("authority").refuse_if(is_blind, "no avatar can be nearest", ADD_AVATARS)?;
    fight.get("avatar_radius").refuse_if(is_deserted, "there is no avatar to hit", ADD_AVATARS)?;
    for name in ["blend", "correct_every"] {
        let is_baseline = setup.fight.sync != SyncMode::Goals;
        fight.get(name).unless_overruled_by(fight.get("sync")).refuse_if(
            is_baseline,
            "only goals are corrected",
            "set `sync` to Goals",
        )?;
    }
    for gun in fight.get("guns").items() {
        gun.get("every").refuse_if_endless(duration)?;
    }
    kinds(fight.get("kinds"), setup)
}

/// A kind takes only from those before it, so the last is looked at first.
fn kinds(list: Written<'_>, setup: &Setup) -> Result<(), Problem> {
    let mut models = Vec::new();
    for written in list.items().rev() {
        let id = written.get("id").text().unwrap_or_default();
        let mut kinds = setup.entries().iter().map(|entry| &entry.kind);
        match kinds.find(|kind| &*kind.name == id) {
            _ if models.contains(&id) => {}
            Some(kind) => figures(written, kind, setup)?,
            None => written.refuse_if(
                true,
                "no bot is of this kind, and no later kind is `like` it",
                "give it to a bot as its `kind`",
            )?,
        }
        models.push(written.get("like").text().unwrap_or("grunt"));
    }
    Ok(())
}

fn figures(written: Written<'_>, kind: &Kind, setup: &Setup) -> Result<(), Problem> {
    let attacks = ["weapon", "projectile", "grenade"].map(|name| written.get(name));
    let attacks = Vec::from_iter(attacks.into_iter().chain(written.get("actions").items()));
    let of_attacks =
        attacks.iter().flat_map(|attack| ["rate", "spread"].map(|name| attack.get(name)));
    let of_attacks = Vec::from_iter(of_attacks.map(Written::unless_off));
    let habit = |name| written.get("habits").get(name).unless_off();

    for setting in
        of_attacks.iter().copied().chain(["habits", "patience"].map(|name| written.get(name)))
    {
        setting.unless_overruled_by(written.get("sight")).refuse_if(
            kind.sight == 0.0,
            "a bot with no `sight` decides nothing",
            "give the kind a `sight`",
        )?;
    }
    let of_targets =
        ["melee", "dodge", "take_cover"].map(habit).into_iter().chain([written.get("patience")]);
    for setting in of_attacks.into_iter().chain(of_targets) {
        setting.refuse_if(
            setup.avatar_names.is_empty(),
            "there is no avatar to fight",
            ADD_AVATARS,
        )?;
    }
    let arena = &setup.arena;
    habit("follow_path").refuse_if(
        arena.paths().is_empty(),
        "there is no path",
        "add `arena.paths`",
    )?;
    habit("take_cover").refuse_if(
        arena.cover().is_empty() || arena.obstacles().is_empty(),
        "there is nothing to hide behind",
        "add `arena.cover` and `arena.obstacles`",
    )?;
    // A streamed position may leap, and so seem faster than the bot can go.
    let is_streamed = matches!(setup.fight.sync, SyncMode::Positions(_));
    written.get("derived").items().zip(&kind.derived).try_for_each(|(behaviour, &(_, above))| {
        let is_too_fast = above > kind.speed.max(kind.sprint) && !is_streamed;
        behaviour.refuse_if(is_too_fast, "the bot never goes that fast", "lower `above_speed`")
    })
}
