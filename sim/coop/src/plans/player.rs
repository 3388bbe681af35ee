//! Does what a script has a player do at the whiteboard.

use waylay_core::kernel::Context;
use waylay_netcode::lockstep::Lockstep;
use waylay_netcode::plans::SharedPlans;
use waylay_planning::moves::SideId;
use waylay_planning::tactics::planning::{self, HexRules};
use waylay_planning::tactics::{Intent, Order, Place, Router};
use waylay_planning::whiteboard::{
    Desk, Edit, EditError, Plan, Position, Prefix, Projection, Queue, ShareError, Whiteboard, World,
};

use super::action::{Change, Content, PlanRef, Query, Task, WrittenPlan};
use super::events::Refusal;
use super::recruits::Recruits;
use super::{Event, Plans};
use crate::strict::Strict;

impl Plans {
    pub(super) fn act(
        &mut self,
        side: SideId,
        task: &Task,
        lockstep: &Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) {
        if let Err(refusal) = self.try_to(side, task, lockstep, cx) {
            let side = self.setup.side_name(side);
            cx.emit(&Event::PlanningRefused { side, reason: refusal.to_string() });
        }
        self.has_changed = true;
    }

    fn try_to(
        &mut self,
        side: SideId,
        task: &Task,
        lockstep: &Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Refusal> {
        let setup = self.setup.clone();
        let world = setup.world(lockstep.state().ok_or(Refusal::NoState)?.state(), side);
        let Plans { shared: SharedPlans { whiteboards, channels, .. }, router, recruits, .. } =
            self;
        if let Task::Ask(Query::Preview(index)) | Task::Answer { suggestion: index, .. } = task
            && let Some(desk) = whiteboards.desk_mut(side)
        {
            desk.revise_suggestion(*index, |queue, actions| recruits.fit(world, queue, actions));
        }
        match task {
            Task::Edit(change) => edit(
                world,
                whiteboards.desk_mut(side).ok_or(ShareError::NotAllied)?,
                change,
                recruits,
                router,
            )?,
            Task::Commit(pick) => {
                let desk = whiteboards.desk_mut(side).ok_or(ShareError::NotAllied)?;
                desk.commit(pick.find(desk.queue())?.id);
            }
            Task::CommitAll => {
                whiteboards.desk_mut(side).ok_or(ShareError::NotAllied)?.commit_all()
            }
            Task::Ask(query) => self.ask(world, query)?.iter().for_each(|event| cx.emit(event)),
            Task::Suggest(written_plans) => {
                let copy = whiteboards.queue(side).ok_or(ShareError::NotAllied)?;
                let actions = suggestion(world, copy, written_plans, router)?;
                whiteboards.suggest(side, actions, channels)?;
            }
            Task::Answer { suggestion, accept } => {
                let at = accept.then_some(Position::EndOf(world.turn.number));
                whiteboards.answer(side, *suggestion, at, channels)?;
            }
        }
        Ok(())
    }
}

fn edit(
    world: World<'_, HexRules>,
    desk: &mut Desk<HexRules>,
    change: &Change,
    recruits: &Recruits,
    router: &mut Router,
) -> Result<(), Refusal> {
    let find = |pick: &PlanRef| pick.find(desk.queue());
    let before = |plan: &Plan<HexRules>| project(world, desk.whiteboard(), Prefix::Before(plan.id));
    let edit = match change {
        Change::Plan { written_plans, before } => {
            let before = before.as_ref().map(find).transpose()?.map(|plan| (plan.id, plan.turn));
            for written_plan in written_plans {
                let turn = before
                    .map(|(_, turn)| turn)
                    .or(written_plan.turn)
                    .unwrap_or(0)
                    .max(world.turn.number);
                let position = before.map_or(Position::EndOf(turn), |(id, _)| Position::Before(id));
                let mut action = written_plan.action(
                    &project(world, desk.whiteboard(), position.into())?,
                    turn,
                    router,
                )?;
                recruits.fit(world, desk.queue(), std::slice::from_mut(&mut action));
                desk.plan(position, action)?;
                desk.judge(world);
            }
            return Ok(());
        }
        Change::Delete(pick) => Edit::Delete(find(pick)?.id),
        Change::Reorder { plan, before, turn } => {
            let (plan, before) = (find(plan)?, before.as_ref().map(find).transpose()?);
            let last = Position::EndOf(turn.unwrap_or(plan.turn).max(world.turn.number));
            Edit::Reorder(plan.id, before.map_or(last, |before| Position::Before(before.id)))
        }
        Change::Replace(pick, written_plan) => {
            let plan = find(pick)?;
            let action = match (&written_plan.what, &plan.action) {
                // Later plans may name the recruit, so it keeps its name unless that is taken.
                (
                    &Content::Intent(Intent::Recruit { kind, at, .. }),
                    &planning::Action::Order(Order::Recruit { unit, .. }),
                ) if before(plan)?.unit(unit).place == Place::Unrecruited => {
                    Order::Recruit { unit, kind, at }.into()
                }
                _ => {
                    let mut action = written_plan.action(&before(plan)?, plan.turn, router)?;
                    recruits.fit(world, desk.queue(), std::slice::from_mut(&mut action));
                    action
                }
            };
            Edit::Replace(plan.id, action)
        }
        Change::Reroute(pick) => {
            let plan = find(pick)?;
            Edit::Replace(
                plan.id,
                before(plan)?.reroute(router, &plan.action, world.turn.ahead(plan.turn)),
            )
        }
        Change::UseWeapon(pick, name) => {
            let plan = find(pick)?;
            let mut action = plan.action.clone();
            let planning::Action::Order(Order::Attack { unit, weapon, .. }) = &mut action else {
                return Err(Refusal::NotAnAttack);
            };
            *weapon = before(plan)?.weapon(*unit, name).ok_or(Refusal::NoSuchWeapon)?;
            Edit::Replace(plan.id, action)
        }
        Change::Clear => Edit::Clear,
    };
    Ok(desk.edit(edit)?)
}

/// Works out a suggestion's routes on the ally's plans, as they are known here.
fn suggestion(
    world: World<'_, HexRules>,
    copy: &Queue<HexRules>,
    written_plans: &[WrittenPlan],
    router: &mut Router,
) -> Result<Vec<planning::Action>, Refusal> {
    let (mut trial, turn) = (Whiteboard::from(copy.clone()), world.turn.number);
    let next = |written_plan: &WrittenPlan| {
        trial.judge(world);
        let action = written_plan.action(
            &project(world, &trial, Prefix::ThroughTurn(turn))?,
            turn,
            router,
        )?;
        trial.plan(Position::EndOf(turn), action.clone())?;
        Ok(action)
    };
    written_plans.iter().map(next).collect()
}

pub(super) fn project<'a>(
    world: World<'a, HexRules>,
    whiteboard: &'a Whiteboard<HexRules>,
    prefix: Prefix,
) -> Result<Projection<'a, HexRules>, EditError> {
    whiteboard.project(world, prefix).ok_or(EditError::NoSuchPlan)
}

impl WrittenPlan {
    fn action(
        &self,
        before: &Projection<'_, HexRules>,
        turn: u32,
        router: &mut Router,
    ) -> Result<planning::Action, Refusal> {
        match &self.what {
            Content::Exact(action) => Ok(action.clone()),
            Content::Intent(intent) => before
                .action(router, intent, before.world.turn.ahead(turn))
                .ok_or(Refusal::NoRecruit),
        }
    }
}

impl PlanRef {
    pub fn find(self, queue: &Queue<HexRules>) -> Result<&Plan<HexRules>, EditError> {
        let found = match self {
            PlanRef::Index(index) => queue.iter().nth(index),
            PlanRef::Of(unit) => queue.iter().find(|plan| plan.action.unit() == unit),
        };
        found.ok_or(EditError::NoSuchPlan)
    }
}
