//! States made of glam, slotmap and hecs, through rollbacks and a rejoin. The manual quotes these.

use glam::Vec2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use slotmap::{DefaultKey, SlotMap};
use waylay::kernel::wire;
use waylay::prelude::*;

use crate::common::load;

#[derive(Clone, Serialize, Deserialize)]
struct Bullet {
    at: Vec2,
    velocity: Vec2,
    ticks_left: u32,
}

impl Bullet {
    fn fly(&mut self) {
        self.velocity = Vec2::from_angle(0.01).rotate(self.velocity);
        self.at += self.velocity.normalize_or_zero() * 0.3;
        self.ticks_left -= 1;
    }
}

/// Somewhere to keep bullets.
trait Store: Default + Serialize + DeserializeOwned + 'static {
    fn add(&mut self, bullet: Bullet);
    fn step(&mut self);
    fn cloned(&self) -> Option<Self> {
        None
    }
}

/// A slotmap that `IS_REBUILT` after removals, or not, and that rollback `CLONES`, or not.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Slots<const IS_REBUILT: bool, const CLONES: bool> {
    bullets: SlotMap<DefaultKey, Bullet>,
}

/// Gives a slotmap the free list that a peer who loads it will have. Its keys stay valid.
fn rebuild<T: Serialize + DeserializeOwned>(map: &mut T) {
    let mut bytes = Vec::new();
    wire::put(&mut bytes, map);
    *map = wire::take(&mut &bytes[..]).expect("it has just been written");
}

impl<const IS_REBUILT: bool, const CLONES: bool> Store for Slots<IS_REBUILT, CLONES> {
    fn add(&mut self, bullet: Bullet) {
        self.bullets.insert(bullet);
    }

    fn step(&mut self) {
        self.bullets.values_mut().for_each(Bullet::fly);
        if !IS_REBUILT {
            return self.bullets.retain(|_, bullet| bullet.ticks_left > 0);
        }
        let before = self.bullets.len();
        self.bullets.retain(|_, bullet| bullet.ticks_left > 0);
        if self.bullets.len() < before {
            rebuild(&mut self.bullets);
        }
    }

    fn cloned(&self) -> Option<Self> {
        CLONES.then(|| self.clone())
    }
}

/// What the state calls an entity. A `hecs::Entity` is another after a load.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(u32);

#[derive(Default)]
struct Ecs(hecs::World);

impl Serialize for Ecs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut query = self.0.query::<(&Id, Option<&Bullet>)>();
        let mut rows = Vec::from_iter(query.iter());
        rows.sort_by_key(|(id, _)| **id);
        rows.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Ecs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Ecs, D::Error> {
        let (mut world, mut entity) = (hecs::World::new(), hecs::EntityBuilder::new());
        for (id, bullet) in Vec::<(Id, Option<Bullet>)>::deserialize(deserializer)? {
            bullet.into_iter().for_each(|bullet| _ = entity.add(bullet));
            world.spawn(entity.add(id).build());
        }
        Ok(Ecs(world))
    }
}

/// Each bullet is slowed by the one before it, so their order matters.
#[derive(Default, Serialize, Deserialize)]
struct Entities<const IS_SORTED: bool> {
    world: Ecs,
    spawned: u32,
}

impl<const IS_SORTED: bool> Store for Entities<IS_SORTED> {
    fn add(&mut self, bullet: Bullet) {
        self.spawned += 1;
        self.world.0.spawn((Id(self.spawned), bullet));
    }

    fn step(&mut self) {
        let query = self.world.0.query_mut::<(hecs::Entity, &Id, &mut Bullet)>();
        let mut rows = Vec::from_iter(query);
        if IS_SORTED {
            rows.sort_by_key(|(_, id, _)| **id);
        }
        let (mut wake, mut spent) = (Vec2::ZERO, Vec::new());
        for (entity, _, bullet) in rows {
            bullet.velocity -= std::mem::replace(&mut wake, bullet.velocity * 0.01);
            bullet.fly();
            spent.extend((bullet.ticks_left == 0).then_some(entity));
        }
        spent.into_iter().for_each(|entity| self.world.0.despawn(entity).unwrap());
    }
}

#[derive(Serialize, Deserialize)]
struct Range<S>(S);

impl<S: Store> Game for Range<S> {
    const NAME: &'static str = "range";

    type Setup = ();
    type Command = u32;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        section.read()
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Self {
        Range(S::default())
    }

    fn step(&mut self, step: &mut Step<'_, Self>) {
        for &(_, ticks_left) in step.commands {
            let velocity = Vec2::from_angle(step.luck().unit() as f32);
            self.0.add(Bullet { at: Vec2::ZERO, velocity, ticks_left });
        }
        self.0.step();
    }

    fn play(&self, _: &(), _: PeerId, _: Tick, luck: &mut Stream) -> Vec<u32> {
        Vec::from_iter(luck.chance(0.1).then(|| 1 + luck.below(60)))
    }

    fn copy(&self) -> Option<Self> {
        self.0.cloned().map(Range)
    }
}

const REJOIN: &str = r#"script: [At("3s", Crash("c")), At("6s", Rejoin("c"))]"#;
const ROLLBACK: &str = "lockstep: (input_delay: 1, rollback: 8)";

fn faults<S: Store>(fields: &str, seed: u64) -> String {
    let text = format!(
        r#"(peers: ["a", "b", "c"], duration: "15s", network: (latency: "50ms"), {fields})"#
    );
    load::<GameModel<Range<S>>>(&text).run(seed, &mut ()).verdict_lines(false).join("\n")
}

#[test]
fn the_recipes_hold_through_rollbacks_and_a_rejoin() {
    let both = format!("{ROLLBACK}, {REJOIN}");
    for seed in 0..5 {
        assert_eq!(faults::<Slots<true, false>>(&both, seed), "");
        assert_eq!(faults::<Slots<true, true>>(&both, seed), "");
        assert_eq!(faults::<Entities<true>>(&both, seed), "");
    }
    assert!(faults::<Entities<false>>(&both, 0).starts_with("BROKEN  lockstep.rollback"));
}

#[test]
fn a_plain_slotmap_is_blamed_on_its_free_list_even_when_rollback_clones_it() {
    let rejoining = (0..20).map(|seed| faults::<Slots<false, false>>(REJOIN, seed));
    let mut rejoining = rejoining.filter(|lines| !lines.is_empty());
    for seed in 0..5 {
        for (lines, invariant) in [
            (faults::<Slots<false, false>>(ROLLBACK, seed), "lockstep.rollback"),
            (faults::<Slots<false, true>>(ROLLBACK, seed), "lockstep.saved_form"),
            (rejoining.next().unwrap(), "lockstep.agreement"),
        ] {
            assert!(lines.starts_with(&format!("BROKEN  {invariant}")), "{lines}");
            assert!(lines.contains("its free list") && !lines.contains("hash table"), "{lines}");
            assert_eq!(lines.matches("BROKEN").count(), 1, "{lines}");
        }
    }
}
