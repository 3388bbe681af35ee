//! What a player can ask to be shown, as events.

use waylay_core::kernel::Context;
use waylay_planning::moves::SideId;
use waylay_planning::tactics::UnitId;
use waylay_planning::tactics::planning::{Action, CombinedAttack, HexRules};
use waylay_planning::whiteboard::{
    self, Clash, EditError, Plan, Prefix, Projection, Queue, ShareError, World,
};

use super::action::Query;
use super::events::PlanFields;
use super::events::Refusal;
use super::player::project;
use super::{Event, Plans};
use crate::strict::State;

impl Plans {
    pub(super) fn ask(
        &self,
        world: World<'_, HexRules>,
        query: &Query,
    ) -> Result<Vec<Event>, Refusal> {
        let desk = self.shared.whiteboards.desk(world.side).ok_or(ShareError::NotAllied)?;
        Ok(match *query {
            Query::Look { ally, unit } => self.look(world.side, ally, unit),
            Query::Project(after) => {
                let prefix = match after {
                    None => Prefix::All,
                    Some(None) => Prefix::Nothing,
                    Some(Some(pick)) => Prefix::Through(pick.find(desk.queue())?.id),
                };
                self.projected(&project(world, desk.whiteboard(), prefix)?)
            }
            Query::Forecast(target) => self.forecast(world, target).ok_or(Refusal::NotInSight)?,
            Query::Clashes => {
                self.clashes_of(world.side).filter_map(|clash| self.clash(clash)).collect()
            }
            Query::Suggestions => self.setup.suggestions(self.whiteboards(), world.side).collect(),
            Query::Preview(index) => {
                let (trial, plans) =
                    desk.preview(world, index).ok_or(ShareError::NoSuchSuggestion)?;
                // The side's own plans are shown too, where the suggestion would change them.
                let is_new = |plan: &&Plan<HexRules>| desk.queue().get(plan.id) != Some(*plan);
                let previewed = trial.queue().iter().filter(is_new).map(|plan| {
                    let PlanFields { action, unit, to, turn, status } =
                        self.setup.fields(plan, plan.status);
                    Event::Previewed { action, unit, to, turn, status }
                });
                let last = plans.last().ok_or(EditError::Full)?;
                previewed
                    .chain(self.projected(&project(world, &trial, Prefix::Through(*last))?))
                    .collect()
            }
        })
    }

    /// The queue of `side`, and then those of the rest of its team, as they are known here.
    pub(crate) fn team(&self, side: SideId) -> impl Iterator<Item = (SideId, &Queue<HexRules>)> {
        let field = self.setup.field();
        let allies = field.sides_of(field.side(side).team).filter(move |&ally| ally != side);
        let sides = [side].into_iter().chain(allies);
        sides.filter_map(|side| Some((side, self.shared.whiteboards.queue(side)?)))
    }

    fn look(&self, side: SideId, ally: Option<SideId>, about: Option<UnitId>) -> Vec<Event> {
        let mut shown = Vec::new();
        for (side, queue) in
            self.team(side).filter(|&(side, _)| ally.is_none_or(|ally| ally == side))
        {
            let concerns = |action: &Action| {
                about.is_none_or(|unit| action.unit() == unit || action.target() == Some(unit))
            };
            shown.extend(queue.iter().filter(|plan| concerns(&plan.action)).map(|plan| {
                let PlanFields { action, unit, to, turn, status } =
                    self.setup.fields(plan, plan.status);
                Event::Shown { side: self.setup.side_name(side), action, unit, to, turn, status }
            }));
        }
        shown.insert(0, Event::Looked { plans: shown.len() as u32 });
        shown
    }

    fn projected(&self, board: &Projection<'_, HexRules>) -> Vec<Event> {
        let units = board.positions().map(|(unit, at)| (self.setup.unit_name(unit), at)).collect();
        let threats = board.threats().into_iter().map(|(unit, reach)| Event::Threatens {
            unit: self.setup.unit_name(unit),
            hexes: reach.len() as u32,
            reach,
        });
        [Event::Projected { units, zones: board.zones().into_iter().collect() }]
            .into_iter()
            .chain(threats)
            .collect()
    }

    fn forecast(&self, world: World<'_, HexRules>, target: UnitId) -> Option<Vec<Event>> {
        let combined =
            CombinedAttack::on(world, target, self.team(world.side).map(|(_, queue)| queue))?;
        let (target, shown) =
            (self.setup.unit_name(target), |chance: f64| (chance * 1e4).round() / 1e4);
        let attacks = combined.attacks.iter().map(|attack| Event::AttackOdds {
            unit: self.setup.unit_name(attack.unit),
            target: target.clone(),
            weapon: world.setup.kind(attack.attacker.kind).weapons[usize::from(attack.weapon)]
                .id
                .clone(),
            kill: shown(attack.forecast.defender.death()),
            death: shown(attack.forecast.attacker.death()),
            made: shown(attack.chance_made),
        });
        let combined = Event::CombinedOdds {
            target: target.clone(),
            attacks: combined.attacks.len() as u32,
            kill: shown(combined.target.death()),
            hp: combined.target.hp().map(|(hp, chance)| (hp, shown(chance))).collect(),
        };
        Some(attacks.chain([combined]).collect())
    }

    /// Warns each of this peer's sides that is on turn of the clashes that are new to it.
    pub(super) fn warn(&mut self, state: &State, cx: &mut Context<'_>) {
        let field = self.setup.field();
        let arisen = self.shared.whiteboards.new_clashes(field);
        let sides = self.setup.alliances.sides_of(cx.me());
        let on_turn: Vec<SideId> = sides.filter(|&side| state.turns.is_on_turn(side)).collect();
        for &side in &on_turn {
            let concerns = |&(own, _, ally, _): &Clash| {
                own == side && field.side(ally).team == field.side(side).team
            };
            let clashes: Vec<Clash> = match self.warned.contains(&side) {
                true => arisen.iter().copied().filter(concerns).collect(),
                false => self.clashes_of(side).collect(),
            };
            clashes
                .into_iter()
                .filter_map(|clash| self.clash(clash))
                .for_each(|event| cx.emit(&event));
        }
        self.warned = on_turn;
    }

    fn clashes_of(&self, side: SideId) -> impl Iterator<Item = Clash> {
        self.team(side).skip(1).flat_map(move |(ally, theirs)| {
            let own = self.shared.whiteboards.queue(side).into_iter();
            let pairs = own
                .filter(|_| !theirs.is_empty())
                .flat_map(|own| whiteboard::clashes(self.setup.field(), own, theirs));
            pairs.map(move |(own, theirs)| (side, own, ally, theirs))
        })
    }

    fn clash(&self, (side, own, ally, theirs): Clash) -> Option<Event> {
        let action = |side, plan| Some(&self.shared.whiteboards.queue(side)?.get(plan)?.action);
        let (own, theirs) = (action(side, own)?, action(ally, theirs)?);
        Some(Event::Clash {
            unit: self.setup.unit_name(own.unit()),
            ally: self.setup.side_name(ally),
            with: self.setup.unit_name(theirs.unit()),
            at: own.destination()?,
        })
    }
}
