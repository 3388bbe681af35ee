//! Judges one action on the facts: routes, fights, suppositions, recruits and recalls.

use super::facts::{self, GOLD, Holder, PlannedGold, PlannedHex};
use super::{Action, Doubt, Flaw, HexRules, PlannedUnit};
use crate::moves::SideId;
use crate::tactics::combat::rounds;
use crate::tactics::{Battlefield, Fighter, Health, Hex, KindId, Order, Place, UnitId};
use crate::whiteboard::{Prospect, Slate};

/// One action being judged.
pub(super) struct Judge<'a, S> {
    pub field: &'a Battlefield,
    pub slate: &'a mut S,
    /// The turn, counted from now, under which it is filed.
    pub ahead: u16,
    /// The first thing that it has been found to count on.
    pub doubt: Option<Doubt>,
}

/// A route that can be walked.
struct Walked {
    /// The unit at its end.
    planned: PlannedUnit,
    /// The turn of the first step, if it has any.
    starts: Option<u16>,
    /// How many of its steps fall in the present turn.
    steps_now: usize,
}

/// A hex of a route on which a unit can stop.
#[derive(Clone, Copy)]
struct Stop {
    steps: usize,
    moves_left: u8,
    spot: PlannedHex,
}

impl<S: Slate<HexRules>> Judge<'_, S> {
    #[inline]
    pub fn action(mut self, side: SideId, action: &Action) -> Result<Prospect<HexRules>, Flaw> {
        let (unit, now) = (action.unit(), (self.ahead, self.ahead));
        let owner = self.field.side_of(unit).ok_or(Flaw::NotYours)?;
        let (starts, ends) = match *action {
            Action::SupposeDead(_) => {
                self.suppose_dead(unit);
                now
            }
            Action::Order(_) if owner != side => return Err(Flaw::NotYours),
            Action::Order(Order::Move { ref path, .. }) => {
                let walked = self.walk(unit, path)?;
                self.slate.write(facts::of_unit(unit), walked.planned.into());
                (walked.starts.unwrap_or(walked.planned.turn), walked.planned.turn)
            }
            Action::Order(Order::Attack { ref path, target, weapon, .. }) => {
                let walked = self.walk(unit, path)?;
                let ends = self.attack((unit, walked.planned), target, weapon)?;
                (walked.starts.unwrap_or(ends), ends)
            }
            Action::Order(Order::Recruit { kind, at, .. }) => {
                self.recruit(side, unit, kind, at).map(|()| now)?
            }
            Action::Order(Order::Recall { at, .. }) => {
                let planned = self.unit(unit);
                if planned.place != Place::Reserve {
                    return Err(Flaw::NotAvailable);
                }
                self.bring_in(side, (unit, planned), at, self.field.recall_cost).map(|()| now)?
            }
        };
        Ok(Prospect { starts, ends, doubt: self.doubt })
    }

    /// The order for the part of `action` that falls in this turn.
    pub fn order(mut self, action: &Action) -> Result<Option<Order>, Flaw> {
        let unit = action.unit();
        self.field.side_of(unit).ok_or(Flaw::NotYours)?;
        let Some(order) = action.order() else {
            return self.unit(unit).place.hex().map_or(Ok(None), |_| Err(Flaw::StillStands));
        };
        let skip_sighted = match *order {
            Order::Recruit { .. } | Order::Recall { .. } => return Ok(Some(order.clone())),
            Order::Move { skip_sighted, .. } => skip_sighted,
            Order::Attack { .. } => false,
        };
        let walked = self.walk(unit, order.path())?;
        let path = order.path()[..=walked.steps_now].into();
        Ok(match *order {
            Order::Attack { target, weapon, .. }
                if walked.planned.turn == 0 && walked.planned.can_attack =>
            {
                Some(Order::Attack { unit, path, target, weapon })
            }
            _ => (walked.steps_now > 0).then_some(Order::Move { unit, path, skip_sighted }),
        })
    }

    #[inline]
    fn unit(&mut self, unit: UnitId) -> PlannedUnit {
        PlannedUnit::of(self.slate.read(facts::of_unit(unit)))
    }

    /// The fact about `hex`, which must be on the map.
    #[inline]
    fn spot(&mut self, hex: Hex) -> PlannedHex {
        PlannedHex::of(self.slate.read(facts::of_cell(self.field, self.field.map.grid().cell(hex))))
    }

    #[inline]
    fn change_spot(&mut self, hex: Hex, change: impl FnOnce(&mut PlannedHex)) {
        let mut spot = self.spot(hex);
        change(&mut spot);
        self.slate.write(facts::of_cell(self.field, self.field.map.grid().cell(hex)), spot.into());
    }

    #[inline]
    fn count_on(&mut self, doubt: Option<Doubt>) {
        self.doubt = self.doubt.or(doubt);
    }

    /// Walks `unit` along `path`, and writes the hexes. The caller writes the unit.
    #[inline]
    fn walk(&mut self, unit: UnitId, mut path: &[Hex]) -> Result<Walked, Flaw> {
        let (field, planned) = (self.field, self.unit(unit));
        let at = planned.place.hex().ok_or(Flaw::NotOnBoard)?;
        if planned.petrified {
            return Err(Flaw::Petrified);
        } else if path.first() != Some(&at) {
            return Err(Flaw::Elsewhere);
        }
        self.count_on(planned.doubt);

        let mut walked =
            Walked { planned: planned.in_turn(field, self.ahead), starts: None, steps_now: 0 };
        while path.len() > 1 {
            let me = &mut walked.planned;
            let is_rested = me.moves == field.kind(me.kind).moves && !me.health.slowed;
            match self.leg(me, path)? {
                Some(stop) => {
                    self.relocate(me, path[0], path[stop.steps], stop);
                    walked.starts.get_or_insert(me.turn);
                    walked.steps_now += if me.turn == 0 { stop.steps } else { 0 };
                    path = &path[stop.steps..];
                }
                None if is_rested => return Err(Flaw::Occupied),
                None => {}
            }
            if path.len() > 1 {
                *me = me.in_turn(field, me.turn.checked_add(1).ok_or(Flaw::NoRoute)?);
            }
        }
        walked.planned.doubt = self.doubt;
        Ok(walked)
    }

    /// The furthest hex of `path` on which the unit can stop in its present turn.
    #[inline]
    fn leg(&mut self, me: &PlannedUnit, path: &[Hex]) -> Result<Option<Stop>, Flaw> {
        let (map, kind) = (&self.field.map, self.field.kind(me.kind));
        let (mut left, mut furthest) = (me.moves, None);
        let mut passed = if me.pinned { self.spot(path[0]).open_if } else { None };
        let mut doubt = None;
        for (steps, step) in (1..).zip(path.windows(2)) {
            let hex = step[1];
            let is_a_step = map.grid().contains(hex) && step[0].touches(hex);
            let cost = is_a_step.then(|| map.look_up(&kind.costs, map.grid().cell(hex)));
            let cost = cost.filter(|&cost| cost <= kind.moves).ok_or(Flaw::NoRoute)?;
            let cost = if me.health.slowed { cost.saturating_mul(2) } else { cost };
            let Some(after) = left.checked_sub(cost) else { break };

            let spot = self.spot(hex);
            if spot.has_dying_foe {
                passed = passed.or(spot.open_if);
            } else if spot.holder == Holder::Foe {
                return Err(Flaw::Blocked);
            }
            left = if spot.zones > 0 && !kind.skirmisher { 0 } else { after };
            let (is_last, is_start) = (steps + 1 == path.len(), hex == path[0]);
            if is_start || !spot.is_held(me.turn) || is_last && spot.free_if.is_some() {
                furthest = Some(Stop { steps, moves_left: left, spot });
                doubt = passed.or(spot.free_if.filter(|_| !is_start));
            } else if is_last {
                return Err(Flaw::Occupied);
            }
            passed = passed.or(spot.open_if.filter(|_| !kind.skirmisher));
        }
        self.count_on(doubt);
        Ok(furthest)
    }

    #[inline]
    fn relocate(&mut self, me: &mut PlannedUnit, from: Hex, to: Hex, stop: Stop) {
        // A unit that sets out after the turn under which it is filed holds its hex until then.
        let lingers_until = me.turn.checked_sub(1).filter(|_| me.turn > self.ahead);
        let doubt = self.doubt;
        self.change_spot(from, |spot| match lingers_until {
            Some(turn) => (spot.until, spot.free_if) = (turn, spot.free_if.or(doubt)),
            None => (spot.holder, spot.free_if) = (Holder::Nobody, doubt),
        });
        self.change_spot(to, |spot| {
            spot.occupy();
            spot.is_village_to_take = false;
        });
        me.place = Place::At(to);
        me.moves = if stop.spot.is_village_to_take { 0 } else { stop.moves_left };
        me.pinned = stop.spot.open_if.is_some() && !self.field.kind(me.kind).skirmisher;
    }

    /// Attacks with a unit that has walked its route, and returns the turn in which it does.
    fn attack(
        &mut self,
        (unit, mut own): (UnitId, PlannedUnit),
        target: UnitId,
        weapon: u8,
    ) -> Result<u16, Flaw> {
        let field = self.field;
        if field.side_of(target).is_none() || field.team_of(target) == field.team_of(unit) {
            return Err(Flaw::NoTarget);
        }
        let mut foe = self.unit(target);
        let defender = foe.combatant().filter(|_| !foe.petrified).ok_or(Flaw::NoTarget)?;
        if !own.can_attack {
            own = own.in_turn(field, own.turn.saturating_add(1));
        }
        let attacker = own.combatant().filter(|own| own.at.touches(defender.at));
        let attacker = attacker.ok_or(Flaw::OutOfReach)?;
        let [ours, theirs] =
            field.fighters(attacker, weapon, defender).ok_or(Flaw::NoSuchWeapon)?;
        self.count_on(foe.doubt);

        let rounds = rounds([&ours, &theirs]);
        own.least_hp = own.least_hp.saturating_sub(most_harm(&theirs, rounds));
        (own.moves, own.can_attack, own.doubt) = (0, false, self.doubt);
        if own.least_hp == 0 {
            own.doubt = Some(Doubt::Survives(unit));
            self.change_spot(attacker.at, |spot| spot.free_if = Some(Doubt::Falls(unit)));
        }
        let could_die = foe.least_hp == 0;
        foe.least_hp = foe.least_hp.saturating_sub(most_harm(&ours, rounds));
        if foe.least_hp == 0 && !could_die {
            foe.doubt = Some(Doubt::Survives(target));
            self.count_on_death((target, foe), defender.at, |spot| {
                (spot.zones, spot.uncertain_zones) =
                    (spot.zones.saturating_sub(1), spot.uncertain_zones + 1);
            });
        }
        self.slate.write(facts::of_unit(unit), own.into());
        self.slate.write(facts::of_unit(target), foe.into());
        Ok(own.turn)
    }

    /// A supposition that has come true, or is about a unit that is out of sight, changes nothing.
    fn suppose_dead(&mut self, unit: UnitId) {
        let planned = self.unit(unit);
        let Some(at) = planned.place.hex() else { return };
        let falls = Some(Doubt::Falls(unit));
        if self.spot(at).holder == Holder::Foe {
            self.count_on_death((unit, planned), at, |spot| {
                let zones =
                    if planned.least_hp == 0 { &mut spot.uncertain_zones } else { &mut spot.zones };
                *zones = zones.saturating_sub(1);
            });
        }
        self.change_spot(at, |spot| (spot.holder, spot.free_if) = (Holder::Nobody, falls));
        let dead = PlannedUnit { place: Place::Dead, doubt: falls, ..planned };
        self.slate.write(facts::of_unit(unit), dead.into());
    }

    /// Lets later plans use an enemy's hex and its zone of control, contingent on its death.
    fn count_on_death(
        &mut self,
        (unit, foe): (UnitId, PlannedUnit),
        at: Hex,
        in_zone: impl Fn(&mut PlannedHex),
    ) {
        let (field, falls) = (self.field, Some(Doubt::Falls(unit)));
        self.change_spot(at, |spot| {
            (spot.free_if, spot.open_if, spot.has_dying_foe) = (falls, falls, true)
        });
        for next in field.map.neighbours(at).filter(|_| foe.has_zone(field)) {
            self.change_spot(next, |spot| {
                in_zone(spot);
                spot.open_if = spot.open_if.or(falls);
            });
        }
    }

    fn recruit(&mut self, side: SideId, unit: UnitId, kind: KindId, at: Hex) -> Result<(), Flaw> {
        let planned = self.unit(unit);
        if planned.place != Place::Unrecruited || !self.field.side(side).recruits.contains(&kind) {
            return Err(Flaw::NotAvailable);
        }
        let (hp, cost) = (self.field.kind(kind).hp, self.field.kind(kind).cost);
        let recruit = PlannedUnit { kind, health: Health::of(hp), least_hp: hp, ..planned };
        self.bring_in(side, (unit, recruit), at, cost)
    }

    fn bring_in(
        &mut self,
        side: SideId,
        (unit, planned): (UnitId, PlannedUnit),
        at: Hex,
        cost: u16,
    ) -> Result<(), Flaw> {
        let (field, turn) = (self.field, self.ahead);
        let is_in_keep = |leader: &PlannedUnit| {
            let keep = leader.place.hex().filter(|_| !leader.petrified && leader.turn <= turn);
            keep.is_some_and(|keep| field.map.recruits_onto(keep, at))
        };
        let mut leaders = field.side(side).leaders.iter().map(|&leader| self.unit(leader));
        let leader = leaders.find(is_in_keep).ok_or(Flaw::NoLeader)?;
        self.count_on(leader.doubt);

        let funds = PlannedGold::of(self.slate.read(GOLD));
        let earned = funds.income.saturating_mul(turn.saturating_sub(funds.turn).into());
        let gold = funds.gold.saturating_add(earned) - i32::from(cost);
        if gold < 0 {
            return Err(Flaw::NoGold);
        }
        self.slate.write(GOLD, PlannedGold { gold, turn, ..funds }.into());

        let spot = self.spot(at);
        if spot.is_held(turn) && spot.free_if.is_none() {
            return Err(Flaw::Occupied);
        }
        self.count_on(spot.free_if);
        self.change_spot(at, PlannedHex::occupy);
        let (place, doubt) = (Place::At(at), self.doubt);
        let arrived = PlannedUnit { place, turn, moves: 0, can_attack: false, doubt, ..planned };
        self.slate.write(facts::of_unit(unit), arrived.into());
        Ok(())
    }
}

/// What a fighter removes if every strike hits.
fn most_harm(fighter: &Fighter, rounds: u32) -> u16 {
    let (_, struck) = fighter.hit(fighter.health, Health::of(u16::MAX));
    let strikes = if fighter.chance == 0 { 0 } else { u32::from(fighter.strikes_now()) * rounds };
    (u32::from(u16::MAX - struck.hp) * strikes).try_into().unwrap_or(u16::MAX)
}
