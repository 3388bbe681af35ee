//! The rules by which planned towers are judged: one fact for each plot, whether it is taken.

use serde::{Deserialize, Serialize};
use waylay::moves::SideId;
use waylay::whiteboard::{FactId, PlanRules, Prospect, Slate, World};

use super::strict::{Build, PLOTS, Plots};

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
