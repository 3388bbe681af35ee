//! Kinds of bot: their figures, the built-in ones, and how a scenario writes its own.

use std::sync::Arc;

use waylay_core::kernel::Time;
use waylay_core::value::{Names, Problem, Spanned};

use super::reader::{FAR, MAX_DAMAGE, Reader};

const MAX_KINDS: usize = 1000;

/// The most synced actions of one kind, and the most derived behaviours.
const MAX_EXTRAS: usize = 32;

/// What all bots of one kind have in common. The defaults given are those of `grunt`.
#[derive(Clone, Debug)]
pub struct Kind {
    /// Its name.
    pub name: Arc<str>,
    /// Default 100.
    pub health: u32,
    /// Its speed in units a second. Default 3.
    pub speed: f64,
    /// Its speed in a melee or a dodge. Default 6.
    pub sprint: f64,
    /// In degrees a second. Default 540.
    pub turn_rate: f64,
    /// How near to its middle a shot hits it. Default 0.5.
    pub radius: f64,
    /// How far it notices avatars. At 0, the built-in brain decides nothing. Default 25.
    pub sight: f64,
    /// The longest that the built-in brain keeps a goal while it has a target. Default 2 s.
    pub patience: Time,
    /// How the built-in brain weighs its goals.
    pub habits: Habits,
    /// The blow at the end of a melee. Its `delay` is the wind-up.
    pub melee: Attack,
    /// A shot that arrives at once.
    pub weapon: Attack,
    /// A shot that flies.
    pub projectile: Attack,
    /// Its `delay` is the fuse.
    pub grenade: Attack,
    /// Synced actions of its own, by [`ActionId`](crate::bots::ActionId). Each hurts all within its
    /// `radius`.
    pub actions: Vec<(Arc<str>, Attack)>,
    /// Behaviours that each peer derives for itself, and the speed above which each shows.
    pub derived: Vec<(Arc<str>, f64)>,
    /// How many animations each peer picks from for a goal. Default 3.
    pub animations: u32,
}

/// One way of doing harm. Each uses only some of these figures.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attack {
    /// The damage of a hit.
    pub damage: u32,
    /// How many times a second the built-in brain uses it while its target is in range.
    pub rate: f64,
    /// How far it reaches.
    pub range: f64,
    /// The most degrees by which the built-in brain's aim strays.
    pub spread: f64,
    /// How fast it flies, in units a second.
    pub speed: f64,
    /// How far its blast reaches.
    pub radius: f64,
    /// The time before it takes effect.
    pub delay: Time,
}

/// How likely the built-in brain is to pick each goal, against the others that it could.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "each is the weight of the goal with its name")]
pub struct Habits {
    pub idle: f64,
    pub go_to: f64,
    pub follow_path: f64,
    pub melee: f64,
    pub dodge: f64,
    pub take_cover: f64,
}

fn habits([idle, go_to, follow_path, melee, dodge, take_cover]: [f64; 6]) -> Habits {
    Habits { idle, go_to, follow_path, melee, dodge, take_cover }
}

fn built_in() -> Vec<Kind> {
    let attack = |damage, rate, range| Attack { damage, rate, range, ..Attack::default() };
    let grunt = Kind {
        name: "grunt".into(),
        health: 100,
        speed: 3.0,
        sprint: 6.0,
        turn_rate: 540.0,
        radius: 0.5,
        sight: 25.0,
        patience: Time::from_secs(2),
        habits: habits([1.0, 3.0, 1.0, 1.0, 1.0, 2.0]),
        melee: Attack { delay: Time::from_millis(300), ..attack(10, 0.0, 1.5) },
        weapon: Attack { spread: 6.0, ..attack(4, 0.6, 20.0) },
        projectile: Attack { spread: 2.0, speed: 15.0, ..attack(12, 0.0, 25.0) },
        grenade: Attack { radius: 3.0, delay: Time::from_secs(1), ..attack(20, 0.1, 15.0) },
        actions: Vec::new(),
        derived: Vec::new(),
        animations: 3,
    };
    let unarmed = Kind {
        weapon: Attack { rate: 0.0, ..grunt.weapon },
        grenade: Attack { rate: 0.0, ..grunt.grenade },
        ..grunt.clone()
    };
    let titan = Kind {
        name: "titan".into(),
        health: 1000,
        speed: 2.0,
        sprint: 3.5,
        turn_rate: 180.0,
        radius: 1.5,
        habits: habits([1.0, 3.0, 1.0, 2.0, 0.0, 0.0]),
        melee: Attack { delay: Time::from_millis(600), ..attack(30, 0.0, 3.0) },
        projectile: Attack { rate: 0.5, ..grunt.projectile },
        actions: vec![("roar".into(), Attack { radius: 8.0, ..attack(2, 0.25, 0.0) })],
        ..unarmed.clone()
    };
    let leaper = Kind {
        name: "leaper".into(),
        health: 60,
        speed: 4.0,
        sprint: 9.0,
        habits: habits([1.0, 2.0, 0.0, 3.0, 2.0, 1.0]),
        derived: vec![("roll".into(), 7.0)],
        ..unarmed.clone()
    };
    let dummy = Kind { name: "dummy".into(), sight: 0.0, ..unarmed };
    vec![grunt, titan, leaper, dummy]
}

/// Every kind that a scenario can use.
pub(super) struct Kinds(Vec<Arc<Kind>>);

impl Kinds {
    /// Reads `kinds`. One with the name of a built-in kind changes that.
    pub fn load(fight: &mut Reader<'_>) -> Result<Kinds, Problem> {
        let mut kinds = Kinds(built_in().into_iter().map(Arc::new).collect());
        let mut written = Names::new("kind of bot");
        fight.each("kinds", MAX_KINDS, |fields| {
            let id: Spanned<String> = fields.required("id")?;
            written.add(&id)?;
            let like = kinds.pick(fields.optional("like")?, &id)?;
            let mut kind = Kind { name: id.as_str().into(), ..Kind::clone(&like) };
            kind.read(fields)?;
            kinds.0.retain(|other| other.name != kind.name);
            kinds.0.push(Arc::new(kind));
            Ok(())
        })?;
        Ok(kinds)
    }

    /// The kind that is `named`, or else the one called `id`, or else `grunt`.
    pub fn pick(&self, named: Option<Spanned<String>>, id: &str) -> Result<Arc<Kind>, Problem> {
        let get = |name: &str| self.0.iter().find(|kind| &*kind.name == name).cloned();
        let name = named.unwrap_or_else(|| if get(id).is_some() { id } else { "grunt" }.into());
        let known = || self.0.iter().map(|kind| &kind.name);
        get(&name).ok_or_else(|| Problem::unknown("kind of bot", &name, known()))
    }
}

impl Kind {
    fn read(&mut self, fields: &mut Reader<'_>) -> Result<(), Problem> {
        fields.set("health", &mut self.health, 1..=MAX_DAMAGE)?;
        fields.set("speed", &mut self.speed, 0.001..=FAR)?;
        fields.set("sprint", &mut self.sprint, 0.001..=FAR)?;
        fields.amount("turn_rate", &mut self.turn_rate)?;
        fields.amount("radius", &mut self.radius)?;
        fields.amount("sight", &mut self.sight)?;
        fields.time("patience", &mut self.patience)?;
        fields.set("animations", &mut self.animations, 1..=1000)?;
        if let Some(habits) = fields.value("habits") {
            self.habits = Reader::with(Some(habits), Habits::read)?;
        }
        self.read_attacks(fields)?;
        self.read_extras(fields)
    }

    fn read_attacks(&mut self, fields: &mut Reader<'_>) -> Result<(), Problem> {
        let Kind { melee, weapon, projectile, grenade, .. } = self;
        fields.section("melee", |fields| {
            fields.damage(&mut melee.damage)?;
            fields.amount("range", &mut melee.range)?;
            fields.time("wind_up", &mut melee.delay)
        })?;
        fields.section("weapon", |fields| weapon.read_shot(fields))?;
        fields.section("projectile", |fields| {
            projectile.read_shot(fields)?;
            fields.set("speed", &mut projectile.speed, 0.001..=FAR)
        })?;
        fields.section("grenade", |fields| {
            grenade.read_blast(fields)?;
            fields.amount("range", &mut grenade.range)?;
            fields.time("fuse", &mut grenade.delay)
        })
    }

    /// A list that is written replaces the one of the kind that this is like.
    fn read_extras(&mut self, fields: &mut Reader<'_>) -> Result<(), Problem> {
        let name = |fields: &mut Reader<'_>, names: &mut Names| {
            names.add(&fields.required("id")?).map(|index| names.name(index).clone())
        };
        if fields.value("actions").is_some() {
            let mut names = Names::new("bot's action");
            self.actions = fields.each("actions", MAX_EXTRAS, |fields| {
                let mut action = Attack { rate: 0.25, radius: 8.0, ..Attack::default() };
                action.read_blast(fields)?;
                Ok((name(fields, &mut names)?, action))
            })?;
        }
        if fields.value("derived").is_some() {
            let mut names = Names::new("behaviour");
            self.derived = fields.each("derived", MAX_EXTRAS, |fields| {
                Ok((name(fields, &mut names)?, fields.required("above_speed")?))
            })?;
        }
        Ok(())
    }
}

impl Attack {
    fn read_shot(&mut self, fields: &mut Reader<'_>) -> Result<(), Problem> {
        fields.damage(&mut self.damage)?;
        fields.amount("rate", &mut self.rate)?;
        fields.amount("range", &mut self.range)?;
        fields.set("spread", &mut self.spread, 0.0..=180.0)
    }

    fn read_blast(&mut self, fields: &mut Reader<'_>) -> Result<(), Problem> {
        fields.damage(&mut self.damage)?;
        fields.amount("rate", &mut self.rate)?;
        fields.amount("radius", &mut self.radius)
    }
}

impl Habits {
    /// A goal that is left out is never picked.
    fn read(fields: &mut Reader<'_>) -> Result<Habits, Problem> {
        let mut weights = [0.0; 6];
        let names = ["idle", "go_to", "follow_path", "melee", "dodge", "take_cover"];
        names.iter().zip(&mut weights).try_for_each(|(name, to)| fields.amount(name, to))?;
        Ok(habits(weights))
    }
}
