//! Orders, and the changes of turn, evaluated into moves on the board.

use super::walk::Walker;
use super::{
    Battlefield, Board, Combatant, Dialogue, Health, Hex, KindId, Mover, Order, Outcome, Place,
    Property, Refusal, Stop, UnitId, Walk, fight,
};
use crate::moves::{MoveDraft, SideId};

/// What a village heals, and what poison takes, at the start of a turn.
const UPKEEP_HP: u16 = 8;

impl Board {
    /// Carries out `order` for its unit's side, writing only through `draft`. Whether that
    /// side may move is for the caller to ask. A refused order writes nothing.
    #[inline]
    pub fn execute<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        order: &Order,
        draft: &mut MoveDraft<P>,
    ) -> Result<Outcome, Refusal> {
        let side = field.side_of(order.unit()).ok_or(Refusal::NoSuchUnit)?;
        if self.dialogue(side).is_some() {
            return Err(Refusal::InDialogue);
        }
        let mut execution = Execution { field, board: self, draft, side };
        match *order {
            Order::Move { unit, ref path, skip_sighted } => {
                execution.walk(unit, path, skip_sighted)
            }
            Order::Attack { unit, ref path, target, weapon } => {
                execution.attack(unit, path, target, weapon)
            }
            Order::Recruit { unit, kind, at } => execution.recruit(unit, kind, at),
            Order::Recall { unit, at } if execution.board.unit(unit).place == Place::Reserve => {
                execution.bring_in(unit, at, field.recall_cost, None)
            }
            Order::Recall { .. } => Err(Refusal::NotAvailable),
        }
    }

    /// Answers the dialogue of `side`, and returns it with its answer.
    pub fn choose<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        side: SideId,
        choice: &str,
        draft: &mut MoveDraft<P>,
    ) -> Result<Dialogue, Refusal> {
        let dialogue = self.dialogue(side).ok_or(Refusal::NoSuchChoice)?;
        let choices = &field.trigger(dialogue.trigger).choices;
        let choice = choices.get(choice).ok_or(Refusal::NoSuchChoice)?;
        draft.set(self, Property::Dialogue(side), -1);
        Ok(Dialogue { choice: Some(choice as u8), ..dialogue })
    }

    /// Begins the turn of `side` with this number: villages heal, poison hurts, and its units regain
    /// their cover. From the second turn on, they regain their moves and attacks, and it is paid.
    pub fn begin_turn<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        side: SideId,
        turn: u32,
        draft: &mut MoveDraft<P>,
    ) {
        for &id in &field.side(side).units {
            let unit = *self.unit(id);
            let Some(at) = unit.at().filter(|_| !unit.petrified) else { continue };
            let (kind, mut health) = (field.kind(unit.kind), unit.health);
            match (field.map.village(at).is_some(), health.poisoned) {
                (true, true) => health.poisoned = false,
                (true, false) => health.hp = kind.hp.min(health.hp + UPKEEP_HP),
                (false, true) => health.hp = health.hp.saturating_sub(UPKEEP_HP).max(1),
                (false, false) => {}
            }
            draft.set(self, Property::Health(id), health);
            draft.set(self, Property::Uncovered(id), false);
            if turn > 1 {
                draft.set(self, Property::Moves(id), kind.moves);
                draft.set(self, Property::CanAttack(id), true);
            }
        }
        if turn > 1 {
            let gold = self.gold(side).saturating_add(self.income(field, side));
            draft.set(self, Property::Gold(side), gold);
        }
    }

    /// Ends the turn of `side`: slowing wears off, its dialogue closes and its team's fog returns.
    pub fn end_turn<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        side: SideId,
        draft: &mut MoveDraft<P>,
    ) {
        for &unit in &field.side(side).units {
            let health = Health { slowed: false, ..self.unit(unit).health };
            draft.set(self, Property::Health(unit), health);
        }
        draft.set(self, Property::Dialogue(side), -1);
        self.refresh_fog(field, field.side(side).team, draft);
    }
}

impl Outcome {
    /// The dialogue that an order of `side` opened.
    pub fn dialogue(&self, field: &Battlefield, side: SideId) -> Option<Dialogue> {
        let trigger = self.walk.as_ref()?.trigger?;
        let asks = !field.trigger(trigger).choices.is_empty();
        asks.then_some(Dialogue { side, trigger, choice: None })
    }
}

/// One order being carried out.
struct Execution<'a, P> {
    field: &'a Battlefield,
    board: &'a mut Board,
    draft: &'a mut MoveDraft<P>,
    side: SideId,
}

impl<P: From<Property>> Execution<'_, P> {
    #[inline]
    fn walk(&mut self, unit: UnitId, path: &[Hex], skip_sighted: bool) -> Result<Outcome, Refusal> {
        let mover = self.mover(unit)?;
        let view = self.board.view(self.field, self.field.team_of(unit));
        let leg = mover.leg(&self.field.map, &view, path)?;
        if leg.steps == 0 {
            return Err(Refusal::NoStep);
        }
        let Execution { field, board, draft, side } = self;
        let walker = Walker { field, board, draft, unit, side: *side, mover };
        Ok(Outcome { walk: Some(walker.walk(path, leg, skip_sighted)), ..Outcome::default() })
    }

    fn attack(
        &mut self,
        unit: UnitId,
        path: &[Hex],
        target: UnitId,
        weapon: u8,
    ) -> Result<Outcome, Refusal> {
        let (field, mover, own) = (self.field, self.mover(unit)?, *self.board.unit(unit));
        let view = self.board.view(field, field.team_of(unit));
        let foe = field.side_of(target).filter(|_| view.is_foe(target)).map(|_| view.unit(target));
        let foe = foe.filter(|foe| !foe.petrified).and_then(|foe| foe.combatant());
        let foe = foe.ok_or(Refusal::NoTarget)?;
        if !own.can_attack {
            return Err(Refusal::NoAttackLeft);
        }
        let path = if path.is_empty() { &[mover.at] } else { path };
        let (steps, at) = (path.len() - 1, path[path.len() - 1]);
        if mover.leg(&field.map, &view, path)?.steps < steps || !at.touches(foe.at) {
            return Err(Refusal::OutOfReach);
        }
        let own = Combatant { kind: own.kind, at, health: own.health };
        let [attacker, defender] = field.fighters(own, weapon, foe).ok_or(Refusal::NoSuchWeapon)?;

        let mut outcome =
            if steps > 0 { self.walk(unit, path, false)? } else { Outcome::default() };
        if !outcome.is_interrupted() {
            let health = fight(&attacker, &defender, &mut self.draft.dice());
            self.draft.set(self.board, Property::Moves(unit), 0);
            self.draft.set(self.board, Property::CanAttack(unit), false);
            self.draft.set(self.board, Property::Uncovered(unit), true);
            for (fighter, health) in [unit, target].into_iter().zip(health) {
                // Both are claimed even if it is unhurt, so that no conflict depends on the rolls.
                let place =
                    if health.hp == 0 { Place::Dead } else { self.board.unit(fighter).place };
                self.draft.claim(self.board, Property::Health(fighter), health);
                self.draft.claim(self.board, Property::Place(fighter), place);
            }
            outcome.fight = Some(health);
        }
        Ok(outcome)
    }

    #[inline]
    fn mover(&self, unit: UnitId) -> Result<Mover, Refusal> {
        let unit = self.board.unit(unit);
        let mover = self.field.mover(unit).ok_or(Refusal::NotOnBoard)?;
        if unit.petrified { Err(Refusal::Petrified) } else { Ok(mover) }
    }

    fn recruit(&mut self, unit: UnitId, kind: KindId, at: Hex) -> Result<Outcome, Refusal> {
        let is_offered = self.field.side(self.side).recruits.contains(&kind);
        if !is_offered || self.board.unit(unit).place != Place::Unrecruited {
            return Err(Refusal::NotAvailable);
        }
        self.bring_in(unit, at, self.field.kind(kind).cost, Some(kind))
    }

    /// Pays for `unit` and puts it on the board, where it can do nothing until its next turn. A
    /// recruit is `made` one of a kind.
    fn bring_in(
        &mut self,
        unit: UnitId,
        at: Hex,
        cost: u16,
        made: Option<KindId>,
    ) -> Result<Outcome, Refusal> {
        let field = self.field;
        let leaders = field.side(self.side).leaders.iter().map(|&unit| self.board.unit(unit));
        let mut keeps = leaders.filter(|leader| !leader.petrified).filter_map(|leader| leader.at());
        if !keeps.any(|keep| field.map.recruits_onto(keep, at)) {
            return Err(Refusal::NoLeader);
        }
        let gold = self.board.gold(self.side) - i64::from(cost);
        if gold < 0 {
            return Err(Refusal::NoGold);
        }
        if let Some(occupant) = self.board.unit_at(at) {
            return self.run_into(occupant, at);
        }

        self.draft.set(self.board, Property::Gold(self.side), gold);
        if let Some(kind) = made {
            self.draft.set(self.board, Property::Kind(unit), kind.0);
            self.draft.set(self.board, Property::Health(unit), Health::of(field.kind(kind).hp));
        }
        self.draft.set(self.board, Property::Place(unit), Place::At(at));
        self.draft.claim(self.board, Property::Hex(at), unit.0);
        self.draft.set(self.board, Property::Moves(unit), 0);
        self.draft.set(self.board, Property::CanAttack(unit), false);
        if field.fog {
            self.board.look(field, unit, at, self.draft);
        }
        Ok(Outcome::default())
    }

    /// Somebody stands where a unit was to appear. A refusal must give nothing away, so an unseen
    /// enemy blocks the order and is found, as it would be by a walk.
    fn run_into(&mut self, occupant: UnitId, at: Hex) -> Result<Outcome, Refusal> {
        let team = self.field.side(self.side).team;
        if self.board.view(self.field, team).sees(occupant) {
            return Err(Refusal::Occupied);
        }
        self.draft.set(self.board, Property::Uncovered(occupant), true);
        self.board.clear_hex(team, at, self.draft);
        let stop = Some(Stop::Blocked(occupant));
        let walk = Walk { from: at, to: at, steps: 0, stop, trigger: None, captured: false };
        Ok(Outcome { walk: Some(walk), fight: None })
    }
}
