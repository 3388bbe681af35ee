//! Works out the routes, weapons and recruits of plans that say only what is wanted.

use super::{Action, HexRules, facts};
use crate::tactics::{Intent, Order, Router, UnitId};
use crate::whiteboard::{Projection, Queue, World};

impl Projection<'_, HexRules> {
    /// The action that `intent` comes to if it is planned next, `ahead` turns from now. It may well
    /// be invalid. There is none for a recruit when the side has none left.
    pub fn action(&self, router: &mut Router, intent: &Intent, ahead: u16) -> Option<Action> {
        Some(Action::Order(match *intent {
            Intent::Move { unit, to, skip_sighted } => {
                Order::Move { unit, path: self.route(router, unit, ahead, to), skip_sighted }
            }
            Intent::Attack { unit, target, from, ref weapon } => {
                let path = match from {
                    Some(from) => self.route(router, unit, ahead, from),
                    None => self.approach(router, unit, ahead, target),
                };
                // A name that the unit lacks becomes a number that it lacks, and a flaw.
                let weapon =
                    weapon.as_ref().map_or(0, |name| self.weapon(unit, name).unwrap_or(u8::MAX));
                Order::Attack { unit, path, target, weapon }
            }
            Intent::Recruit { kind, at, .. } => Order::Recruit {
                unit: self.world.spare_recruit(self.queue(), UnitId(0))?,
                kind,
                at,
            },
        }))
    }

    /// `action` with a new route to the same hex, or to its target if that has moved.
    pub fn reroute(&self, router: &mut Router, action: &Action, ahead: u16) -> Action {
        let (unit, mut rerouted) = (action.unit(), action.clone());
        let prey = action.target().and_then(|target| self.unit(target).place.hex());
        let goal = action.destination().filter(|&end| prey.is_none_or(|prey| prey.touches(end)));
        if let Action::Order(Order::Move { path, .. } | Order::Attack { path, .. }) = &mut rerouted
        {
            *path = match (goal, action.target()) {
                (None, Some(target)) => self.approach(router, unit, ahead, target),
                (goal, _) => {
                    goal.map(|goal| self.route(router, unit, ahead, goal)).unwrap_or_default()
                }
            };
        }
        rerouted
    }

    /// The number of the weapon of `unit` that has this name.
    pub fn weapon(&self, unit: UnitId, name: &str) -> Option<u8> {
        self.world.setup.kind(self.unit(unit).kind).weapon(name)
    }
}

impl World<'_, HexRules> {
    /// The first of the side's recruits, `from` this one on, that is neither bought nor planned
    /// anywhere in `queue`.
    pub fn spare_recruit(&self, queue: &Queue<HexRules>, mut from: UnitId) -> Option<UnitId> {
        loop {
            let unit = self.state.next_recruit(self.setup, self.side, from)?;
            from = facts::unit_of(queue.first_unreserved(facts::of_unit(unit))?);
            if from == unit {
                return Some(unit);
            }
        }
    }
}
