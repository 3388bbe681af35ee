//! Settings of `moves` and `properties` that can have no effect.

use waylay_core::kernel::{PeerSet, Time};
use waylay_core::value::{Problem, Value};
use waylay_planning::moves::{
    Approval, Condition, Evaluator, Play, PlayerNames, ReconcileSettings,
};

use super::Written;
use crate::strict::Setup;

pub(super) fn find(game: Written<'_>, setup: &Setup) -> Result<(), Problem> {
    let (moves, players) = (game.get("moves"), setup.lobby.players);
    let play = game.get("turns").get("play");
    queue(moves.get("queue"))?;
    evaluate(moves.get("evaluate"), players, setup)?;
    reconcile(moves.get("reconcile").unless_overruled_by(play), players, setup)?;

    let mut inherits_rule = false;
    for (property, declared) in game.get("properties").items().zip(&setup.properties.declared) {
        let own = |name| property.get(name).unless_overruled_by(property.get("movers"));
        for name in ["evaluate", "reconcile", "watchers"] {
            let is_fixed = declared.movers.is_empty();
            own(name).refuse_if(is_fixed, "nobody may move the property", "give it `movers`")?;
        }
        evaluate(own("evaluate"), declared.movers, setup)?;
        reconcile(own("reconcile").unless_overruled_by(play), declared.movers, setup)?;
        inherits_rule |= property.get("reconcile").value.is_none();
    }
    let rule = moves.get("reconcile");
    rule.refuse_if(
        matches!(rule.value.map(Value::read).transpose()?, Some(ReconcileSettings::Combine(_)))
            && !inherits_rule,
        "hexes, units and the lock cannot be combined, and no property takes its rule from here",
        "pick a rule that has a winner",
    )
}

fn queue(written: Written<'_>) -> Result<(), Problem> {
    fn flatten(condition: Condition, all: &mut Vec<Condition>) {
        match condition {
            Condition::Any(any) => any.into_iter().for_each(|inner| flatten(inner, all)),
            single => all.push(single),
        }
    }

    let mut all = Vec::new();
    written.value.map(Value::read).transpose()?.into_iter().for_each(|any| flatten(any, &mut all));
    let is_needless = |(index, late): (usize, &Condition)| {
        all.iter().enumerate().any(|(other, early)| other != index && is_no_later(early, late))
    };
    written.refuse_if(
        all.iter().enumerate().any(is_needless),
        "one of its conditions is always met as soon as another",
        "keep only the one that you mean",
    )
}

/// Whether `early` is met whenever `late` is.
fn is_no_later(early: &Condition, late: &Condition) -> bool {
    match (early, late) {
        (Condition::AtOnce | Condition::Count(1) | Condition::At(Time::ZERO), _) => true,
        (Condition::Count(early), Condition::Count(late)) => early <= late,
        (Condition::At(early), Condition::At(late)) => early <= late,
        (Condition::Every(early), Condition::Every(late)) => {
            late.as_micros() % early.as_micros() == 0
        }
        _ => early == late,
    }
}

fn evaluate(written: Written<'_>, movers: PeerSet, setup: &Setup) -> Result<(), Problem> {
    let player_names =
        PlayerNames { peers: setup.lobby.roster.names(), players: setup.lobby.players };
    let evaluator: Evaluator = written.value.map(Value::read).transpose()?.unwrap_or_default();
    let Some(Approval { evaluators, without_mover, .. }) = evaluator.load(player_names, movers)?
    else {
        return Ok(());
    };
    written.refuse_if(
        without_mover && movers.len() == 1 && movers == evaluators,
        "the only mover is the only evaluator, and needs nobody's leave",
        "have another player evaluate",
    )?;
    let is_outsider = (movers & evaluators).is_empty();
    written.get("mover_votes").unless_off().refuse_if(
        is_outsider,
        "no mover is a voter",
        "add one to `voters`",
    )
}

fn reconcile(written: Written<'_>, movers: PeerSet, setup: &Setup) -> Result<(), Problem> {
    let rule = written.value.map(Value::read).transpose()?.unwrap_or_default();
    if matches!(rule, ReconcileSettings::Earliest | ReconcileSettings::InOrder) {
        return Ok(());
    }
    written.refuse_if(
        movers.len() < 2,
        "one player's orders never conflict",
        "let a second player move",
    )?;
    written.refuse_if(
        setup.turns.play == Play::Alternating,
        "no orders conflict while one side moves at a time",
        "set `turns.play` to Free or Simultaneous",
    )?;
    let ReconcileSettings::Priority(names) = rule else { return Ok(()) };
    written.refuse_if(
        names.is_empty(),
        "it ranks nobody",
        "name the players, the strongest first",
    )?;
    let mut unranked = movers;
    for name in &names {
        let peer = setup.lobby.roster.find(name)?;
        if !unranked.contains(peer) {
            let why = if movers.contains(peer) {
                "is ranked already"
            } else {
                "is not one of the `movers`"
            };
            let message =
                format!("this has no effect in `reconcile`, since {:?} {why}", name.value);
            return Err(Problem::at(name.span, message).hint("leave it out"));
        }
        unranked.remove(peer);
    }
    Ok(())
}
