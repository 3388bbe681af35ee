//! The default stats of a unit, and the limits on written ones.

use std::ops::RangeInclusive;

use waylay_core::value::{Names, Problem, Spanned};

use super::settings::{Stats, WeaponSettings};
use super::{IMPASSABLE, Kind, PerTerrain, Specials, Terrain, Weapon};

/// The written cost of a terrain that cannot be entered. Nobody has that many moves.
const NEVER: u8 = 99;

const MAX_WEAPONS: usize = 100;

/// `number`, if it is within `range`.
pub(super) fn within<N: TryFrom<u32>>(
    what: &str,
    number: &Spanned<u32>,
    range: RangeInclusive<u32>,
) -> Result<N, Problem> {
    let fitting = N::try_from(number.value).ok().filter(|_| range.contains(number));
    fitting.ok_or_else(|| {
        Problem::at(number.span, format!("{what} cannot be {number}")).hint(format!(
            "write a number from {} to {}",
            range.start(),
            range.end()
        ))
    })
}

/// Like [`within`], with a `default` for a number that is left out.
pub(super) fn within_or<N: TryFrom<u32>>(
    what: &str,
    number: &Option<Spanned<u32>>,
    range: RangeInclusive<u32>,
    default: N,
) -> Result<N, Problem> {
    number.as_ref().map_or(Ok(default), |number| within(what, number, range))
}

impl Default for Kind {
    /// A plain foot soldier.
    fn default() -> Kind {
        let specials = Specials::default();
        Kind {
            hp: 30,
            moves: 5,
            level: 1,
            cost: 15,
            costs: PerTerrain::new([1, 2, 2, 3, 3, 3, IMPASSABLE, IMPASSABLE, 1, 1, 1]),
            defence: PerTerrain::new([40, 50, 50, 60, 20, 20, 20, 20, 60, 60, 60]),
            hides_in: PerTerrain::new([0; 11]),
            skirmisher: false,
            weapons: vec![Weapon {
                id: "sword".into(),
                damage: 6,
                strikes: 3,
                ranged: false,
                specials,
            }],
        }
    }
}

impl Stats {
    /// `base`, with these stats in place of its own.
    pub(super) fn over(&self, base: &Kind) -> Result<Kind, Problem> {
        let mut kind = Kind {
            hp: within_or("hit points", &self.hp, 1..=999, base.hp)?,
            moves: within_or("moves", &self.moves, 0..=u32::from(NEVER) - 1, base.moves)?,
            level: within_or("a level", &self.level, 0..=99, base.level)?,
            cost: within_or("a cost", &self.cost, 0..=60_000, base.cost)?,
            skirmisher: self.skirmisher.unwrap_or(base.skirmisher),
            ..base.clone()
        };
        for (&terrain, cost) in &self.costs {
            let cost = within("the cost of a terrain", cost, 1..=NEVER.into())?;
            kind.costs[terrain] = if cost == NEVER { IMPASSABLE } else { cost };
        }
        for (&terrain, defence) in &self.defence {
            kind.defence[terrain] = within("a defence, in percent,", defence, 0..=100)?;
        }
        if let Some(terrains) = &self.hides_in {
            kind.hides_in = PerTerrain::new(Terrain::ALL.map(|t| terrains.contains(&t).into()));
        }
        if let Some(weapons) = &self.weapons {
            if weapons.len() > MAX_WEAPONS {
                let message = format!("a unit has at most {MAX_WEAPONS} weapons");
                return Err(Problem::at(weapons.span, message));
            }
            Names::of("weapon", weapons.iter().map(|weapon| &weapon.id))?;
            kind.weapons = weapons.iter().map(WeaponSettings::load).collect::<Result<_, _>>()?;
        }
        Ok(kind)
    }
}

impl WeaponSettings {
    fn load(&self) -> Result<Weapon, Problem> {
        Ok(Weapon {
            id: self.id.as_str().into(),
            damage: within("damage", &self.damage, 0..=999)?,
            strikes: within("strikes", &self.strikes, 0..=50)?,
            ranged: self.ranged,
            specials: self.specials.iter().copied().collect(),
        })
    }
}
