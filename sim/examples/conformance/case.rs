//! The inputs of a case, and the board settings that they amount to.

use std::collections::BTreeMap;

use serde::Deserialize;
use waylay::tactics::{
    BoardSettings, Figures, Hex, SideSettings, Special, Terrain, UnitSettings, WeaponSettings, hex,
};

/// The side of the mover, that of the enemies, and the mover's ally.
pub const SIDES: [&str; 3] = ["one", "two", "three"];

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
    pub skip_sighted: bool,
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
    pub fn settings(&self) -> Result<BoardSettings, String> {
        let cost = |(&symbol, &cost): (&char, &u32)| match Terrain::from_symbol(symbol) {
            Some(terrain) => Ok((terrain, cost.min(99).into())),
            None => Err(format!("{symbol:?} is not a terrain")),
        };
        let costs: BTreeMap<_, _> = self.costs.iter().map(cost).collect::<Result<_, _>>()?;

        let friends = [&self.mover].into_iter().chain(&self.allies).map(|piece| (piece, 1));
        let pieces = friends.chain(self.enemies.iter().map(|piece| (piece, 2)));
        let mut board = board(&self.map);
        board.fog = self.fog;
        for (piece, side) in pieces {
            let side = side_index(piece.side.unwrap_or(side))?;
            let unit = UnitSettings {
                moves_left: piece.moves.map(Into::into),
                petrified: piece.petrified,
                ..unit(board.units.len(), side, hex(piece.x, piece.y))
            };
            let figures = Figures {
                moves: piece.max_moves.or(piece.moves).map(Into::into),
                level: piece.level.map(Into::into),
                costs: costs.clone(),
                hides_in: piece.hides.then(|| Terrain::ALL.to_vec()),
                skirmisher: Some(piece.skirmisher),
                ..Figures::default()
            };
            board.units.push((unit, figures));
        }
        for &(x, y, side) in &self.village_owners {
            board.sides[side_index(side)?].villages.push(hex(x, y).into());
        }
        Ok(board)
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
    pub fn settings(&self) -> Result<BoardSettings, String> {
        let mut board = board(&["gg".to_owned()]);
        let pairs = [(&self.attacker, &self.defender), (&self.defender, &self.attacker)];
        for (index, (own, foe)) in pairs.into_iter().enumerate() {
            if own.strikes > 0 && own.slowed_damage != own.damage.div_ceil(2) {
                return Err("slowed_damage is not half of damage, rounded up".to_owned());
            }
            let weapon = WeaponSettings {
                id: "weapon".into(),
                damage: own.damage.into(),
                strikes: own.strikes.into(),
                ranged: false,
                specials: own
                    .specials
                    .iter()
                    .map(|name| special(name))
                    .collect::<Result<_, _>>()?,
            };
            let unit = UnitSettings {
                hp_left: Some(own.hp.into()),
                slowed: own.slowed,
                ..unit(index, index, hex(index as u16 + 1, 1))
            };
            let figures = Figures {
                hp: Some(own.max_hp.into()),
                defence: [(Terrain::Grass, 100u32.saturating_sub(foe.cth).into())].into(),
                weapons: Some(vec![weapon].into()),
                ..Figures::default()
            };
            board.units.push((unit, figures));
        }
        Ok(board)
    }
}

fn special(name: &str) -> Result<Special, String> {
    Ok(match name {
        "berserk" => Special::Berserk,
        "drain" => Special::Drain,
        "firststrike" => Special::FirstStrike,
        "poison" => Special::Poison,
        "slow" => Special::Slow,
        "swarm" => Special::Swarm,
        _ => return Err(format!("{name:?} is not a special")),
    })
}

fn side_index(number: usize) -> Result<usize, String> {
    (1..=SIDES.len()).position(|side| side == number).ok_or(format!("there is no side {number}"))
}

fn board(rows: &[String]) -> BoardSettings {
    let side = |(id, team): (&str, &str)| SideSettings {
        id: id.into(),
        team: Some(team.into()),
        ..SideSettings::default()
    };
    BoardSettings {
        map: rows.iter().map(|row| row.as_str().into()).collect::<Vec<_>>().into(),
        sides: SIDES.into_iter().zip(["us", "them", "us"]).map(side).collect(),
        ..BoardSettings::default()
    }
}

fn unit(index: usize, side: usize, at: Hex) -> UnitSettings {
    let (id, side) = (index.to_string().into(), SIDES[side].into());
    UnitSettings { id, side, at: Some(at.into()), ..UnitSettings::default() }
}
