//! From settings to a battlefield and its first board, with every name and number checked.

use std::collections::BTreeMap;

use waylay_core::kernel::{PeerId, PeerSet};
use waylay_core::value::{Names, Problem, Spanned};

use super::board::Ledger;
use super::settings::{SideSettings, Stats, TriggerSettings, UnitSettings};
use super::stats::within_or;
use super::{
    Battlefield, Board, BoardSettings, Health, Hex, Kind, KindId, Map, Place, Property, Side,
    TeamId, Trigger, Unit, UnitId,
};
use crate::moves::{MoveDraft, PlayerNames, SideId};

/// The most sides in a battle.
const MAX_SIDES: usize = 128;

/// The most units in a battle, the recruits to come included.
const MAX_UNITS: usize = 200_000;

const MAX_CHOICES: usize = 100;

impl BoardSettings {
    /// The battlefield and the board at the start, for these `peers`, of whom `players` may play.
    pub fn load(&self, peers: &Names, players: PeerSet) -> Result<(Battlefield, Board), Problem> {
        let field = Battlefield {
            map: Map::parse(&self.map)?,
            fog: self.fog,
            sides: Vec::new(),
            kinds: (self.kinds.iter().map(|(_, stats)| stats.over(&Kind::default())))
                .collect::<Result<_, _>>()?,
            triggers: Vec::new(),
            village_gold: within_or("a village's gold", &self.village_gold, 0..=60_000, 2)?,
            recall_cost: within_or("the cost of a recall", &self.recall_cost, 0..=60_000, 20)?,
            side_names: Names::new("side"),
            team_names: Names::new("team"),
            unit_names: Names::new("unit"),
            kind_names: Names::of("kind", self.kinds.iter().map(|(id, _)| id))?,
            allegiance: Vec::new(),
        };
        let mut builder = Builder {
            peers,
            players,
            gold: Vec::new(),
            owners: vec![None; field.map.villages().len()],
            units: Vec::new(),
            taken: BTreeMap::new(),
            field,
        };
        builder.add_sides(self)?;
        self.units.iter().try_for_each(|(unit, stats)| builder.add_unit(unit, stats))?;
        let limit = within_or("the recruit limit", &self.recruit_limit, 0..=10_000, 50)?;
        builder.add_recruits(&self.sides, limit)?;
        builder.add_triggers(&self.triggers)?;
        Ok(builder.finish())
    }
}

/// A battle being put together.
struct Builder<'a> {
    peers: &'a Names,
    players: PeerSet,
    field: Battlefield,
    gold: Vec<i64>,
    owners: Vec<Option<SideId>>,
    units: Vec<Unit>,
    taken: BTreeMap<Hex, UnitId>,
}

impl Builder<'_> {
    /// The listed sides; one for each other player; and, if none is listed, those that units name.
    fn add_sides(&mut self, board: &BoardSettings) -> Result<(), Problem> {
        board.sides.iter().try_for_each(|side| self.add_side(side))?;
        for player in self.players {
            let id = Spanned::from(self.peers.name(player.index()).to_string());
            let plays = self.field.sides.iter().any(|side| side.player == Some(player));
            if !plays && self.field.side_names.get(&id).is_none() {
                self.add_side(&SideSettings { id, ..SideSettings::default() })?;
            }
        }
        for id in board.units.iter().map(|(unit, _)| &unit.side).filter(|_| board.sides.is_empty())
        {
            if self.field.side_names.get(id).is_none() {
                self.refuse_near_miss(id)?;
                self.add_side(&SideSettings { id: id.clone(), ..SideSettings::default() })?;
            }
        }
        Ok(())
    }

    /// A slip in a player's name would otherwise make a hostile side without a word.
    fn refuse_near_miss(&self, id: &Spanned<String>) -> Result<(), Problem> {
        let written = id.to_lowercase();
        let mut players = self.players.into_iter().map(|player| self.peers.name(player.index()));
        let is_near = |name: &str| strsim::damerau_levenshtein(&written, &name.to_lowercase()) <= 1;
        match players.find(|name| name.len() > 2 && id.len() <= name.len() + 4 && is_near(name)) {
            Some(name) => Err(Problem::at(id.span, format!("no side is called {:?}", id.value))
                .hint(format!("did you mean {name:?}? If not, list this side under `sides`"))),
            None => Ok(()),
        }
    }

    fn add_side(&mut self, side: &SideSettings) -> Result<(), Problem> {
        if self.field.sides.len() == MAX_SIDES {
            return Err(Problem::at(
                side.id.span,
                format!("a battle has at most {MAX_SIDES} sides"),
            ));
        }
        let id = SideId(self.field.side_names.add(&side.id)? as u8);
        let namesake = self.peers.get(&side.id).map(|peer| PeerId(peer as u8));
        let namesake = namesake.filter(|&peer| self.players.contains(peer));
        let player_names = PlayerNames { peers: self.peers, players: self.players };
        let player =
            side.player.as_ref().map(|name| player_names.player(name)).transpose()?.or(namesake);
        let by_default = if namesake.is_some() { "players".into() } else { side.id.clone() };
        let (team, teams) = (side.team.as_ref().unwrap_or(&by_default), &mut self.field.team_names);
        let team = TeamId(teams.get(team).map_or_else(|| teams.add(team), Ok)? as u8);
        let recruits = side
            .recruits
            .iter()
            .map(|kind| self.field.kind_called(kind))
            .collect::<Result<_, _>>()?;
        let income = within_or("an income", &side.income, 0..=60_000, 2)?;
        self.gold.push(within_or("gold", &side.gold, 0..=1_000_000_000, 100)?);
        let (units, to_recruit, leaders) = (Vec::new(), UnitId(0)..UnitId(0), Vec::new());
        self.field.sides.push(Side { player, team, income, recruits, units, to_recruit, leaders });

        for hex in &side.villages {
            let problem = |what: &str| Problem::at(hex.span, format!("{hex} {what}"));
            let village = self.field.map.village(self.field.on_map(hex)?);
            let village =
                village.ok_or_else(|| problem("is not a village").hint("a village is `v`"))?;
            if self.owners[village as usize].replace(id).is_some() {
                return Err(problem("has an owner already"));
            }
        }
        Ok(())
    }

    fn add_unit(&mut self, unit: &UnitSettings, stats: &Stats) -> Result<(), Problem> {
        let side = self.field.side_called(&unit.side)?;
        let place = self.place_of(unit)?;
        let kind_id = self.kind_of(unit, stats)?;
        let kind = self.field.kind(kind_id);
        let hp = within_or("hp_left", &unit.hp_left, 1..=kind.hp.into(), kind.hp)?;
        let state = Unit {
            kind: kind_id,
            health: Health { hp, slowed: unit.slowed, poisoned: unit.poisoned },
            moves: within_or("moves_left", &unit.moves_left, 0..=kind.moves.into(), kind.moves)?,
            can_attack: true,
            petrified: unit.petrified,
            ..Unit::blank(place)
        };
        let id = self.register(&unit.id, side, state)?;
        self.taken.extend(place.hex().map(|hex| (hex, id)));
        self.field.sides[side.index()].leaders.extend(unit.leader.then_some(id));
        Ok(())
    }

    fn place_of(&self, unit: &UnitSettings) -> Result<Place, Problem> {
        let at = match (&unit.at, unit.reserve) {
            (Some(at), false) => at,
            (None, true) => return Ok(Place::Reserve),
            _ => {
                return Err(Problem::at(unit.id.span, "a unit is either on a hex or in reserve")
                    .hint("give it one of `at: (x, y)` and `reserve: true`"));
            }
        };
        if let Some(other) = self.taken.get(at) {
            let other = self.field.unit_name(*other);
            return Err(Problem::at(at.span, format!("{other:?} already stands on {at}")));
        }
        self.field.on_map(at).map(Place::At)
    }

    fn kind_of(&mut self, unit: &UnitSettings, stats: &Stats) -> Result<KindId, Problem> {
        let kind = match unit.kind.as_ref().map(|name| self.field.kind_called(name)).transpose()? {
            Some(named) if *stats == Stats::default() => return Ok(named),
            Some(named) => stats.over(self.field.kind(named))?,
            None => stats.over(&Kind::default())?,
        };
        let kinds = &mut self.field.kinds;
        if kinds.len() == self.field.kind_names.len() || kinds.last() != Some(&kind) {
            kinds.push(kind);
        }
        Ok(KindId(kinds.len() as u32 - 1))
    }

    fn register(
        &mut self,
        name: &Spanned<String>,
        side: SideId,
        unit: Unit,
    ) -> Result<UnitId, Problem> {
        if self.units.len() == MAX_UNITS {
            let message = format!("a battle has at most {MAX_UNITS} units, recruits included");
            return Err(Problem::at(name.span, message));
        }
        let id = UnitId(self.field.unit_names.add(name)? as u32);
        self.field.allegiance.push((side, self.field.side(side).team));
        self.field.sides[side.index()].units.push(id);
        self.units.push(unit);
        Ok(id)
    }

    /// Only the listed sides, which come first, can have recruits.
    fn add_recruits(&mut self, listed: &[SideSettings], limit: u32) -> Result<(), Problem> {
        for (side, index) in listed.iter().zip(0..).filter(|(side, _)| !side.recruits.is_empty()) {
            let first = self.units.len() as u32;
            self.field.sides[usize::from(index)].to_recruit = UnitId(first)..UnitId(first + limit);
            for serial in 1..=limit {
                let name = Spanned { value: format!("{}#{serial}", side.id), span: side.id.span };
                self.register(&name, SideId(index), Unit::blank(Place::Unrecruited))?;
            }
        }
        Ok(())
    }

    fn add_triggers(&mut self, triggers: &[TriggerSettings]) -> Result<(), Problem> {
        Names::of("trigger", triggers.iter().map(|trigger| &trigger.id))?;
        let mut by_hex = BTreeMap::new();
        for written in triggers {
            if let Some(choice) = written.choices.get(MAX_CHOICES) {
                let message = format!("a dialogue has at most {MAX_CHOICES} choices");
                return Err(Problem::at(choice.span, message));
            }
            let side = |name| self.field.side_called(name);
            let trigger = Trigger {
                id: written.id.as_str().into(),
                at: self.field.on_map(&written.at)?,
                sides: written.sides.iter().map(side).collect::<Result<_, Problem>>()?,
                once: written.once.unwrap_or(true),
                text: written.text.as_str().into(),
                choices: Names::of("choice", &written.choices)?,
            };
            if let Some(other) = by_hex.insert(trigger.at, trigger) {
                let message = format!("the trigger {:?} is already on {}", other.id, other.at);
                return Err(Problem::at(written.at.span, message));
            }
        }
        self.field.triggers = by_hex.into_values().collect();
        Ok(())
    }

    fn finish(self) -> (Battlefield, Board) {
        let Builder { field, gold, owners, units, .. } = self;
        let grid = field.map.grid();
        let fogged_teams = if field.fog { field.team_names.len() } else { 0 };
        let ledger = Ledger {
            gold,
            owners,
            fired: vec![false; field.triggers.len()],
            dialogues: vec![None; field.sides.len()],
            clear: vec![vec![0; grid.cells() / 64 + 2]; fogged_teams],
        };
        let names = (0..units.len()).map(|unit| field.unit_names.name(unit).clone()).collect();
        let mut board = Board::new(grid, names, units, ledger);
        for team in 0..fogged_teams {
            board.refresh_fog(&field, TeamId(team as u8), &mut MoveDraft::<Property>::default());
        }
        (field, board)
    }
}
