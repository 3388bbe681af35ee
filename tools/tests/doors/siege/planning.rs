//! The rules by which planned towers are judged: one fact for each plot, whether it is taken.

use serde::{Deserialize, Serialize};
use waylay::moves::{SideId, Submission};
use waylay::prelude::*;
use waylay::whiteboard::{
    Desk, FactId, Notice, PlanRules, PlannedGame, Prospect, Slate, Turn, World,
};

use super::strict::{Build, Command, Event, Keep, PLOTS, Plots, Setup};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blueprints;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NotFree;

impl PlanRules for Blueprints {
    type Setup = ();
    type State = Plots;
    type Action = Build;
    type Fact = bool;
    type Flaw = NotFree;
    type Doubt = ();
    type Order = Build;
    type Outcome = ();

    fn fact(world: World<'_, Self>, plot: FactId) -> bool {
        world.state.0[plot.0 as usize] != 0
    }

    fn judge(
        _: &(),
        _: SideId,
        build: &Build,
        ahead: u16,
        slate: &mut impl Slate<Self>,
    ) -> Result<Prospect<Self>, NotFree> {
        let plot = FactId(build.plot.into());
        if build.plot >= PLOTS || slate.read(plot) {
            return Err(NotFree);
        }
        slate.write(plot, true);
        Ok(Prospect { starts: ahead, ends: ahead, doubt: None })
    }

    fn order(_: &(), build: &Build, _: &mut impl Slate<Self>) -> Result<Option<Build>, NotFree> {
        Ok(Some(*build))
    }
}

impl PlannedGame for Keep {
    type Rules = Blueprints;

    fn world<'a>(&'a self, _: &'a Setup, side: SideId) -> World<'a, Blueprints> {
        World { setup: &(), state: &self.plots, side, turn: Turn::FIRST }
    }

    fn touched(&self, _: &Setup, _: SideId, touch: impl FnMut(FactId)) {
        if !self.results.is_empty() {
            (0..PLOTS).map(|plot| FactId(plot.into())).for_each(touch);
        }
    }

    fn results(&self) -> impl Iterator<Item = (PeerId, u32, Option<&()>)> {
        self.results.iter().map(|&(player, tag, was_built)| (player, tag, was_built.then_some(&())))
    }

    fn commit(order: Submission<Build>) -> Command {
        Command::Build(order)
    }

    fn show(desk: &Desk<Blueprints>, notice: Notice<Blueprints>, cx: &mut Context<'_>) {
        if let Notice::Judged(change) = notice
            && let Some(plan) = desk.queue().get(change.id)
        {
            let is_valid = change.status.turns().is_some();
            cx.emit(&Event::Judged { plot: plan.action.plot, is_valid });
        }
    }
}
