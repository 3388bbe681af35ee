//! The odds of all the attacks that are planned on one unit.

use std::collections::BTreeMap;

use super::{Action, HexRules};
use crate::tactics::{Combatant, Fighter, Forecast, Health, Hex, Odds, Order, UnitId};
use crate::whiteboard::{PlanId, Queue, World};

/// What the valid and contingent attacks on one unit would come to.
///
/// An attack is made only if the target still lives, and no earlier attacker still stands on its
/// hex. Each attacker is taken at its present health, and nobody heals in between.
#[derive(Clone, Debug)]
pub struct CombinedAttack {
    /// The attacks, in order.
    pub attacks: Vec<PlannedAttack>,
    /// How the target may stand after all of them. Its [`death`](Odds::death) is the chance to kill.
    pub target: Odds,
}

/// One attack of a [`CombinedAttack`].
#[derive(Clone, Debug)]
pub struct PlannedAttack {
    /// Its plan, in the queue of the attacker's side.
    pub plan: PlanId,
    /// The attacker.
    pub unit: UnitId,
    /// Its kind and hex.
    pub attacker: Combatant,
    /// The number of its weapon.
    pub weapon: u8,
    /// The odds of this fight alone, with the target as it is now.
    pub forecast: Forecast,
    /// The probability that the attacks before it leave it to be made.
    pub chance_made: f64,
}

/// The probability of each state: the target's health, and a bit for each hex next to it on which
/// an attacker still stands.
type Distribution = BTreeMap<(Health, u8), f64>;

/// An attack on the target, from the hex of one bit of a [`Distribution`].
struct Fight {
    attack: PlannedAttack,
    fighters: [Fighter; 2],
    origin: u8,
    /// Whether the attacker is the last to have fought there, and has stayed.
    has_stayed: bool,
    /// The hexes that have been left since the attack before.
    vacated: u8,
}

impl CombinedAttack {
    /// The attacks on `target` in these queues of allies, one queue after another. It is `None` if
    /// the side cannot see the target.
    pub fn on<'a>(
        world: World<'_, HexRules>,
        target: UnitId,
        queues: impl IntoIterator<Item = &'a Queue<HexRules>>,
    ) -> Option<CombinedAttack> {
        let defender = world.view().unit(target).combatant()?;
        let mut planned_fights = planned_fights(world, (target, defender), queues);
        let last_at = |origin: u8| planned_fights.iter().rposition(|fight| fight.origin == origin);
        let lasts: Vec<usize> = (0..6).filter_map(|bit| last_at(1 << bit)).collect();

        let mut odds = Distribution::from([((defender.health, 0), 1.0)]);
        for (index, fight) in planned_fights.iter_mut().enumerate() {
            odds = forget(odds, fight.vacated);
            fight.attack.chance_made = strike(&mut odds, fight);
            // Each hex that is tracked can double the fights that have to be worked out.
            if lasts.contains(&index) {
                odds = forget(odds, fight.origin);
            }
        }
        Some(CombinedAttack {
            attacks: planned_fights.into_iter().map(|fight| fight.attack).collect(),
            target: odds.into_iter().map(|((health, _), p)| (health, p)).collect(),
        })
    }
}

fn planned_fights<'a>(
    world: World<'_, HexRules>,
    (target, defender): (UnitId, Combatant),
    queues: impl IntoIterator<Item = &'a Queue<HexRules>>,
) -> Vec<Fight> {
    let (field, view) = (world.setup, world.view());
    // The hexes that are attacked from, each with whoever did so last and has not left.
    let mut origins: Vec<(Hex, Option<UnitId>)> =
        field.map.neighbours(defender.at).map(|hex| (hex, None)).collect();
    let (mut planned_fights, mut recruits, mut vacated) = (Vec::new(), BTreeMap::new(), 0);

    let plans = queues.into_iter().flat_map(Queue::iter);
    for plan in plans.filter(|plan| plan.status.turns().is_some()) {
        let (unit, at) = (plan.action.unit(), plan.action.destination());
        if let Action::Order(Order::Recruit { kind, .. }) = plan.action {
            recruits.insert(unit, (kind, Health::of(field.kind(kind).hp)));
        }
        if let Some(left) =
            origins.iter().position(|&(hex, by)| by == Some(unit) && Some(hex) != at)
        {
            origins[left].1 = None;
            vacated |= 1 << left;
        }
        let Action::Order(Order::Attack { weapon, .. }) = plan.action else { continue };
        let origin = origins.iter().position(|&(hex, _)| Some(hex) == at);
        let Some(origin) = origin.filter(|_| plan.action.target() == Some(target)) else {
            continue;
        };
        let known = view.unit(unit);
        let (kind, health) = recruits.get(&unit).copied().unwrap_or((known.kind, known.health));
        let attacker = Combatant { kind, at: origins[origin].0, health };
        // An ally's copy may be a moment behind the board, and name a unit that has just died.
        let fighters = (health.hp > 0).then(|| field.fighters(attacker, weapon, defender));
        let Some(fighters) = fighters.flatten() else { continue };

        let forecast = Forecast::of(&fighters[0], &fighters[1], None);
        planned_fights.push(Fight {
            attack: PlannedAttack {
                plan: plan.id,
                unit,
                attacker,
                weapon,
                forecast,
                chance_made: 0.0,
            },
            fighters,
            origin: 1 << origin,
            has_stayed: origins[origin].1.replace(unit) == Some(unit),
            vacated: std::mem::take(&mut vacated),
        });
    }
    planned_fights
}

/// Adds one attack, and returns the probability that it is made. An attacker who has fought from its
/// hex before must have survived, and any other must find it empty.
fn strike(odds: &mut Distribution, fight: &Fight) -> f64 {
    let Fight { fighters: [ours, theirs], origin, has_stayed, .. } = *fight;
    // One fight serves all the healths that leave the target as many strikes.
    let mut fights: BTreeMap<(u8, u8), Vec<(Health, f64)>> = BTreeMap::new();
    let is_made = |&(health, held): &(Health, u8), _: &mut f64| {
        health.hp > 0 && (held & origin != 0) == has_stayed
    };
    let mut chance_made = 0.0;
    for ((health, held), p) in odds.extract_if(.., is_made) {
        let strikes = Fighter { health, ..theirs }.strikes_now();
        fights.entry((held & !origin, strikes)).or_default().push((health, p));
        chance_made += p;
    }

    for ((held, _), starts) in fights {
        let theirs = Fighter { health: starts[0].0, ..theirs };
        // Of the attacker, only whether it still holds its hex matters to later attacks.
        for ([own, foe], p) in Forecast::outcomes_from(&ours, &theirs, starts) {
            *odds.entry((foe, if own.hp > 0 { held | origin } else { held })).or_default() += p;
        }
    }
    chance_made
}

/// Merges the states that differ only in whether these `hexes` are held.
fn forget(odds: Distribution, hexes: u8) -> Distribution {
    let mut merged = Distribution::new();
    for ((health, held), p) in odds {
        *merged.entry((health, held & !hexes)).or_default() += p;
    }
    merged
}
