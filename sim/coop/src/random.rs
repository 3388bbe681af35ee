//! What a player might do at any moment, for `explore`.
//!
//! Nothing here sees the game being played, so places are drawn near where units start. Many of
//! these actions are refused when their time comes, and that is worth exploring too.

use waylay_core::kernel::{PeerId, Stream};
use waylay_core::value::{Kind, Names, Span, Value};
use waylay_planning::moves::{PropertyRules, ValueType};
use waylay_planning::tactics::{Hex, UnitId, hex};

use crate::strict::Setup;

/// How far from a unit's start a place may be drawn, along each axis.
const NEAR: u32 = 4;

/// An action for a part of the game that the scenario uses.
pub(super) fn action(setup: &Setup, player: PeerId, luck: &mut Stream) -> Option<Value> {
    let mut generator = Generator { setup, player, luck };
    let (has_board, has_properties) = (setup.has_board, !setup.properties.names.is_empty());
    let parts: [(bool, Writer); 6] = [
        (true, |generator| generator.on_turns()),
        (has_properties, |generator| generator.on_properties()),
        (has_board, |generator| generator.order()),
        (has_board, |generator| generator.on_plans()),
        (has_board, |generator| generator.on_plans()),
        (!setup.bots.names.is_empty(), |generator| generator.on_bots()),
    ];
    let parts =
        Vec::from_iter(parts.into_iter().filter_map(|(is_used, part)| is_used.then_some(part)));
    let part = generator.luck.pick(&parts)?;
    Value::parse(&part(&mut generator)?, Span::NOWHERE).ok()
}

/// Writes an action as RON.
type Writer = fn(&mut Generator<'_>) -> Option<String>;

struct Generator<'a> {
    setup: &'a Setup,
    player: PeerId,
    luck: &'a mut Stream,
}

fn quoted(name: &str) -> Value {
    Kind::Text(name.to_owned()).into()
}

impl Generator<'_> {
    fn on_turns(&mut self) -> Option<String> {
        let verbs = ["EndTurn", "EndTurn", "TakeTurn", "Unlock", "Pass", "Approve", "Reject"];
        self.luck.pick(&verbs).map(ToString::to_string)
    }

    fn on_properties(&mut self) -> Option<String> {
        if self.luck.chance(0.8) {
            return self.edit();
        }
        Some(format!(
            "Form(moves: [{}, {}], bound: {})",
            self.edit()?,
            self.edit()?,
            self.luck.chance(0.5)
        ))
    }

    fn edit(&mut self) -> Option<String> {
        let rules = &self.setup.properties;
        let index = self.luck.below(rules.names.len() as u32) as usize;
        let (name, PropertyRules { value_type, initial, .. }) =
            (quoted(rules.names.name(index)), &rules.declared[index]);
        let amount = i64::from(self.luck.below(21)) - 10;
        Some(match value_type {
            ValueType::Number if self.luck.chance(0.5) => format!("Add({name}, {amount})"),
            ValueType::Number => format!("Set({name}, {})", initial.saturating_add(amount)),
            ValueType::Flag => format!("Set({name}, {})", amount > 0),
            ValueType::Word(words) => format!("Set({name}, {})", self.name(words)?),
        })
    }

    fn order(&mut self) -> Option<String> {
        let field = &self.setup.field;
        if self.luck.chance(0.1)
            && let Some(trigger) = self.luck.pick(&field.triggers)
        {
            return Some(format!("Choose(choice: {})", self.name(&trigger.choices)?));
        }
        self.order_of(true)
    }

    /// An order for one of the player's own units, or else for one of another's.
    fn order_of(&mut self, is_own: bool) -> Option<String> {
        let field = &self.setup.field;
        let sides = Vec::from_iter(
            field.sides.iter().filter(|side| (side.player == Some(self.player)) == is_own),
        );
        let side = self.luck.pick(&sides)?;
        let unit = *self.luck.pick(&side.units)?;
        let (name, place) = (quoted(field.unit_names.name(unit.index())), self.near(unit, NEAR));
        Some(
            match (
                self.luck.below(8),
                self.luck.pick(&side.leaders),
                self.luck.pick(&side.recruits),
            ) {
                (0, Some(&leader), Some(kind)) => {
                    let kind = quoted(field.kind_names.name(kind.index()));
                    format!("Recruit(kind: {kind}, at: {})", self.near(leader, 1))
                }
                (1, Some(&leader), _) => {
                    format!("Recall(unit: {name}, at: {})", self.near(leader, 1))
                }
                (2..=4, ..) => {
                    format!("Attack(unit: {name}, target: {})", self.name(&field.unit_names)?)
                }
                _ => format!("Move(unit: {name}, to: {place})"),
            },
        )
    }

    fn on_plans(&mut self) -> Option<String> {
        let (plan, other) = (1 + self.luck.below(3), 1 + self.luck.below(3));
        let units = &self.setup.field.unit_names;
        Some(match self.luck.below(24) {
            0..=8 => format!("Plan({})", self.order_of(true)?),
            9..=11 => "CommitAll".to_owned(),
            12 => format!("Commit({plan})"),
            13 => format!("Delete({plan})"),
            14 => format!("Reorder(plan: {plan}, before: {other})"),
            15 => format!("Insert(plan: {}, before: {plan})", self.order_of(true)?),
            16 => format!("Replace(plan: {plan}, with: {})", self.order_of(true)?),
            17 => format!("Reroute({plan})"),
            18 => format!("Plan(SupposeDead(unit: {}))", self.name(units)?),
            19 => format!("Forecast({})", self.name(units)?),
            20 | 21 => format!("Suggest({})", self.order_of(false)?),
            22 => "Accept".to_owned(),
            _ => self.luck.pick(&["Clear", "Dismiss", "Look", "Project", "Clashes"])?.to_string(),
        })
    }

    fn on_bots(&mut self) -> Option<String> {
        let bots = &self.setup.bots;
        let bot = self.name(&bots.names)?;
        Some(match self.luck.below(6) {
            0 | 1 => {
                format!("HandOver(bot: {bot}, to: {})", self.name(self.setup.lobby.roster.names())?)
            }
            2 => format!("Spawn(spawner: {})", self.name(&bots.spawner_names)?),
            3 => format!(
                "Force(bot: {bot}, decision: Target(avatar: {}))",
                self.name(&bots.avatar_names)?
            ),
            _ => format!("Shoot(bot: {bot}, damage: {})", 10 * (1 + self.luck.below(10))),
        })
    }

    fn name(&mut self, names: &Names) -> Option<Value> {
        (!names.is_empty())
            .then(|| quoted(names.name(self.luck.below(names.len() as u32) as usize)))
    }

    /// A place on the map within `reach` of where `unit` starts, or anywhere if it starts off it.
    fn near(&mut self, unit: UnitId, reach: u32) -> String {
        let grid = self.setup.field.map.grid();
        let mut anywhere = |size: u16| self.luck.below(size.into()) as u16;
        let start = self.setup.start().board.unit(unit).at();
        let Hex { x, y } =
            start.unwrap_or_else(|| hex(anywhere(grid.width), anywhere(grid.height)));
        let mut shifted = |from: u16, size: u16| {
            (u32::from(from) + self.luck.below(2 * reach + 1))
                .saturating_sub(reach)
                .min(u32::from(size) - 1)
        };
        format!("({}, {})", shifted(x, grid.width), shifted(y, grid.height))
    }
}
