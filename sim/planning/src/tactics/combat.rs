//! The rules of a fight, strike by strike. Rolled fights and forecasts both follow them.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Stream;

/// The most times that a berserk exchange is repeated.
const BERSERK_ROUNDS: u32 = 30;

/// What a weapon does besides damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Special {
    /// The exchange is repeated until somebody dies, up to 30 times.
    Berserk,
    /// The striker gains half of the hit points that it removes.
    Drain,
    /// A defender strikes first, unless the attacker has this too.
    FirstStrike,
    /// A hit poisons.
    Poison,
    /// A hit halves the victim's damage, from then on.
    Slow,
    /// Strikes fall in proportion to lost hit points.
    Swarm,
}

/// A set of [`Special`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Specials(u8);

impl Specials {
    /// Whether `special` is in the set.
    #[inline]
    pub fn has(self, special: Special) -> bool {
        self.0 >> special as u8 & 1 == 1
    }
}

impl FromIterator<Special> for Specials {
    fn from_iter<I: IntoIterator<Item = Special>>(specials: I) -> Specials {
        Specials(specials.into_iter().fold(0, |bits, special| bits | 1 << special as u8))
    }
}

/// What a fight can change about a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Health {
    /// Hit points. A unit with none is dead.
    pub hp: u16,
    /// Whether it deals half damage and pays double to move.
    pub slowed: bool,
    /// Whether it loses hit points each turn.
    pub poisoned: bool,
}

impl Health {
    /// That many hit points, and no ailment.
    pub const fn of(hp: u16) -> Health {
        Health { hp, slowed: false, poisoned: false }
    }

    /// As one number, which sorts as this does.
    #[inline]
    pub(super) fn encode(self) -> u32 {
        u32::from(self.hp) << 2 | u32::from(self.slowed) << 1 | u32::from(self.poisoned)
    }

    #[inline]
    pub(super) fn decode(code: u32) -> Health {
        Health { hp: (code >> 2) as u16, slowed: code & 2 != 0, poisoned: code & 1 != 0 }
    }
}

/// One side of a fight, with every modifier applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fighter {
    /// How it stands before the fight.
    pub health: Health,
    /// The most hit points that it can have.
    pub max_hp: u16,
    /// What a hit removes. Slowed, it is half of this, rounded up.
    pub damage: u16,
    /// Strikes in an exchange, before swarm. A defender with no weapon has none.
    pub strikes: u8,
    /// The chance that its strike hits, in percent.
    pub chance: u8,
    /// The specials of its weapon.
    pub specials: Specials,
}

impl Fighter {
    /// Strikes in an exchange, after swarm.
    pub fn strikes_now(&self) -> u8 {
        if !self.specials.has(Special::Swarm) || self.health.hp >= self.max_hp {
            return self.strikes;
        }
        (u32::from(self.strikes) * u32::from(self.health.hp) / u32::from(self.max_hp)) as u8
    }

    /// How this fighter and its victim stand after it lands a hit.
    #[inline]
    pub(super) fn hit(&self, mut own: Health, mut victim: Health) -> (Health, Health) {
        let damage = if own.slowed { self.damage.div_ceil(2) } else { self.damage };
        let removed = damage.min(victim.hp);
        victim.hp -= removed;
        victim.slowed |= self.specials.has(Special::Slow);
        victim.poisoned |= self.specials.has(Special::Poison);
        if self.specials.has(Special::Drain) {
            own.hp = own.hp.saturating_add(removed / 2).min(self.max_hp);
        }
        (own, victim)
    }
}

/// Who makes each strike of one exchange: 0 for the attacker, 1 for the defender.
pub(super) fn exchange(fighters: [&Fighter; 2]) -> impl Iterator<Item = usize> + Clone + use<> {
    let strikes = fighters.map(Fighter::strikes_now);
    let [attacker_first, defender_first] = fighters.map(|f| f.specials.has(Special::FirstStrike));
    let first = usize::from(defender_first && !attacker_first);
    (0..2 * usize::from(strikes[0].max(strikes[1])))
        .filter(move |slot| slot / 2 < usize::from(strikes[(slot % 2) ^ first]))
        .map(move |slot| (slot % 2) ^ first)
}

/// The most exchanges in the fight.
pub(super) fn rounds(fighters: [&Fighter; 2]) -> u32 {
    if fighters.iter().any(|f| f.specials.has(Special::Berserk)) { BERSERK_ROUNDS } else { 1 }
}

/// Rolls a fight, and returns how the attacker and the defender come out of it.
pub fn fight(attacker: &Fighter, defender: &Fighter, dice: &mut Stream) -> [Health; 2] {
    let fighters = [attacker, defender];
    let mut health = [attacker.health, defender.health];
    for striker in (0..rounds(fighters)).flat_map(|_| exchange(fighters)) {
        if health.iter().any(|health| health.hp == 0) {
            break;
        }
        if dice.below(100) < fighters[striker].chance.into() {
            (health[striker], health[1 - striker]) =
                fighters[striker].hit(health[striker], health[1 - striker]);
        }
    }
    health
}
