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
pub struct Assault {
    /// The attacks, in order.
    pub attacks: Vec<PlannedAttack>,
    /// How the target may stand after all of them. Its [`death`](Odds::death) is the chance to kill.
    pub target: Odds,
}

/// One attack of an [`Assault`].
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

/// The probability of each health of the target, with a bit for each hex that an attacker holds.
type Spread = BTreeMap<(Health, u8), f64>;

/// An attack on the target, from the hex of one bit of a [`Spread`].
struct Bout {
    attack: PlannedAttack,
    fighters: [Fighter; 2],
    post: u8,
    /// Whether the attacker is the last to have fought there, and has stayed.
    is_its_post: bool,
    /// The posts that have been left since the attack before.
    vacated: u8,
}

impl Assault {
    /// The attacks on `target` in these queues of allies, one queue after another. It is `None` if
    /// the side cannot see the target.
    pub fn on<'a>(
        world: World<'_, HexRules>,
        target: UnitId,
        queues: impl IntoIterator<Item = &'a Queue<HexRules>>,
    ) -> Option<Assault> {
        let defender = world.view().unit(target).combatant()?;
        let mut bouts = bouts(world, (target, defender), queues);
        let last_at = |post: u8| bouts.iter().rposition(|bout| bout.post == post);
        let lasts: Vec<usize> = (0..6).filter_map(|bit| last_at(1 << bit)).collect();

        let mut spread = Spread::from([((defender.health, 0), 1.0)]);
        for (index, bout) in bouts.iter_mut().enumerate() {
            spread = forget(spread, bout.vacated);
            bout.attack.chance_made = strike(&mut spread, bout);
            // Each post that is followed can double the fights that have to be worked out.
            if lasts.contains(&index) {
                spread = forget(spread, bout.post);
            }
        }
        Some(Assault {
            attacks: bouts.into_iter().map(|bout| bout.attack).collect(),
            target: spread.into_iter().map(|((health, _), p)| (health, p)).collect(),
        })
    }
}

fn bouts<'a>(
    world: World<'_, HexRules>,
    (target, defender): (UnitId, Combatant),
    queues: impl IntoIterator<Item = &'a Queue<HexRules>>,
) -> Vec<Bout> {
    let (field, view) = (world.setup, world.view());
    // The hexes that are attacked from, each with whoever did so last and has not left.
    let mut posts: Vec<(Hex, Option<UnitId>)> =
        field.map.neighbours(defender.at).map(|hex| (hex, None)).collect();
    let (mut bouts, mut recruits, mut vacated) = (Vec::new(), BTreeMap::new(), 0);

    let plans = queues.into_iter().flat_map(Queue::iter);
    for plan in plans.filter(|plan| plan.status.turns().is_some()) {
        let (unit, at) = (plan.action.unit(), plan.action.destination());
        if let Action::Order(Order::Recruit { kind, .. }) = plan.action {
            recruits.insert(unit, (kind, Health::of(field.kind(kind).hp)));
        }
        if let Some(left) = posts.iter().position(|&(hex, by)| by == Some(unit) && Some(hex) != at)
        {
            posts[left].1 = None;
            vacated |= 1 << left;
        }
        let Action::Order(Order::Attack { weapon, .. }) = plan.action else { continue };
        let post = posts.iter().position(|&(hex, _)| Some(hex) == at);
        let Some(post) = post.filter(|_| plan.action.target() == Some(target)) else { continue };
        let known = view.unit(unit);
        let (kind, health) = recruits.get(&unit).copied().unwrap_or((known.kind, known.health));
        let attacker = Combatant { kind, at: posts[post].0, health };
        // An ally's copy may be a moment behind the board, and name a unit that has just died.
        let fighters = (health.hp > 0).then(|| field.fighters(attacker, weapon, defender));
        let Some(fighters) = fighters.flatten() else { continue };

        let forecast = Forecast::of(&fighters[0], &fighters[1], None);
        bouts.push(Bout {
            attack: PlannedAttack {
                plan: plan.id,
                unit,
                attacker,
                weapon,
                forecast,
                chance_made: 0.0,
            },
            fighters,
            post: 1 << post,
            is_its_post: posts[post].1.replace(unit) == Some(unit),
            vacated: std::mem::take(&mut vacated),
        });
    }
    bouts
}

/// Adds one attack, and returns the probability that it is made. An attacker who has fought at its
/// post before must have survived, and any other must find it empty.
fn strike(spread: &mut Spread, bout: &Bout) -> f64 {
    let Bout { fighters: [ours, theirs], post, is_its_post, .. } = *bout;
    // One fight serves all the healths that leave the target as many strikes.
    let mut fights: BTreeMap<(u8, u8), Vec<(Health, f64)>> = BTreeMap::new();
    let is_made = |&(health, held): &(Health, u8), _: &mut f64| {
        health.hp > 0 && (held & post != 0) == is_its_post
    };
    let mut chance_made = 0.0;
    for ((health, held), p) in spread.extract_if(.., is_made) {
        let strikes = Fighter { health, ..theirs }.strikes_now();
        fights.entry((held & !post, strikes)).or_default().push((health, p));
        chance_made += p;
    }

    for ((held, _), starts) in fights {
        let theirs = Fighter { health: starts[0].0, ..theirs };
        // Of the attacker, only whether it still holds its post matters to later attacks.
        for ([own, foe], p) in Forecast::outcomes_from(&ours, &theirs, starts) {
            *spread.entry((foe, if own.hp > 0 { held | post } else { held })).or_default() += p;
        }
    }
    chance_made
}

/// Merges the states that differ only in whether these `posts` are held.
fn forget(spread: Spread, posts: u8) -> Spread {
    let mut merged = Spread::new();
    for ((health, held), p) in spread {
        *merged.entry((health, held & !posts)).or_default() += p;
    }
    merged
}
