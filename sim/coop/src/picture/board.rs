//! The board as one player knows it: fog, units, dialogues and ambushes.

use waylay_core::kernel::PeerId;
use waylay_core::picture::{Ink, Scene, Shape, Viewpoint};
use waylay_core::value::Value;
use waylay_netcode::lockstep::Game;
use waylay_planning::moves::SideId;
use waylay_planning::tactics::{Battlefield, Hex, TeamId, Unit, UnitId};

use super::hexes::{beside, center, tiles};
use crate::plans::Plans;
use crate::strict::{Setup, State, Strict};

/// One state of the game, as one player sees it.
pub(super) struct BoardView<'a> {
    pub setup: &'a Setup,
    pub field: &'a Battlefield,
    pub state: &'a State,
    pub plans: &'a Plans,
    /// The side whose eyes it looks through. A peer with no side sees everything.
    pub side: Option<SideId>,
    pub checksum: u64,
}

impl<'a> BoardView<'a> {
    pub fn new(
        setup: &'a Setup,
        strict: &'a Strict,
        plans: &'a Plans,
        me: PeerId,
    ) -> BoardView<'a> {
        let state = strict.state();
        let side = setup.turns.side_of(&state.turns, me);
        BoardView { setup, field: &setup.field, state, plans, side, checksum: strict.checksum() }
    }

    pub fn draw_events(&self, viewpoint: Viewpoint<'_>, scene: &mut Scene) {
        for event in viewpoint.seen() {
            match event.what.name() {
                "Ambushed" => self.draw_ambush(&event.what, scene),
                "ChoiceMirrored" => draw_choice(&event.what, scene),
                _ => None,
            };
        }
    }

    fn team(&self) -> Option<TeamId> {
        self.side.map(|side| self.field.side(side).team)
    }

    pub fn side_name(&self, side: SideId) -> &str {
        self.field.side_name(side)
    }

    pub fn unit_name(&self, unit: UnitId) -> &str {
        self.field.unit_name(unit)
    }

    pub fn ink(&self, side: Option<SideId>) -> Ink {
        side.and_then(|side| self.field.side(side).player).map_or(Ink::Text, Ink::from)
    }

    /// What the player knows of `unit`.
    pub fn unit(&self, unit: UnitId) -> Unit {
        let board = &self.state.board;
        self.team().map_or(*board.unit(unit), |team| board.view(self.field, team).unit(unit))
    }

    fn is_fogged(&self, hex: Hex) -> bool {
        self.team().is_some_and(|team| self.state.board.view(self.field, team).is_fogged(hex))
    }

    pub fn draw_fog(&self, shapes: &mut Vec<Shape>) {
        for (village, &hex) in (0..).zip(self.field.map.villages()) {
            if let Some(owner) = self.state.board.owner(village).filter(|_| !self.is_fogged(hex)) {
                let flag = tiles([hex], 0.82).stroke(self.ink(Some(owner)));
                shapes.push(flag.hint(format!("{}'s village", self.side_name(owner))));
            }
        }
        if self.field.fog {
            let fogged = self.field.map.grid().hexes().filter(|&hex| self.is_fogged(hex));
            let fog = tiles(fogged, 1.0).fill(Ink::Rgb(4, 6, 14)).opacity(0.38);
            shapes.push(fog.layer("Fog").hint("in fog"));
        }
    }

    pub fn draw_units(&self, shapes: &mut Vec<Shape>) {
        for (id, _) in self.state.board.units() {
            let unit = self.unit(id);
            let Some(at) = unit.at() else { continue };
            let (side, most) = (self.field.side_of(id), self.field.kind(unit.kind).hp);
            let hint = format!(
                "{} ({}) on {at}: {} of {most} hp, {} moves left",
                self.unit_name(id),
                side.map_or("no side", |side| self.side_name(side)),
                unit.health.hp,
                unit.moves,
            );
            shapes.push(self.token(id, at).fill(self.ink(side)).stroke(Ink::Paper).hint(hint));
            shapes.push(Shape::label(center(at), self.initials(id)).fill(Ink::Paper));
            if unit.health.hp < most {
                let bar = |share: f64| {
                    Shape::rectangle(beside(at, (-0.5, 0.64)), beside(at, (share - 0.5, 0.8)))
                };
                let left = f64::from(unit.health.hp) / f64::from(most);
                shapes.extend([bar(1.0).fill(Ink::Faint).opacity(0.5), bar(left).fill(Ink::Good)]);
            }
        }
    }

    /// A disc for a friend, and a diamond for a foe.
    pub fn token(&self, unit: UnitId, at: Hex) -> Shape {
        if self.team().is_none_or(|team| team == self.field.team_of(unit)) {
            return Shape::circle(center(at), 0.6);
        }
        let corners = [(0.76, 0.0), (0.0, 0.76), (-0.76, 0.0), (0.0, -0.76)];
        Shape::polygon(corners.map(|corner| beside(at, corner)))
    }

    pub fn initials(&self, unit: UnitId) -> String {
        let mut letters = self.unit_name(unit).chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters.next()).collect()
    }

    pub fn draw_dialogues(&self, shapes: &mut Vec<Shape>) {
        for side in self.team().into_iter().flat_map(|team| self.field.sides_of(team)) {
            let Some(dialogue) = self.state.board.dialogue(side) else { continue };
            let trigger = self.field.trigger(dialogue.trigger);
            let choices = trigger.choices.iter().collect::<Vec<_>>().join(" / ");
            let who = if Some(side) == self.side { "Dialogue" } else { "Mirrored dialogue" };
            let text = format!("{who} of {}: “{}” {choices}", self.side_name(side), trigger.text);
            let ink = self.ink(Some(side));
            shapes.push(Shape::badge(beside(trigger.at, (0.0, -1.0)), "…?").stroke(ink));
            shapes.push(Shape::note(text).stroke(ink));
        }
    }

    fn draw_ambush(&self, event: &Value, scene: &mut Scene) -> Option<()> {
        let at = event.field("at")?.read().ok().filter(|&at| !self.is_fogged(at))?;
        let (unit, by) = (event.field("unit")?.as_str()?, event.field("by")?.as_str()?);
        scene.add(tiles([at], 1.12).stroke(Ink::Bad).width(3.0));
        scene.add(Shape::badge(beside(at, (0.0, -1.35)), "Ambush!").stroke(Ink::Bad));
        scene.add(Shape::note(format!("{unit} is ambushed by {by} on {at}")).stroke(Ink::Bad));
        Some(())
    }
}

fn draw_choice(event: &Value, scene: &mut Scene) -> Option<()> {
    let (side, choice) = (event.field("side")?.as_str()?, event.field("choice")?.as_str()?);
    scene.add(Shape::note(format!("Mirrored dialogue of {side}: chose “{choice}”")));
    Some(())
}
