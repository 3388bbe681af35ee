//! A small game with a choice of determinism bugs, to show what Waylay makes of each.
//!
//! ```text
//! echo '(peers: ["ana", "ben"], game: (bug: HashOrder))' > flawed.ron
//! cargo run --example flawed -- run flawed.ron
//! cargo run --example flawed -- test flawed.ron --audit
//! ```

#![expect(clippy::disallowed_types, reason = "these are the bugs")]
#![expect(clippy::iter_over_hash_type, reason = "these are the bugs")]

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::process::ExitCode;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use waylay::kernel::{Lobby, Tick};
use waylay::lockstep::{Game, Step};
use waylay::picture::{Ink, Picture, Shape, Viewpoint};
use waylay::run::GameModel;
use waylay::value::{Loader, Problem, Value};

/// Each bug strikes on this tick.
const FATEFUL: Tick = Tick(93);

#[derive(Clone, Copy, Default, Deserialize)]
enum Bug {
    #[default]
    Nothing,
    HashOrder,
    HashSet,
    FineClock,
    CoarseClock,
    Unseeded,
    NotSaved,
    Shared,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Setup {
    bug: Bug,
}

#[derive(Clone, Serialize, Deserialize)]
enum Command {
    Heal { unit: String },
}

#[derive(Serialize, Deserialize)]
struct Unit {
    hp: i64,
}

#[derive(Serialize, Deserialize)]
struct Skirmish {
    /// A hash table is harmless for as long as nothing depends on its order.
    units: HashMap<String, Unit>,
    flags: HashSet<u32>,
    #[serde(skip)]
    rage: i64,
}

static BLOWS: AtomicI64 = AtomicI64::new(0);

impl Skirmish {
    fn damage(&mut self, bug: Bug) -> i64 {
        let clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        match bug {
            Bug::Nothing => 2,
            Bug::HashOrder => {
                let mut damage = 0;
                for unit in self.units.values() {
                    damage = damage * 3 + unit.hp;
                }
                damage
            }
            Bug::HashSet => self.flags.iter().fold(0, |damage, &flag| damage * 3 + i64::from(flag)),
            Bug::FineClock => clock.as_nanos() as i64 % 1_000_000_000_000,
            Bug::CoarseClock => clock.as_secs() as i64 % 1000,
            Bug::Unseeded => (RandomState::new().hash_one(0) % 1_000_000) as i64,
            Bug::NotSaved => self.rage,
            Bug::Shared => 2 * BLOWS.fetch_add(1, Ordering::Relaxed),
        }
    }
}

impl Game for Skirmish {
    const NAME: &'static str = "flawed";

    type Setup = Setup;
    type Command = Command;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        section.read()
    }

    fn new(setup: &Setup, _: &Lobby, _: u64) -> Skirmish {
        let names = ["knight", "archer", "mage", "scout", "healer", "thief", "bard", "monk"];
        let units =
            names.into_iter().zip((22..=30).rev()).map(|(name, hp)| (name.to_owned(), Unit { hp }));
        let flags = if matches!(setup.bug, Bug::Nothing | Bug::HashSet) { 0..12 } else { 0..0 };
        Skirmish { units: units.collect(), flags: flags.collect(), rage: 0 }
    }

    fn step(&mut self, step: &mut Step<'_, Skirmish>) {
        self.rage += 1;
        let heals = step.commands.iter().map(|(_, Command::Heal { unit })| (unit.as_str(), 1));
        let blow = (step.tick == FATEFUL).then(|| ("knight", -self.damage(step.setup.bug)));
        for (name, change) in heals.chain(blow) {
            if let Some(unit) = self.units.get_mut(name) {
                unit.hp += change;
            }
        }
    }

    fn picture(&self, _: &Setup, _: Viewpoint<'_>, picture: &mut Picture) {
        let scene = picture.scene("Hit points");
        let units = std::collections::BTreeMap::from_iter(&self.units);
        for (row, (name, Unit { hp })) in (0..).zip(units) {
            let (y, length) = (f64::from(row) * 3.0, *hp.clamp(&0, &30) as f64);
            scene.add(Shape::rectangle((0.0, y), (length, y + 2.4)).fill(Ink::Good).opacity(0.3));
            scene.add(Shape::label((15.0, y + 1.2), format!("{name}: {hp}")));
        }
    }
}

/// The `waylay` command, for this game.
pub fn main() -> ExitCode {
    waylay_cli::main::<GameModel<Skirmish>>()
}
