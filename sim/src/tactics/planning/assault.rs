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

impl Assault {
    /// The attacks on `target` in these queues of allies, one queue after another. It is `None` if
    /// the side cannot see the target.
    pub fn on<'a>(
        world: World<'_, HexRules>,
        target: UnitId,
        queues: impl IntoIterator<Item = &'a Queue<HexRules>>,
    ) -> Option<Assault> {
        let field = world.setup;
        let view = world.view();
        let defender = view.unit(target).combatant()?;
        let mut spread = Spread::from([((defender.health, 0), 1.0)]);
        // The hexes that are attacked from, each with whoever did so last and has not left.
        let mut posts: Vec<(Hex, Option<UnitId>)> =
            field.map.neighbours(defender.at).map(|hex| (hex, None)).collect();
        let (mut attacks, mut recruits) = (Vec::new(), BTreeMap::new());

        for plan in
            queues.into_iter().flat_map(Queue::iter).filter(|plan| plan.status.turns().is_some())
        {
            let (unit, at) = (plan.action.unit(), plan.action.destination());
            if let Action::Order(Order::Recruit { kind, .. }) = plan.action {
                recruits.insert(unit, (kind, Health::of(field.kind(kind).hp)));
            }
            if let Some(left) =
                posts.iter().position(|&(hex, by)| by == Some(unit) && Some(hex) != at)
            {
                posts[left].1 = None;
                spread = gather(
                    spread.into_iter().map(|((hp, held), p)| ((hp, held & !(1 << left)), p)),
                );
            }
            let Action::Order(Order::Attack { weapon, .. }) = plan.action else { continue };
            let post = posts.iter().position(|&(hex, _)| Some(hex) == at);
            let Some(post) = post.filter(|_| plan.action.target() == Some(target)) else {
                continue;
            };
            let known = view.unit(unit);
            let (kind, health) = recruits.get(&unit).copied().unwrap_or((known.kind, known.health));
            let attacker = Combatant { kind, at: posts[post].0, health };
            // An ally's copy may be a moment behind the board, and name a unit that has just died.
            let fighters = (health.hp > 0).then(|| field.fighters(attacker, weapon, defender));
            let Some([ours, theirs]) = fighters.flatten() else { continue };

            let is_its_post = posts[post].1.replace(unit) == Some(unit);
            let chance_made = strike(&mut spread, [ours, theirs], 1 << post, is_its_post);
            let forecast = Forecast::of(&ours, &theirs, None);
            attacks.push(PlannedAttack {
                plan: plan.id,
                unit,
                attacker,
                weapon,
                forecast,
                chance_made,
            });
        }
        let target = spread.into_iter().map(|((health, _), p)| (health, p)).collect();
        Some(Assault { attacks, target })
    }
}

/// Adds one attack from the hex of bit `post`, and returns the probability that it is made. An
/// attacker who has fought there before must have survived, and any other must find it empty.
fn strike(spread: &mut Spread, [ours, theirs]: [Fighter; 2], post: u8, is_its_post: bool) -> f64 {
    let (mut chance_made, mut after) = (0.0, Spread::new());
    let mut fights = BTreeMap::new();
    for (&(health, held), &p) in spread.iter() {
        if health.hp == 0 || (held & post != 0) != is_its_post {
            *after.entry((health, held)).or_default() += p;
            continue;
        }
        chance_made += p;
        // Of the attacker, only whether it still holds its post matters to later attacks.
        let fight = fights.entry(health).or_insert_with(|| {
            let ends = Forecast::outcomes(&ours, &Fighter { health, ..theirs }).into_iter();
            gather(ends.map(|([own, foe], q)| ((foe, if own.hp > 0 { post } else { 0 }), q)))
        });
        for (&(foe, holds), q) in &*fight {
            *after.entry((foe, held & !post | holds)).or_default() += p * q;
        }
    }
    *spread = after;
    chance_made
}

fn gather(states: impl IntoIterator<Item = ((Health, u8), f64)>) -> Spread {
    let mut spread = Spread::new();
    states.into_iter().for_each(|(state, p)| *spread.entry(state).or_default() += p);
    spread
}
