//! A small real-time strategy game, as a team might already have it: thousands of units whose
//! state is floats. Nothing in it but the `impl Game` knows of Waylay.

use serde::{Deserialize, Serialize};
use waylay::checks::Vocabulary;
use waylay::kernel::{Lobby, Stream};
use waylay::lockstep::{Game, Step};
use waylay::value::{Loader, Problem, Value};

/// The field is a square of this many cells, each as wide as a weapon's range.
const CELLS: usize = 64;
const RANGE: f32 = 4.0;
const SIZE: f32 = CELLS as f32 * RANGE;

#[derive(Deserialize)]
pub struct Setup {
    units: u16,
    /// Metres a second.
    speed: f32,
    /// Health a second, on average.
    damage: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Command {
    /// Sends the whole army towards a point.
    March { to: (f32, f32) },
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Marching { army: String, units: u32 },
    FirstBlood { at: (f32, f32) },
    Defeated { army: String },
}

#[derive(Serialize, Deserialize)]
struct Unit {
    army: u8,
    at: (f32, f32),
    goal: (f32, f32),
    health: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Battle {
    units: Vec<Unit>,
    fallen: u32,
}

impl Unit {
    fn cell(&self) -> usize {
        let [column, row] =
            [self.at.0, self.at.1].map(|metres| ((metres / RANGE) as usize).min(CELLS - 1));
        row * CELLS + column
    }

    /// Only `+ - * /` and `sqrt`, which every processor rounds alike.
    fn walk(&mut self, stride: f32) {
        let (dx, dy) = (self.goal.0 - self.at.0, self.goal.1 - self.at.1);
        let share = (stride / (dx * dx + dy * dy).sqrt()).min(1.0);
        self.at = (self.at.0 + dx * share, self.at.1 + dy * share);
    }
}

impl Battle {
    /// Units that share a cell with an enemy stand and are hurt. The rest walk on.
    fn fight_and_walk(&mut self, stride: f32, damage: f32, luck: &mut Stream) {
        let mut armies_in = vec![0u64; CELLS * CELLS];
        self.units.iter().for_each(|unit| armies_in[unit.cell()] |= 1 << unit.army);
        for unit in &mut self.units {
            if armies_in[unit.cell()] == 1 << unit.army {
                unit.walk(stride);
            } else {
                unit.health -= damage * luck.between(0.0, 2.0) as f32;
            }
        }
    }

    fn strength(&self, army: u8) -> u32 {
        self.units.iter().filter(|unit| unit.army == army).count() as u32
    }
}

impl Game for Battle {
    const NAME: &'static str = "rts";

    /// Hashing 5,000 units costs more than moving them.
    const HASH_EVERY: u32 = 10;

    type Setup = Setup;
    type Command = Command;
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        section.read()
    }

    fn declare(_: &Setup, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.counter("rts.fallen");
        vocabulary.headlines(&["rts.fallen"]);
    }

    /// Each player's army stands in its own strip of the field.
    fn new(setup: &Setup, lobby: &Lobby, seed: u64) -> Battle {
        let mut luck = Stream::new(seed, "deployment");
        let armies: Vec<u8> = lobby.players.into_iter().map(|player| player.0).collect();
        let deploy = |number| {
            let strip = usize::from(number) % armies.len();
            let x = (strip as f32 + luck.between(0.2, 0.8) as f32) / armies.len() as f32 * SIZE;
            let at = (x, luck.unit() as f32 * SIZE);
            Unit { army: armies[strip], at, goal: at, health: 100.0 }
        };
        Battle { units: (0..setup.units).map(deploy).collect(), fallen: 0 }
    }

    fn step(&mut self, step: &mut Step<'_, Battle>) {
        let name = |player| step.lobby.roster.name(player).to_string();
        for &(player, Command::March { to }) in step.commands {
            self.units
                .iter_mut()
                .filter(|unit| unit.army == player.0)
                .for_each(|unit| unit.goal = to);
            step.emit(Event::Marching { army: name(player), units: self.strength(player.0) });
        }
        let seconds = 1.0 / step.lobby.tick_rate as f32;
        self.fight_and_walk(step.setup.speed * seconds, step.setup.damage * seconds, step.luck());

        let fallen: Vec<Unit> = self.units.extract_if(.., |unit| unit.health <= 0.0).collect();
        let Some(first) = fallen.first() else { return };
        if self.fallen == 0 {
            step.emit(Event::FirstBlood { at: first.at });
        }
        self.fallen += fallen.len() as u32;
        step.count("rts.fallen", fallen.len() as f64);
        for player in step.lobby.players {
            if fallen.iter().any(|unit| unit.army == player.0) && self.strength(player.0) == 0 {
                step.emit(Event::Defeated { army: name(player) });
            }
        }
    }
}
