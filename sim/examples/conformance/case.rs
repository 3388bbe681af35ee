//! The inputs of a case, and the scenario that they amount to.

use std::collections::BTreeMap;

use serde::Deserialize;
use waylay::tactics::{Hex, Terrain};

/// A reach case, or a move case if it has a path.
#[derive(Deserialize)]
pub struct OnMap {
    map: Vec<String>,
    costs: BTreeMap<char, u32>,
    mover: Piece,
    pub allies: Vec<Piece>,
    enemies: Vec<Piece>,
    pub path: Option<Vec<Hex>>,
    #[serde(default)]
    village_owners: Vec<(u16, u16, usize)>,
    #[serde(default)]
    fog: bool,
    #[serde(default)]
    skip_sighted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Piece {
    x: u16,
    y: u16,
    side: Option<usize>,
    moves: Option<u32>,
    max_moves: Option<u32>,
    level: Option<u32>,
    skirmisher: bool,
    petrified: bool,
    hides: bool,
}

impl OnMap {
    /// The units are the mover, the allies and the enemies, in that order.
    pub fn scenario(&self) -> Result<String, String> {
        let cost = |(&symbol, &cost): (&char, &u32)| match Terrain::from_symbol(symbol) {
            Some(terrain) => Ok((terrain, cost.min(99))),
            None => Err(format!("{symbol:?} is not a terrain")),
        };
        let costs: BTreeMap<_, _> = self.costs.iter().map(cost).collect::<Result<_, _>>()?;
        let friends = [&self.mover].into_iter().chain(&self.allies).map(|piece| (piece, 1));
        let pieces = friends.chain(self.enemies.iter().map(|piece| (piece, 2)));
        let units: String =
            pieces.enumerate().map(|(id, (piece, side))| piece.unit(id, side, &costs)).collect();

        let (map, fog, skip) = (&self.map, self.fog, self.skip_sighted);
        let board = format!("map: {map:?}, fog: {fog}, units: [{units}]");
        let walk = |path| {
            format!(r#"At("0s", Act("1", Move(unit: "0", path: {path:?}, skip_sighted: {skip})))"#)
        };
        Ok(scenario(
            &board,
            &self.village_owners,
            &self.path.as_ref().map(walk).unwrap_or_default(),
        ))
    }
}

impl Piece {
    fn unit(&self, id: usize, side: usize, costs: &BTreeMap<Terrain, u32>) -> String {
        let Piece { x, y, moves, level, skirmisher, petrified, .. } = self;
        let (side, max_moves) = (self.side.unwrap_or(side), self.max_moves.or(*moves));
        let hides_in = self.hides.then_some(Terrain::ALL);
        format!(
            r#"(id: "{id}", side: "{side}", at: ({x}, {y}), moves: {max_moves:?}, moves_left: {moves:?},
                level: {level:?}, costs: {costs:?}, hides_in: {hides_in:?},
                skirmisher: {skirmisher}, petrified: {petrified}),"#
        )
    }
}

/// A combat case.
#[derive(Deserialize)]
pub struct Duel {
    attacker: Duellist,
    defender: Duellist,
}

#[derive(Deserialize)]
struct Duellist {
    hp: u32,
    max_hp: u32,
    damage: u32,
    slowed_damage: u32,
    strikes: u32,
    cth: u32,
    slowed: bool,
    specials: Vec<String>,
}

impl Duel {
    /// The attacker and the defender face each other on grass.
    pub fn scenario(&self) -> Result<String, String> {
        let (attacker, defender) = (&self.attacker, &self.defender);
        let units = attacker.unit(1, defender)? + &defender.unit(2, attacker)?;
        Ok(scenario(&format!(r#"map: ["gg"], units: [{units}]"#), &[], ""))
    }
}

impl Duellist {
    fn unit(&self, side: usize, foe: &Duellist) -> Result<String, String> {
        let Duellist { hp, max_hp, damage, strikes, slowed, specials, .. } = self;
        if *strikes > 0 && self.slowed_damage != damage.div_ceil(2) {
            return Err("slowed_damage is not half of damage, rounded up".to_owned());
        }
        let defence = 100u32.saturating_sub(foe.cth);
        Ok(format!(
            r#"(id: "{side}", side: "{side}", at: ({side}, 1), hp: {max_hp}, hp_left: {hp},
                slowed: {slowed}, defence: {{Grass: {defence}}},
                weapons: [(id: "it", damage: {damage}, strikes: {strikes}, specials: {specials:?})]),"#
        ))
    }
}

/// The one peer plays side 1, whose ally is side 3.
fn scenario(board: &str, villages: &[(u16, u16, usize)], script: &str) -> String {
    let side = |(side, team)| {
        let owned = villages.iter().filter(|village| village.2 == side);
        let owned: Vec<_> = owned.map(|&(x, y, _)| (x, y)).collect();
        format!(r#"(id: "{side}", team: "{team}", villages: {owned:?}),"#)
    };
    let sides = [(1, "us"), (2, "them"), (3, "us")].map(side).concat();
    format!(
        r#"Scenario(name: "case", duration: "200ms", peers: ["1"], script: [{script}],
            game: (board: (sides: [{sides}], {board})))"#
    )
}
