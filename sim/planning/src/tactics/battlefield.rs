//! What never changes in a battle: the map, the sides, the kinds of unit and the triggers.

use std::ops::Range;
use std::sync::Arc;

use waylay_core::kernel::{PeerId, PeerSet};
use waylay_core::value::Names;

use super::{
    Combatant, Fighter, Hex, KindId, Map, Mover, PerTerrain, Specials, TeamId, TriggerId, Unit,
    UnitId,
};
use crate::moves::SideId;

/// The fixed facts of a battle. A [`Board`](super::Board) holds the rest.
#[derive(Clone, Debug)]
pub struct Battlefield {
    /// The terrain.
    pub map: Map,
    /// Whether a team sees only what its units have cleared.
    pub fog: bool,
    /// The sides, in the order of play.
    pub sides: Vec<Side>,
    /// The kinds of unit: the named ones, and then those of units with stats of their own.
    pub kinds: Vec<Kind>,
    /// The triggers, sorted by hex.
    pub triggers: Vec<Trigger>,
    /// What a village pays each turn.
    pub village_gold: u16,
    /// What a recall costs.
    pub recall_cost: u16,
    /// The names of the sides.
    pub side_names: Names,
    /// The names of the teams.
    pub team_names: Names,
    /// The names of the units. A side's recruits are `side#1`, `side#2` and so on.
    pub unit_names: Names,
    /// The names of the kinds that have one.
    pub kind_names: Names,
    /// The side and the team of each unit.
    pub(super) allegiance: Vec<(SideId, TeamId)>,
}

/// A side.
#[derive(Clone, Debug)]
pub struct Side {
    /// Who plays it.
    pub player: Option<PeerId>,
    /// Its alliance.
    pub team: TeamId,
    /// The gold that it gets each turn, besides that of its villages.
    pub income: u16,
    /// The kinds that it can recruit.
    pub recruits: Vec<KindId>,
    /// Its units, the recruits to come included.
    pub units: Vec<UnitId>,
    /// Those of its units that start unrecruited.
    pub to_recruit: Range<UnitId>,
    /// Those of its units that can recruit.
    pub leaders: Vec<UnitId>,
}

/// The stats of a kind of unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    /// The most hit points.
    pub hp: u16,
    /// The moves in a turn.
    pub moves: u8,
    /// From level 1 up, a unit has a zone of control.
    pub level: u8,
    /// The gold that a recruit costs.
    pub cost: u16,
    /// What it pays to enter each terrain.
    pub costs: PerTerrain,
    /// The chance, in percent, that a strike misses it on each terrain.
    pub defence: PerTerrain,
    /// 1 for each terrain in which it hides.
    pub hides_in: PerTerrain,
    /// Whether it ignores zones of control.
    pub skirmisher: bool,
    /// Its weapons.
    pub weapons: Vec<Weapon>,
}

/// A weapon.
#[derive(Clone, Debug, PartialEq)]
pub struct Weapon {
    /// Its name.
    pub id: Arc<str>,
    /// What a hit removes.
    pub damage: u16,
    /// Strikes in an exchange.
    pub strikes: u8,
    /// Whether it is ranged. A defender answers only with a weapon of the same range.
    pub ranged: bool,
    /// What else it does.
    pub specials: Specials,
}

/// A scripted event on a hex, which fires when a walking unit sets foot there.
#[derive(Clone, Debug)]
pub struct Trigger {
    /// Its name.
    pub id: Arc<str>,
    /// Its hex.
    pub at: Hex,
    /// The sides whose units fire it, or none for all.
    pub sides: Vec<SideId>,
    /// Whether it fires only once.
    pub once: bool,
    /// What it says or asks.
    pub text: Arc<str>,
    /// The answers of its dialogue. If there are any, the side must choose before it goes on.
    pub choices: Names,
}

impl Battlefield {
    /// How many units there are, the recruits to come included.
    #[inline]
    pub fn unit_count(&self) -> usize {
        self.allegiance.len()
    }

    /// The side of `unit`, or `None` if there is no such unit.
    #[inline]
    pub fn side_of(&self, unit: UnitId) -> Option<SideId> {
        self.allegiance.get(unit.index()).map(|&(side, _)| side)
    }

    /// The team of `unit`.
    #[inline]
    pub fn team_of(&self, unit: UnitId) -> TeamId {
        self.allegiance[unit.index()].1
    }

    /// The side with this id.
    #[inline]
    pub fn side(&self, side: SideId) -> &Side {
        &self.sides[side.index()]
    }

    /// The kind with this id.
    #[inline]
    pub fn kind(&self, kind: KindId) -> &Kind {
        &self.kinds[kind.index()]
    }

    /// The trigger with this id.
    pub fn trigger(&self, trigger: TriggerId) -> &Trigger {
        &self.triggers[trigger.index()]
    }

    /// The sides of `team`.
    pub fn sides_of(&self, team: TeamId) -> impl Iterator<Item = SideId> {
        let sides = (0..self.sides.len()).map(|side| SideId(side as u8));
        sides.filter(move |&side| self.side(side).team == team)
    }

    /// The players of the sides of `team`.
    pub fn players_of(&self, team: TeamId) -> PeerSet {
        self.sides_of(team).filter_map(|side| self.side(side).player).collect()
    }

    /// How `unit` walks, if it is on the board.
    #[inline]
    pub fn mover(&self, unit: &Unit) -> Option<Mover> {
        Some(self.kind(unit.kind).mover(unit.at()?, unit.moves, unit.health.slowed))
    }

    /// The two sides of an attack with the attacker's weapon of that number, if it has one.
    ///
    /// The defender answers with its weapon of the same range that can do the most damage.
    pub fn fighters(
        &self,
        attacker: Combatant,
        weapon: u8,
        defender: Combatant,
    ) -> Option<[Fighter; 2]> {
        let weapon = self.kind(attacker.kind).weapons.get(usize::from(weapon))?;
        let answers = self.kind(defender.kind).weapons.iter().rev();
        let answer = answers
            .filter(|answer| answer.ranged == weapon.ranged)
            .max_by_key(|answer| u32::from(answer.damage) * u32::from(answer.strikes));
        Some([
            self.fighter(attacker, Some(weapon), defender),
            self.fighter(defender, answer, attacker),
        ])
    }

    fn fighter(&self, own: Combatant, weapon: Option<&Weapon>, foe: Combatant) -> Fighter {
        let defence = self.map.look_up(&self.kind(foe.kind).defence, self.map.grid().cell(foe.at));
        Fighter {
            health: own.health,
            max_hp: self.kind(own.kind).hp,
            damage: weapon.map_or(0, |weapon| weapon.damage),
            strikes: weapon.map_or(0, |weapon| weapon.strikes),
            chance: 100u8.saturating_sub(defence),
            specials: weapon.map_or(Specials::default(), |weapon| weapon.specials),
        }
    }
}

impl Kind {
    /// How a unit of this kind walks from `at`, with `moves` left.
    #[inline]
    pub fn mover(&self, at: Hex, moves: u8, slowed: bool) -> Mover {
        let costs = if slowed { self.costs.doubled() } else { self.costs };
        Mover { at, moves, max_moves: self.moves, costs, slowed, skirmisher: self.skirmisher }
    }

    /// The number of its weapon of this name.
    pub fn weapon(&self, name: &str) -> Option<u8> {
        self.weapons.iter().position(|weapon| *weapon.id == *name).map(|number| number as u8)
    }

    /// Whether a unit of this kind has a zone of control.
    #[inline]
    pub(super) fn has_zone(&self, petrified: bool) -> bool {
        self.level > 0 && !petrified
    }
}
