//! Judges one action on the facts: fights, suppositions, recruits and recalls.

use super::facts::{self, Holder, PURSE, Purse, Spot};
use super::{Action, Doubt, Flaw, HexRules, Standing};
use crate::moves::SideId;
use crate::tactics::combat::rounds;
use crate::tactics::{Battlefield, Combatant, Fighter, Health, Hex, KindId, Order, Place, UnitId};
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
                let trek = self.walk(unit, path)?;
                self.slate.write(facts::of_unit(unit), trek.standing.into());
                (trek.starts.unwrap_or(trek.standing.turn), trek.standing.turn)
            }
            Action::Order(Order::Attack { ref path, target, weapon, .. }) => {
                let trek = self.walk(unit, path)?;
                let ends = self.attack((unit, trek.standing), target, weapon)?;
                (trek.starts.unwrap_or(ends), ends)
            }
            Action::Order(Order::Recruit { kind, at, .. }) => {
                self.recruit(side, unit, kind, at).map(|()| now)?
            }
            Action::Order(Order::Recall { at, .. }) => {
                let standing = self.unit(unit);
                if standing.place != Place::Reserve {
                    return Err(Flaw::NotAvailable);
                }
                self.bring_in(side, (unit, standing), at, self.field.recall_cost).map(|()| now)?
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
        let trek = self.walk(unit, order.path())?;
        let path = order.path()[..=trek.steps_now].into();
        Ok(match *order {
            Order::Attack { target, weapon, .. }
                if trek.standing.turn == 0 && trek.standing.can_attack =>
            {
                Some(Order::Attack { unit, path, target, weapon })
            }
            _ => (trek.steps_now > 0).then_some(Order::Move { unit, path, skip_sighted }),
        })
    }

    #[inline]
    pub fn unit(&mut self, unit: UnitId) -> Standing {
        Standing::of(self.slate.read(facts::of_unit(unit)))
    }

    /// The spot at `hex`, which must be on the map.
    #[inline]
    pub fn spot(&mut self, hex: Hex) -> Spot {
        Spot::of(self.slate.read(facts::of_cell(self.field, self.field.map.grid().cell(hex))))
    }

    #[inline]
    pub fn change_spot(&mut self, hex: Hex, change: impl FnOnce(&mut Spot)) {
        let mut spot = self.spot(hex);
        change(&mut spot);
        self.slate.write(facts::of_cell(self.field, self.field.map.grid().cell(hex)), spot.into());
    }

    #[inline]
    pub fn count_on(&mut self, doubt: Option<Doubt>) {
        self.doubt = self.doubt.or(doubt);
    }

    /// Has a unit that has walked its route attack, and returns the turn in which it does.
    fn attack(
        &mut self,
        (unit, mut own): (UnitId, Standing),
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
        let was_frail = foe.least_hp == 0;
        foe.least_hp = foe.least_hp.saturating_sub(most_harm(&ours, rounds));
        if foe.least_hp == 0 && !was_frail {
            foe.doubt = Some(Doubt::Survives(target));
            self.shake((target, foe), defender.at, |spot| {
                (spot.zones, spot.frail_zones) =
                    (spot.zones.saturating_sub(1), spot.frail_zones + 1);
            });
        }
        self.slate.write(facts::of_unit(unit), own.into());
        self.slate.write(facts::of_unit(target), foe.into());
        Ok(own.turn)
    }

    /// A supposition that has come true, or is about a unit that is out of sight, changes nothing.
    fn suppose_dead(&mut self, unit: UnitId) {
        let standing = self.unit(unit);
        let Some(at) = standing.place.hex() else { return };
        let falls = Some(Doubt::Falls(unit));
        if self.spot(at).holder == Holder::Foe {
            self.shake((unit, standing), at, |spot| {
                let zones =
                    if standing.least_hp == 0 { &mut spot.frail_zones } else { &mut spot.zones };
                *zones = zones.saturating_sub(1);
            });
        }
        self.change_spot(at, |spot| (spot.holder, spot.free_if) = (Holder::Nobody, falls));
        let dead = Standing { place: Place::Dead, doubt: falls, ..standing };
        self.slate.write(facts::of_unit(unit), dead.into());
    }

    /// Opens an enemy's hex and its zone of control to plans that count on its fall.
    fn shake(&mut self, (unit, foe): (UnitId, Standing), at: Hex, in_zone: impl Fn(&mut Spot)) {
        let (field, falls) = (self.field, Some(Doubt::Falls(unit)));
        self.change_spot(at, |spot| {
            (spot.free_if, spot.open_if, spot.haunted) = (falls, falls, true)
        });
        for next in field.map.neighbours(at).filter(|_| foe.has_zone(field)) {
            self.change_spot(next, |spot| {
                in_zone(spot);
                spot.open_if = spot.open_if.or(falls);
            });
        }
    }

    fn recruit(&mut self, side: SideId, unit: UnitId, kind: KindId, at: Hex) -> Result<(), Flaw> {
        let standing = self.unit(unit);
        if standing.place != Place::Unrecruited || !self.field.side(side).recruits.contains(&kind) {
            return Err(Flaw::NotAvailable);
        }
        let (hp, cost) = (self.field.kind(kind).hp, self.field.kind(kind).cost);
        let recruit = Standing { kind, health: Health::of(hp), least_hp: hp, ..standing };
        self.bring_in(side, (unit, recruit), at, cost)
    }

    fn bring_in(
        &mut self,
        side: SideId,
        (unit, standing): (UnitId, Standing),
        at: Hex,
        cost: u16,
    ) -> Result<(), Flaw> {
        let (field, turn) = (self.field, self.ahead);
        let is_in_keep = |leader: &Standing| {
            let keep = leader.place.hex().filter(|_| !leader.petrified && leader.turn <= turn);
            keep.is_some_and(|keep| field.map.recruits_onto(keep, at))
        };
        let mut leaders = field.side(side).leaders.iter().map(|&leader| self.unit(leader));
        let leader = leaders.find(is_in_keep).ok_or(Flaw::NoLeader)?;
        self.count_on(leader.doubt);

        let purse = Purse::of(self.slate.read(PURSE));
        let earned = purse.income.saturating_mul(turn.saturating_sub(purse.turn).into());
        let gold = purse.gold.saturating_add(earned) - i32::from(cost);
        if gold < 0 {
            return Err(Flaw::NoGold);
        }
        self.slate.write(PURSE, Purse { gold, turn, ..purse }.into());

        let spot = self.spot(at);
        if spot.is_held(turn) && spot.free_if.is_none() {
            return Err(Flaw::Occupied);
        }
        self.count_on(spot.free_if);
        self.change_spot(at, Spot::occupy);
        let (place, doubt) = (Place::At(at), self.doubt);
        let arrived = Standing { place, turn, moves: 0, can_attack: false, doubt, ..standing };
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

impl Standing {
    /// How it would stand in `turn`, counted from now, if it does nothing more until then.
    #[inline]
    pub fn in_turn(self, field: &Battlefield, turn: u16) -> Standing {
        if turn <= self.turn {
            return self;
        }
        let (moves, health) =
            (field.kind(self.kind).moves, Health { slowed: false, ..self.health });
        Standing { turn, moves, health, can_attack: true, pinned: false, ..self }
    }

    /// How it would stand in a fight, if it is on the board.
    pub fn combatant(&self) -> Option<Combatant> {
        Some(Combatant { kind: self.kind, at: self.place.hex()?, health: self.health })
    }

    pub(super) fn has_zone(&self, field: &Battlefield) -> bool {
        field.kind(self.kind).has_zone(self.petrified)
    }
}
