//! The whiteboard as one player sees it: plans, forecasts, threats and suggestions.

use waylay_core::kernel::checksum;
use waylay_core::picture::{Ink, Shape};
use waylay_planning::moves::SideId;
use waylay_planning::tactics::planning::{Action, CombinedAttack, Doubt, HexRules};
use waylay_planning::tactics::{Hex, Order, UnitId};
use waylay_planning::whiteboard::{Plan, Prefix, Queue, Status, Suggestion, Turn, World};

use super::board::BoardView;
use super::hexes::{beside, between, center, tiles};

/// The mode in which units are drawn where they stand, with steps to where they are going.
const FOOTSTEPS: &str = "Footsteps";
/// The mode in which they are drawn where they will stand as well.
const GHOSTS: &str = "Ghosts";

/// The most plans of one side that are drawn.
const MAX_DRAWN: usize = 200;

impl BoardView<'_> {
    fn world(&self, side: SideId) -> World<'_, HexRules> {
        let turn = Turn::of(&self.state.turns, side);
        World { setup: self.field, state: &self.state.board, side, turn }
    }

    /// The player's own queue, and then its allies' as they are known here.
    fn queues(&self) -> impl Iterator<Item = (SideId, &Queue<HexRules>)> {
        self.side.into_iter().flat_map(|side| self.plans.team(side))
    }

    /// A number that changes whenever the plans or the suggestions do.
    pub(super) fn version_of_plans(&self) -> u64 {
        self.queues().fold(0, |mut version, (side, queue)| {
            for plan in queue.iter().take(MAX_DRAWN) {
                version = checksum(&(version, &plan.action, plan.status.turns()));
            }
            for suggestion in self.suggestions(side) {
                version = checksum(&(version, suggestion.from, &suggestion.actions));
            }
            checksum(&(version, self.plans.whiteboards().version(side), queue.len() as u64))
        })
    }

    fn suggestions(&self, side: SideId) -> &[Suggestion<HexRules>] {
        self.plans.whiteboards().desk(side).map_or(&[], |desk| desk.suggestions())
    }

    /// Where enemies would hold and reach, once the player's own plans were carried out.
    pub(super) fn draw_threats(&self, shapes: &mut Vec<Shape>) {
        let Some(desk) = self.side.and_then(|side| self.plans.whiteboards().desk(side)) else {
            return;
        };
        let Some(board) = desk.whiteboard().project(self.world(desk.side()), Prefix::All) else {
            return;
        };
        let mut reach: Vec<Hex> =
            board.threats().into_iter().flat_map(|(_, hexes)| hexes).collect();
        reach.sort_unstable();
        reach.dedup();
        let reach = tiles(reach, 0.96).fill(Ink::Bad).opacity(0.16);
        shapes.push(reach.optional("Enemy reach").hint("in an enemy's reach, after the plans"));
        let zones = tiles(board.zones(), 0.8).stroke(Ink::Bad).width(1.0).dashed(true).opacity(0.7);
        shapes.push(zones.layer("Zones of control").hint("in a zone of control, after the plans"));
    }

    pub(super) fn draw_plans(&self, shapes: &mut Vec<Shape>) {
        let mut drawn = Vec::new();
        for (side, queue) in self.queues() {
            for (number, plan) in (1..).zip(queue.iter().take(MAX_DRAWN)) {
                let parts = self.plan(side, number, plan);
                drawn.extend(parts.into_iter().map(|shape| shape.owner(self.side_name(side))));
            }
            if queue.len() > MAX_DRAWN {
                let (side, more) = (self.side_name(side), queue.len() - MAX_DRAWN);
                drawn.push(Shape::note(format!("{more} later plans of {side} are not drawn")));
            }
            self.draw_suggestions(side, &mut drawn);
        }
        self.draw_forecasts(&mut drawn);
        // No route may cover a number or a forecast.
        drawn.sort_by_key(|shape| !shape.text.is_empty());
        shapes.append(&mut drawn);
    }

    fn plan(&self, side: SideId, number: usize, plan: &Plan<HexRules>) -> Vec<Shape> {
        let is_invalid = matches!(plan.status, Status::Invalid(_));
        let ink = if is_invalid { Ink::Faint } else { self.ink(Some(side)) };
        let is_certain = matches!(plan.status, Status::Valid { .. });
        let mut shapes = self.action(&plan.action, ink, !is_certain);
        shapes.extend(self.ghost(&plan.action, ink).filter(|_| !is_invalid).into_iter().flatten());

        let text = format!(
            "{} {number}: {}, {}",
            self.side_name(side),
            self.describe(&plan.action),
            self.describe_status(plan.status)
        );
        if let Some(at) = plan.action.destination().or(self.unit(plan.action.unit()).at()) {
            let now = self.state.turns.turn(side);
            let label = match plan.status {
                Status::Invalid(_) => format!("{number} ✕"),
                Status::Contingent { .. } => format!("{number}?"),
                Status::Valid { ends, .. } if ends > now => format!("{number} · turn {ends}"),
                _ => number.to_string(),
            };
            // Plans that end on one hex are mostly of different kinds, so each kind has its corner.
            let right = if plan.action.target().is_some() { -0.55 } else { 0.55 };
            let corner = (right, if is_invalid { -0.62 } else { 0.62 });
            let badge = Shape::badge(beside(at, corner), label).hint(&text);
            shapes.push(badge.stroke(if is_invalid { Ink::Bad } else { ink }));
        }
        if !is_certain {
            shapes.push(Shape::note(text).stroke(if is_invalid { Ink::Bad } else { ink }));
        }
        shapes
    }

    /// The route of an action in both modes, and its marks.
    fn action(&self, action: &Action, ink: Ink, is_dashed: bool) -> Vec<Shape> {
        let (unit, path) = (action.unit(), action.path());
        let mut shapes = Vec::new();
        if let [.., before, last] = *path {
            let steps = path.windows(2).flat_map(|pair| {
                [0.25, 0.5, 0.75, 1.0].map(|share| between(pair[0], pair[1], share))
            });
            let print = Shape::circle((0.0, 0.0), if is_dashed { 0.08 } else { 0.13 });
            shapes.push(print.copies(steps.skip(1)).fill(ink).mode(FOOTSTEPS));
            let route = path[..path.len() - 1].iter().map(|&hex| center(hex)).skip(1);
            let route = [between(path[0], path[1], 0.35)].into_iter().chain(route);
            let arrow = Shape::arrow(route.chain([between(before, last, 0.62)]));
            shapes.push(arrow.stroke(ink).dashed(is_dashed).opacity(0.7).mode(GHOSTS));
        }
        if let Some(to) = action.destination().filter(|_| path.len() != 1) {
            shapes.push(tiles([to], 0.86).stroke(ink).width(2.0).dashed(is_dashed).mode(FOOTSTEPS));
        }
        let target = action.target().and_then(|target| self.unit(target).at());
        if let Some((from, to)) = action.destination().zip(target) {
            let blow = Shape::arrow([between(from, to, 0.3), between(from, to, 0.62)]);
            shapes.push(blow.stroke(Ink::Bad).width(3.5));
        }
        if let (Action::SupposeDead(_), Some(at)) = (action, self.unit(unit).at()) {
            let stroke = |x: f64| Shape::line([beside(at, (x, -0.6)), beside(at, (-x, 0.6))]);
            shapes.extend([0.6, -0.6].map(|x| stroke(x).stroke(ink).width(3.0)));
        }
        shapes
    }

    /// The unit where an action would leave it, if that is somewhere new.
    fn ghost(&self, action: &Action, ink: Ink) -> Option<[Shape; 3]> {
        let (unit, to) =
            (action.unit(), action.destination().filter(|_| action.path().len() != 1)?);
        let parts = [
            self.token(unit, to).fill(ink).opacity(0.35),
            self.token(unit, to).stroke(ink).dashed(true),
            Shape::label(center(to), self.initials(unit)),
        ];
        Some(parts.map(|part| part.mode(GHOSTS)))
    }

    fn describe(&self, action: &Action) -> String {
        let unit = self.unit_name(action.unit());
        let to = action.destination().map_or(String::new(), |to| to.to_string());
        match action.order() {
            Some(Order::Move { .. }) => format!("{unit} to {to}"),
            Some(Order::Attack { target, .. }) => {
                format!("{unit} attacks {} from {to}", self.unit_name(*target))
            }
            Some(Order::Recruit { .. }) => format!("recruit {unit} on {to}"),
            Some(Order::Recall { .. }) => format!("recall {unit} to {to}"),
            None => format!("suppose {unit} dead"),
        }
    }

    fn describe_status(&self, status: Status<HexRules>) -> String {
        match status {
            Status::Unjudged => "not judged yet".to_owned(),
            Status::Valid { ends, .. } => format!("done in turn {ends}"),
            Status::Contingent { on: Doubt::Falls(unit), .. } => {
                format!("if {} falls", self.unit_name(unit))
            }
            Status::Contingent { on: Doubt::Survives(unit), .. } => {
                format!("if {} survives", self.unit_name(unit))
            }
            Status::Invalid(flaw) => format!("invalid: {flaw}"),
        }
    }

    fn draw_forecasts(&self, shapes: &mut Vec<Shape>) {
        let plans = self.queues().flat_map(|(_, queue)| queue.iter().take(MAX_DRAWN));
        let mut targets: Vec<UnitId> = plans.filter_map(|plan| plan.action.target()).collect();
        targets.sort_unstable();
        targets.dedup();
        shapes.extend(targets.into_iter().filter_map(|target| self.forecast(target)));
    }

    fn forecast(&self, target: UnitId) -> Option<Shape> {
        let queues = self.queues().map(|(_, queue)| queue);
        let combined = CombinedAttack::on(self.world(self.side?), target, queues)?;
        let attacks = combined.attacks.iter().map(|attack| {
            format!(
                "{}: {} to kill alone, {} to die",
                self.unit_name(attack.unit),
                percent(attack.forecast.defender.death()),
                percent(attack.forecast.attacker.death())
            )
        });
        let left = format!("{:.1} hp left on average", combined.target.mean_hp());
        let hint = attacks.chain([left]).collect::<Vec<_>>().join("\n");
        let (from, at) = (combined.attacks.first()?.attacker.at, self.unit(target).at()?);
        let at = beside(at, (if from.x > at.x { -1.0 } else { 1.0 }, 1.05));
        let badge = Shape::badge(at, format!("{} kill", percent(combined.target.death())));
        Some(badge.stroke(Ink::Bad).hint(hint).layer("Forecasts"))
    }

    fn draw_suggestions(&self, side: SideId, shapes: &mut Vec<Shape>) {
        for suggestion in self.suggestions(side) {
            let (ink, from) = (Ink::from(suggestion.from), suggestion.from);
            let name = self.setup.lobby.roster.name(from);
            let owner = self.setup.turns.side_of(&self.state.turns, from);
            let owner = owner.map_or(&**name, |side| self.side_name(side));
            for action in &suggestion.actions {
                let text = format!("{name} suggests: {}", self.describe(action));
                let badge = action.destination().map(|to| {
                    Shape::badge(beside(to, (0.0, -0.8)), format!("{name}?"))
                        .stroke(ink)
                        .hint(&text)
                });
                let ghost = self.ghost(action, ink).into_iter().flatten();
                let parts = self.action(action, ink, true).into_iter().chain(ghost).chain(badge);
                let parts = parts.chain([Shape::note(text).stroke(ink)]);
                shapes.extend(parts.map(|shape| shape.layer("Suggestions").owner(owner)));
            }
        }
    }
}

fn percent(chance: f64) -> String {
    format!("{:.0}%", chance * 100.0)
}
