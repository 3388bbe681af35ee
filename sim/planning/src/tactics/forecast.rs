//! The exact odds of a fight.

use super::combat::{exchange, rounds};
use super::{Fighter, Health};

/// Beyond this many states, a round begins by dropping those that are less likely than this. All
/// that a fight can lose in that way is below the rounding of its sums.
const MANY_STATES: usize = 1024;
const NEGLIGIBLE: f64 = 1e-22;

/// The probability of each [`Health`] that a unit may have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Odds(Vec<(u32, f64)>);

impl Odds {
    /// Each possible state and its probability, by rising hit points.
    pub fn states(&self) -> impl Iterator<Item = (Health, f64)> {
        self.0.iter().map(|&(code, probability)| (Health::decode(code), probability))
    }

    /// Each possible number of hit points and its probability, rising.
    pub fn hp(&self) -> impl Iterator<Item = (u16, f64)> {
        let hp = |state: &(u32, f64)| Health::decode(state.0).hp;
        (self.0.chunk_by(move |a, b| hp(a) == hp(b)))
            .map(move |same| (hp(&same[0]), same.iter().map(|state| state.1).sum()))
    }

    /// The probability of being dead.
    pub fn death(&self) -> f64 {
        self.mean(|health| f64::from(health.hp == 0))
    }

    /// The probability of being slowed, dead or alive.
    pub fn slowed(&self) -> f64 {
        self.mean(|health| f64::from(health.slowed))
    }

    /// The probability of being poisoned, dead or alive.
    pub fn poisoned(&self) -> f64 {
        self.mean(|health| f64::from(health.poisoned))
    }

    /// The hit points to expect.
    pub fn mean_hp(&self) -> f64 {
        self.mean(|health| f64::from(health.hp))
    }

    fn mean(&self, of: impl Fn(Health) -> f64) -> f64 {
        self.states().fold(0.0, |sum, (health, probability)| sum + of(health) * probability)
    }

    #[inline]
    fn add(&mut self, code: u32, probability: f64) {
        match self.0.binary_search_by_key(&code, |state| state.0) {
            Ok(found) => self.0[found].1 += probability,
            Err(place) => self.0.insert(place, (code, probability)),
        }
    }
}

/// Adds up the probabilities of equal states, and leaves out those that have none.
impl FromIterator<(Health, f64)> for Odds {
    fn from_iter<I: IntoIterator<Item = (Health, f64)>>(states: I) -> Odds {
        let mut odds = Odds::default();
        for (health, probability) in states.into_iter().filter(|state| state.1 > 0.0) {
            odds.add(health.encode(), probability);
        }
        odds
    }
}

/// How the two sides of a fight may come out of it.
///
/// ```
/// # mod waylay { pub use waylay_core::*; pub use waylay_planning::*; }
/// use waylay::tactics::{Fighter, Forecast, Health, Specials};
///
/// let (health, specials) = (Health::of(10), Specials::default());
/// let attacker = Fighter { health, max_hp: 10, damage: 5, strikes: 2, chance: 50, specials };
/// let unarmed = Fighter { strikes: 0, ..attacker };
///
/// // Both strikes must hit.
/// assert_eq!(Forecast::of(&attacker, &unarmed, None).defender.death(), 0.25);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    /// The attacker's odds.
    pub attacker: Odds,
    /// The defender's odds.
    pub defender: Odds,
}

impl Forecast {
    /// The odds of a fight.
    ///
    /// With a `cutoff`, a berserk fight is followed only until the round in which the probability
    /// of a death reaches it. Wesnoth's forecast uses 0.99. With `None` the odds are exact.
    pub fn of(attacker: &Fighter, defender: &Fighter, cutoff: Option<f64>) -> Forecast {
        let odds = || Odds(Vec::with_capacity(8));
        let mut forecast = Forecast { attacker: odds(), defender: odds() };
        for (ends, probability) in
            Chain::run([attacker, defender], [(defender.health, 1.0)], cutoff)
        {
            forecast.attacker.add(ends[0], probability);
            forecast.defender.add(ends[1], probability);
        }
        forecast
    }

    /// Each way in which the attacker and the defender may end together, and its exact probability.
    pub fn outcomes(attacker: &Fighter, defender: &Fighter) -> Vec<([Health; 2], f64)> {
        Forecast::outcomes_from(attacker, defender, [(defender.health, 1.0)])
    }

    /// The same, for a defender that has its present strikes but starts in any of these ways.
    pub(super) fn outcomes_from(
        attacker: &Fighter,
        defender: &Fighter,
        starts: impl IntoIterator<Item = (Health, f64)>,
    ) -> Vec<([Health; 2], f64)> {
        let ends = Chain::run([attacker, defender], starts, None);
        ends.map(|(ends, probability)| (ends.map(Health::decode), probability)).collect()
    }
}

/// A fight as a Markov chain: the states that it can reach, and where a hit leads from each.
///
/// Only reachable states are kept. They are few beside all pairs of hit points, and each is looked
/// up at most once for each striker, however many strikes there are.
struct Chain {
    states: Vec<State>,
    /// An open-addressed index into `states`, counted from 1, and at most a quarter full.
    slots: Vec<u32>,
}

struct State {
    health: [u32; 2],
    after_hit: [u32; 2],
    probability: f64,
    /// What the present strike takes out of `probability`.
    moving: f64,
    /// 1 while both live, and 0 after, so that a strike needs no branch.
    fighting: f64,
}

impl Chain {
    /// Plays a fight out from the defender's `starts`, and returns the states in which it may end.
    fn run<S: IntoIterator<Item = (Health, f64)>>(
        fighters: [&Fighter; 2],
        starts: S,
        cutoff: Option<f64>,
    ) -> impl Iterator<Item = ([u32; 2], f64)> + use<S> {
        let mut chain = Chain { states: Vec::with_capacity(24), slots: vec![0; 128] };
        for (health, probability) in starts {
            let start = chain.find([fighters[0].health, health].map(Health::encode));
            chain.states[start].probability += probability;
        }

        let strikes = exchange(fighters).filter(|&striker| fighters[striker].chance > 0);
        let mut linked = [0, 0];
        for round in 0..rounds(fighters) {
            if round > 0 && cutoff.is_some_and(|cutoff| chain.death() >= cutoff) {
                break;
            }
            if round > 0 && chain.states.len() > MANY_STATES {
                chain.prune();
                linked = [0, 0];
            }
            for striker in strikes.clone() {
                let count = chain.states.len();
                (linked[striker]..count)
                    .for_each(|from| chain.link(from, striker, fighters[striker]));
                linked[striker] = count;
                chain.strike(count, striker, f64::from(fighters[striker].chance.min(100)) / 100.0);
            }
        }
        let ends = chain.states.into_iter().map(|state| (state.health, state.probability));
        ends.filter(|&(_, probability)| probability > 0.0)
    }

    #[inline]
    fn link(&mut self, from: usize, striker: usize, fighter: &Fighter) {
        let State { mut health, fighting, .. } = self.states[from];
        if fighting > 0.0 {
            let (own, victim) =
                (Health::decode(health[striker]), Health::decode(health[1 - striker]));
            let (own, victim) = fighter.hit(own, victim);
            (health[striker], health[1 - striker]) = (own.encode(), victim.encode());
            self.states[from].after_hit[striker] = self.find(health) as u32;
        }
    }

    #[inline]
    fn strike(&mut self, count: usize, striker: usize, chance: f64) {
        for state in &mut self.states[..count] {
            state.moving = state.probability * chance * state.fighting;
            state.probability -= state.moving;
        }
        for from in 0..count {
            let State { after_hit, moving, .. } = self.states[from];
            self.states[after_hit[striker] as usize].probability += moving;
        }
    }

    fn death(&self) -> f64 {
        self.states.iter().map(|state| state.probability * (1.0 - state.fighting)).sum()
    }

    /// The index of the state with this `health`, which is added if it is new.
    #[inline]
    fn find(&mut self, health: [u32; 2]) -> usize {
        let slot = self.slot_of(health);
        if let Some(known) = self.slots[slot].checked_sub(1) {
            return known as usize;
        }
        let index = self.states.len();
        self.states.push(State {
            health,
            after_hit: [index as u32; 2],
            probability: 0.0,
            moving: 0.0,
            fighting: f64::from(health.iter().all(|&code| Health::decode(code).hp > 0)),
        });
        self.slots[slot] = index as u32 + 1;
        if self.states.len() * 4 > self.slots.len() {
            self.index(self.slots.len() * 4);
        }
        index
    }

    #[inline]
    fn slot_of(&self, health: [u32; 2]) -> usize {
        let key = u64::from(health[0]) << 20 | u64::from(health[1]);
        let mask = self.slots.len() - 1;
        let mut slot = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 36) as usize & mask;
        while self.slots[slot] != 0 && self.states[self.slots[slot] as usize - 1].health != health {
            slot = (slot + 1) & mask;
        }
        slot
    }

    /// Drops the states that a long fight has left behind or cannot be expected to reach, and
    /// with them every link.
    #[cold]
    fn prune(&mut self) {
        self.states.retain(|state| state.probability > NEGLIGIBLE);
        // Neighbours then lie together in memory.
        self.states.sort_unstable_by_key(|state| state.health);
        self.states.iter_mut().zip(0..).for_each(|(state, index)| state.after_hit = [index; 2]);
        self.index((self.states.len() * 8).next_power_of_two());
    }

    #[cold]
    fn index(&mut self, slots: usize) {
        self.slots = vec![0; slots];
        for index in 0..self.states.len() {
            let slot = self.slot_of(self.states[index].health);
            self.slots[slot] = index as u32 + 1;
        }
    }
}
