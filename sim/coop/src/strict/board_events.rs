//! The events of an order that was carried out on the board.

use waylay_netcode::lockstep::Step;
use waylay_planning::tactics::{Board, Dialogue, Order, Outcome, Stop, UnitId, Walk};

use super::{Event, Strict};

pub(super) fn emit(step: &mut Step<'_, Strict>, board: &Board, order: &Order, outcome: &Outcome) {
    let (setup, field) = (step.setup, &step.setup.field);
    let name = |unit| setup.unit_name(unit);
    let Some(side) = field.side_of(order.unit()) else { return };
    if let Some(walk) = &outcome.walk {
        emit_walk(step, order.unit(), walk);
    }
    if let Some(dialogue) = outcome.dialogue(field, side) {
        emit_dialogue(step, dialogue);
    }
    if outcome.is_interrupted() {
        return;
    }
    match *order {
        Order::Move { .. } => {}
        Order::Attack { unit, target, weapon, .. } => {
            let Some([hp, target_hp]) = outcome.fight.map(|both| both.map(|health| health.hp))
            else {
                return;
            };
            let weapon = field.kind(board.unit(unit).kind).weapons[usize::from(weapon)].id.clone();
            step.emit(Event::Fought {
                unit: name(unit),
                target: name(target),
                weapon,
                hp,
                target_hp,
            });
            for (hp, victim, killer) in [(hp, unit, target), (target_hp, target, unit)] {
                if hp == 0 {
                    step.emit(Event::Died { unit: name(victim), by: name(killer) });
                }
            }
        }
        Order::Recruit { unit, kind, at } => {
            let kind = field.kind_names.name(kind.index()).clone();
            step.emit(Event::Recruited { unit: name(unit), kind, at, gold: board.gold(side) });
        }
        Order::Recall { unit, at } => {
            step.emit(Event::Recalled { unit: name(unit), at, gold: board.gold(side) });
        }
    }
}

/// A dialogue has opened, or has been answered.
pub(super) fn emit_dialogue(step: &mut Step<'_, Strict>, dialogue: Dialogue) {
    let asking = step.setup.field.trigger(dialogue.trigger);
    let (side, trigger) = (step.setup.side_name(dialogue.side), asking.id.clone());
    step.emit(match dialogue.choice {
        Some(choice) => {
            Event::Chose { side, trigger, choice: asking.choices.name(choice.into()).clone() }
        }
        None => {
            let choices = asking.choices.iter().map(Into::into).collect();
            Event::DialogueOpened { side, trigger, text: asking.text.clone(), choices }
        }
    });
}

fn emit_walk(step: &mut Step<'_, Strict>, walker: UnitId, walk: &Walk) {
    let (setup, at) = (step.setup, walk.to);
    let (name, unit) = (|unit| setup.unit_name(unit), || setup.unit_name(walker));
    if walk.steps > 0 {
        step.emit(Event::Moved { unit: unit(), from: walk.from, to: at });
    }
    if walk.stop.is_some() {
        step.count("moves.interrupted", 1.0);
    }
    match walk.stop {
        Some(Stop::Ambushed(ref ambushers)) => {
            for &by in ambushers {
                step.emit(Event::Ambushed { unit: unit(), by: name(by), at });
            }
        }
        Some(Stop::Sighted(enemy)) => {
            step.emit(Event::Sighted { unit: unit(), enemy: name(enemy), at })
        }
        Some(Stop::Blocked(by)) => step.emit(Event::Blocked { unit: unit(), by: name(by), at }),
        Some(Stop::Triggered) | None => {}
    }
    if walk.captured {
        step.emit(Event::Captured { unit: unit(), village: at });
    }
    if let Some(trigger) = walk.trigger.map(|id| setup.field.trigger(id)) {
        step.emit(Event::Triggered { unit: unit(), trigger: trigger.id.clone(), at });
    }
}
