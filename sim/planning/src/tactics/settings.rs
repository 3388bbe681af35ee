//! A board as it is written in a scenario.

use std::collections::BTreeMap;

use serde::Deserialize;
use waylay_core::value::{Fields, Problem, Spanned, Value};

use super::{Hex, Special, Terrain};

type Name = Spanned<String>;

/// A number that is checked against its limits when the board is loaded.
type Number = Option<Spanned<u32>>;

/// A board as it is written. Only the map is required. The [module's page](super) has an example.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct BoardSettings {
    /// Rows of one [symbol](Terrain::from_symbol) for each hex.
    #[serde(skip)]
    pub map: Spanned<Vec<Spanned<String>>>,
    /// Whether there is fog. Default: no.
    pub fog: bool,
    /// Sides, in the order of play. Each player who plays none gets one of their own name.
    pub(super) sides: Vec<SideSettings>,
    /// Named kinds of unit.
    #[serde(skip)]
    pub(super) kinds: Vec<(Name, Stats)>,
    /// The units at the start, each with the stats in which it differs from its kind.
    #[serde(skip)]
    pub(super) units: Vec<(UnitSettings, Stats)>,
    /// Scripted triggers.
    pub(super) triggers: Vec<TriggerSettings>,
    /// What a village pays each turn. Default: 2.
    pub village_gold: Number,
    /// What a recall costs. Default: 20.
    pub recall_cost: Number,
    /// The most units that one side can recruit in a battle. Default: 50.
    pub recruit_limit: Number,
}

/// A side.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct SideSettings {
    /// Its name.
    pub id: Name,
    /// The peer who plays it. Default: the peer of the same name, if there is one.
    pub player: Option<Name>,
    /// Its alliance. Default: `"players"` for a side named after a peer, and else its own name.
    pub team: Option<Name>,
    /// Its gold at the start. Default: 100.
    pub gold: Number,
    /// Its gold each turn, besides that of its villages. Default: 2.
    pub income: Number,
    /// The kinds that it can recruit.
    #[serde(default)]
    pub recruits: Vec<Name>,
    /// The villages that it owns at the start.
    #[serde(default)]
    pub villages: Vec<Spanned<Hex>>,
}

/// A unit at the start.
#[derive(Clone, Debug, Default)]
pub(super) struct UnitSettings {
    /// Its name.
    pub id: Name,
    /// Its side.
    pub side: Name,
    /// Its hex, which it must have unless it is in reserve.
    pub at: Option<Spanned<Hex>>,
    /// Its kind. Default: a plain foot soldier.
    pub kind: Option<Name>,
    /// Whether it starts on the recall list.
    pub reserve: bool,
    /// Whether it can recruit and recall.
    pub leader: bool,
    /// Its hit points now. Default: all.
    pub hp_left: Number,
    /// Its moves left in the first turn. Default: all.
    pub moves_left: Number,
    /// Whether it starts slowed.
    pub slowed: bool,
    /// Whether it starts poisoned.
    pub poisoned: bool,
    /// Whether it is stone.
    pub petrified: bool,
}

/// The stats of a kind, or those in which a unit differs from its kind.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Stats {
    /// The most hit points. Default: 30.
    pub hp: Number,
    /// Moves in a turn. Default: 5.
    pub moves: Number,
    /// At level 0 it has no zone of control. Default: 1.
    pub level: Number,
    /// The gold that a recruit costs. Default: 15.
    pub cost: Number,
    /// What it pays to enter a terrain, where that is not the default. 99 is never.
    pub costs: BTreeMap<Terrain, Spanned<u32>>,
    /// The percentage of strikes that miss it on a terrain, where that is not the default.
    pub defence: BTreeMap<Terrain, Spanned<u32>>,
    /// The terrains in which it hides. Default: none.
    pub hides_in: Option<Vec<Terrain>>,
    /// Whether it ignores zones of control. Default: no.
    pub skirmisher: Option<bool>,
    /// Its weapons. Default: a sword of 6 damage and 3 strikes.
    pub weapons: Option<Spanned<Vec<WeaponSettings>>>,
}

/// A weapon.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub(super) struct WeaponSettings {
    /// Its name.
    pub id: Name,
    /// What a hit removes.
    pub damage: Spanned<u32>,
    /// Strikes in an exchange.
    pub strikes: Spanned<u32>,
    /// Whether it is ranged. Default: no.
    #[serde(default)]
    pub ranged: bool,
    /// What else it does.
    #[serde(default)]
    pub specials: Vec<Special>,
}

/// A trigger, which stops a unit that walks onto its hex.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct TriggerSettings {
    /// Its name.
    pub id: Name,
    /// Its hex.
    pub at: Spanned<Hex>,
    /// The sides whose units fire it. Default: all.
    #[serde(default)]
    pub sides: Vec<Name>,
    /// Whether it fires only once. Default: yes.
    pub once: Option<bool>,
    /// What it says or asks.
    #[serde(default)]
    pub text: String,
    /// The answers of its dialogue. Default: it opens none.
    #[serde(default)]
    pub choices: Vec<Name>,
}

impl BoardSettings {
    /// A board of one hex with no units, for a game that needs only its sides.
    pub fn blank() -> BoardSettings {
        BoardSettings { map: vec![".".into()].into(), ..BoardSettings::default() }
    }

    /// Reads the RON text of a board, such as `(map: ["..f."], units: [...])`.
    #[cfg(feature = "parse")]
    pub fn parse(text: &str) -> Result<BoardSettings, Problem> {
        BoardSettings::read(&Value::parse(text, waylay_core::value::Span::NOWHERE)?)
    }

    /// Reads the `board` section of a scenario.
    pub fn read(section: &Value) -> Result<BoardSettings, Problem> {
        let mut fields = Fields::of(section)?;
        let map = fields.required("map")?;
        let kinds = fields.list("kinds")?.iter().map(read_kind).collect::<Result<_, _>>()?;
        let units = fields.list("units")?.iter().map(read_unit).collect::<Result<_, _>>()?;
        Ok(BoardSettings { map, kinds, units, ..fields.rest()? })
    }
}

fn read_kind(kind: &Value) -> Result<(Name, Stats), Problem> {
    let mut fields = Fields::of(kind)?;
    Ok((fields.required("id")?, fields.rest()?))
}

fn read_unit(unit: &Value) -> Result<(UnitSettings, Stats), Problem> {
    let mut fields = Fields::of(unit)?;
    let mut flag = |name| Ok::<_, Problem>(fields.optional(name)?.unwrap_or(false));
    let unit = UnitSettings {
        reserve: flag("reserve")?,
        leader: flag("leader")?,
        slowed: flag("slowed")?,
        poisoned: flag("poisoned")?,
        petrified: flag("petrified")?,
        id: fields.required("id")?,
        side: fields.required("side")?,
        at: fields.optional("at")?,
        kind: fields.optional("kind")?,
        hp_left: fields.optional("hp_left")?,
        moves_left: fields.optional("moves_left")?,
    };
    Ok((unit, fields.rest()?))
}
