//! A computer player that plans and commits at a desk, knowing only what its side knows.

use std::cell::OnceCell;

use serde::Deserialize;
use waylay_core::kernel::Stream;

use super::foes::Foes;
use super::{Action, HexRules};
use crate::tactics::{
    Combatant, Fighter, Hex, Intent, Order, Path, Reach, Router, Terrain, UnitId,
};
use crate::whiteboard::{Desk, Edit, PlanId, Position, Prefix, Projection, Status, World};

/// How many routes a patrol tries before it stays put.
const PATROL_TRIES: usize = 8;

/// How a [`Bot`] plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Style {
    /// It recruits, takes villages, seeks the enemy and makes the attacks that look best.
    #[default]
    Fight,
    /// Each unit walks its full moves in a random direction, and never attacks.
    Patrol,
}

/// What a [`Bot`] wants done that is not a plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Give this answer to the side's dialogue.
    Choose(String),
    /// End the side's turn.
    EndTurn,
}

/// A side's computer player.
#[derive(Clone, Debug)]
pub struct Bot {
    style: Style,
    /// For how many turns it keeps plans.
    horizon: u16,
    luck: Stream,
    /// For each of the side's units, the last turn for which it has been given a plan.
    planned: Vec<u32>,
    /// The last turn in which it committed, and how many times it did.
    commits: (u32, usize),
    router: Router,
    reach: Reach,
}

impl Bot {
    /// A bot that keeps plans for `horizon` turns, and draws its choices from `luck`.
    pub fn new(style: Style, horizon: u16, luck: Stream) -> Bot {
        let (router, reach) = (Router::default(), Reach::default());
        Bot { style, horizon, luck, planned: Vec::new(), commits: (0, 0), router, reach }
    }

    /// Mends and extends the plans, and then commits them or asks for something else. Call it when
    /// the desk is not committing and the last request has had its result.
    pub fn think(
        &mut self,
        world: World<'_, HexRules>,
        desk: &mut Desk<HexRules>,
    ) -> Option<Request> {
        let World { setup: field, side, turn, .. } = world;
        if let Some(dialogue) = world.state.dialogue(side).filter(|_| turn.may_move) {
            let choices = &field.trigger(dialogue.trigger).choices;
            let choice = choices.name(self.luck.below(choices.len() as u32) as usize);
            return Some(Request::Choose(choice.to_string()));
        }
        let is_new_turn = turn.may_move && self.commits.0 != turn.number;
        if is_new_turn {
            self.commits = (turn.number, 0);
        }
        // What was planned while the enemy was still to move is not worth keeping for a fight.
        self.drop_plans(world, desk, is_new_turn && self.style == Style::Fight);
        (0..self.horizon).for_each(|ahead| self.plan_turn(world, desk, ahead));
        if !turn.may_move {
            return None;
        }
        let has_work = desk.queue().after(None).is_some_and(|plan| turn.ahead(plan.turn) == 0);
        // A commit that keeps being refused must not hold up the game.
        self.commits.1 += 1;
        if !has_work || self.commits.1 > 2 * self.planned.len() + 2 {
            return Some(Request::EndTurn);
        }
        desk.commit_all();
        None
    }

    /// Takes back `all` plans, or those that cannot be carried out in the turn they were made for.
    fn drop_plans(&mut self, world: World<'_, HexRules>, desk: &mut Desk<HexRules>, all: bool) {
        let units = &world.setup.side(world.side).units;
        if all {
            self.planned.clear();
        }
        self.planned.resize(units.len(), 0);
        loop {
            desk.judge(world);
            let is_stale = |status: Status<HexRules>, turn| {
                all || status.turns().is_none_or(|(_, ends)| ends > world.turn.number.max(turn))
            };
            let stale: Vec<(PlanId, UnitId, u32)> = (desk.queue().iter())
                .filter(|plan| is_stale(plan.status, plan.turn))
                .map(|plan| (plan.id, plan.action.unit(), plan.turn))
                .collect();
            if stale.is_empty() {
                return;
            }
            for (id, unit, turn) in stale {
                desk.edit(Edit::Delete(id)).expect("the plan was just seen in the queue");
                if let Ok(index) = units.binary_search(&unit) {
                    self.planned[index] = self.planned[index].min(turn.saturating_sub(1));
                }
            }
        }
    }

    fn plan_turn(&mut self, world: World<'_, HexRules>, desk: &mut Desk<HexRules>, ahead: u16) {
        let (side, turn) = (world.setup.side(world.side), world.turn.number + u32::from(ahead));
        // Planned attacks neither move nor remove an enemy, so one look serves every unit.
        let foes = OnceCell::new();
        for (index, &unit) in side.units.iter().enumerate() {
            if self.planned[index] >= turn {
                continue;
            }
            self.planned[index] = turn;
            let holds_keep = self.style == Style::Fight
                && side.leaders.binary_search(&unit).is_ok()
                && self.recruit(world, desk, unit, turn);
            let board = projection(world, desk, turn);
            let order = match self.style {
                Style::Fight => self.fight(
                    &board,
                    foes.get_or_init(|| Foes::on(&board)),
                    unit,
                    ahead,
                    holds_keep,
                ),
                Style::Patrol => self.patrol(&board, unit, ahead),
            };
            if let Some(order) = order {
                try_plan(world, desk, turn, order.into());
            }
        }
    }

    /// Fills the castle round a leader, and returns whether it is in a keep and has more to buy.
    fn recruit(
        &mut self,
        world: World<'_, HexRules>,
        desk: &mut Desk<HexRules>,
        leader: UnitId,
        turn: u32,
    ) -> bool {
        let (field, at) = (world.setup, projection(world, desk, turn).unit(leader).place.hex());
        let keep = at.filter(|&at| field.map.terrain(at) == Some(Terrain::Keep));
        let Some(keep) = keep else { return false };
        for at in field.map.neighbours(keep) {
            let kind = self.luck.pick(&field.side(world.side).recruits);
            let intent = kind.map(|&kind| Intent::Recruit { side: world.side, kind, at });
            let board = projection(world, desk, turn);
            match intent.and_then(|intent| board.action(&mut self.router, &intent, 0)) {
                Some(action) => try_plan(world, desk, turn, action),
                None => return false,
            }
        }
        true
    }

    /// The best attack within reach, or else the best step towards one, unless the unit `stays`.
    fn fight(
        &mut self,
        board: &Projection<'_, HexRules>,
        foes: &Foes,
        unit: UnitId,
        ahead: u16,
        stays: bool,
    ) -> Option<Order> {
        let (field, planned) = (board.world.setup, board.unit(unit));
        let start = planned.place.hex().filter(|_| !planned.petrified)?;
        let me =
            Some(planned.in_turn(field, ahead)).filter(|me| me.turn == ahead && me.can_attack)?;
        let kind = field.kind(me.kind);
        let grid = field.map.grid();
        let somewhere = Hex {
            x: 1 + self.luck.below(grid.width.into()) as u16,
            y: 1 + self.luck.below(grid.height.into()) as u16,
        };
        let goal = foes.nearest(start).unwrap_or(somewhere);

        let (mut best, moves) = ((i64::MIN, start, None), if stays { 0 } else { me.moves });
        let reached = self.reach.of(&field.map, board, &kind.mover(start, moves, me.health.slowed));
        for &(at, _) in reached.iter().filter(|&&(at, _)| at == start || board.is_free(at, ahead)) {
            let noise = i64::from(self.luck.below(300));
            let village = if board.is_village_to_take(at) { 500 } else { 0 };
            best = best.max((noise + village - 100 * i64::from(at.distance(goal)), at, None));
            let own = Combatant { kind: me.kind, at, health: me.health };
            let beside =
                field.map.neighbours(at).filter(|&hex| board.world.view().unit_at(hex).is_some());
            for (target, foe) in beside.filter_map(|hex| foes.at(hex)) {
                let fights = (0..=u8::MAX)
                    .map_while(|weapon| Some((weapon, field.fighters(own, weapon, foe)?)));
                for (weapon, [ours, theirs]) in fights {
                    let worth = 2 * expected_harm(&ours)
                        - expected_harm(&theirs)
                        - 20 * i64::from(foe.health.hp);
                    best =
                        best.max((i64::from(i32::MAX) + worth + noise, at, Some((target, weapon))));
                }
            }
        }
        let (_, at, attack) = best;
        let path = board.route(&mut self.router, unit, ahead, at);
        match attack {
            Some((target, weapon)) => Some(Order::Attack { unit, path, target, weapon }),
            None => (at != start).then_some(Order::Move { unit, path, skip_sighted: false }),
        }
    }

    /// A route that keeps to two neighbouring directions, and ends on a free hex.
    fn patrol(
        &mut self,
        board: &Projection<'_, HexRules>,
        unit: UnitId,
        ahead: u16,
    ) -> Option<Order> {
        let (field, planned) = (board.world.setup, board.unit(unit));
        let (map, start) = (&field.map, planned.place.hex().filter(|_| !planned.petrified)?);
        let me =
            Some(planned.in_turn(field, ahead)).filter(|me| me.turn == ahead && me.moves > 0)?;
        let costs = field.kind(me.kind).mover(start, me.moves, me.health.slowed).costs;
        let mut best = Path::new();
        for _ in 0..PATROL_TRIES {
            let (heading, mut bends) = (self.luck.below(6) as usize, self.luck.bits());
            let (mut path, mut cell, mut left) =
                (Path::from_slice(&[start]), map.grid().cell(start), me.moves);
            loop {
                cell = map.grid().around(cell)[(heading + (bends & 1) as usize) % 6];
                let Some(after) = left.checked_sub(map.look_up(&costs, cell)) else { break };
                path.push(map.hex(cell));
                (left, bends) = (after, bends.rotate_right(1));
            }
            if path.len() > best.len().max(1) && board.is_free(path[path.len() - 1], ahead) {
                best = path;
                if left == 0 {
                    break;
                }
            }
        }
        (!best.is_empty()).then_some(Order::Move { unit, path: best, skip_sighted: true })
    }
}

/// The board after the plans that are filed under `turn` or earlier.
fn projection<'a>(
    world: World<'a, HexRules>,
    desk: &'a Desk<HexRules>,
    turn: u32,
) -> Projection<'a, HexRules> {
    desk.whiteboard().project(world, Prefix::ThroughTurn(turn)).expect("the prefix names no plan")
}

/// Files `action` under `turn`, if it can be carried out within it.
fn try_plan(world: World<'_, HexRules>, desk: &mut Desk<HexRules>, turn: u32, action: Action) {
    let status = projection(world, desk, turn).try_out(&action, world.turn.ahead(turn));
    if status.turns().is_some_and(|(_, ends)| ends == turn)
        && desk.plan(Position::EndOf(turn), action).is_ok()
    {
        desk.judge(world);
    }
}

/// In hundredths of a hit point.
fn expected_harm(fighter: &Fighter) -> i64 {
    i64::from(fighter.damage) * i64::from(fighter.strikes_now()) * i64::from(fighter.chance)
}
