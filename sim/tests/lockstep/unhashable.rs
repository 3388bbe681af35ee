//! A state that refuses to be serialised fails the run, and never hides what comes after it.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer, ser};
use waylay::kernel::{ConfirmedTick, Context, Failure, Identity, Lobby, Node, Packet, Tick};
use waylay::lockstep::{Game, Step, checksum};
use waylay::run::{GameModel, Model, Rebuilder};
use waylay::scenario::Settings;
use waylay::value::{Loader, Problem, Value};
use waylay_netcode::lockstep::Replica;

use crate::common::load;

/// A count that refuses to be serialised once it is past 100.
#[derive(Deserialize)]
struct Fuse(u32);

impl Serialize for Fuse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            ..=100 => serializer.serialize_u32(self.0),
            _ => Err(ser::Error::custom("the fuse has blown")),
        }
    }
}

/// How a game takes its checksum.
const BY_DEFAULT: u8 = 0;
const MIXING_WAYLAYS: u8 = 1;
const BY_ITSELF: u8 = 2;

#[derive(Serialize, Deserialize)]
struct Fused<const HASHES: u8>(Fuse);

macro_rules! fused {
    ($hashes:expr, $($checksum:item)?) => {
        impl Game for Fused<{ $hashes }> {
            const NAME: &'static str = "fused";

            type Setup = ();
            type Command = ();
            type Event = ();

            fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
                section.read()
            }

            fn new(_: &(), _: &Lobby, _: u64) -> Self {
                Fused(Fuse(0))
            }

            fn step(&mut self, _: &mut Step<'_, Self>) {
                self.0.0 += 1;
            }

            $($checksum)?
        }
    };
}

fused!(BY_DEFAULT,);
fused!(
    MIXING_WAYLAYS,
    fn checksum(&self) -> u64 {
        checksum(&self.0) ^ 7
    }
);
fused!(
    BY_ITSELF,
    fn checksum(&self) -> u64 {
        self.0.0.into()
    }
);

/// What is broken in a run of two peers with these further fields.
fn broken<M: Model>(rest: &str) -> Vec<String> {
    let outcome = load::<M>(&format!(r#"(peers: ["a", "b"], {rest})"#)).run(0, &mut ());
    outcome.violations.iter().map(|it| format!("{}: {}", it.invariant, it.message)).collect()
}

fn is_one_failure(broken: &[String], start: &str) -> bool {
    matches!(broken, [only] if only.starts_with(start) && only.contains("the fuse has blown"))
}

#[test]
fn the_run_fails_at_the_first_tick_that_cannot_be_hashed() {
    for broken in [
        broken::<GameModel<Fused<BY_DEFAULT>>>(""),
        broken::<GameModel<Fused<MIXING_WAYLAYS>>>(""),
        broken::<GameModel<Fused<BY_DEFAULT>>>("lockstep: (rollback: 8)"),
    ] {
        assert!(is_one_failure(&broken, "node.failed: a: at tick 100, a checksum"), "{broken:?}");
    }
}

#[test]
fn so_it_does_when_only_the_closing_ticks_are_hashed() {
    let broken = broken::<GameModel<Fused<BY_DEFAULT>>>("lockstep: (hash_every: 1000)");

    assert!(is_one_failure(&broken, "node.failed"), "{broken:?}");
}

#[test]
fn a_game_with_a_checksum_of_its_own_fails_only_once_it_has_to_be_saved() {
    checksum(&Fuse(101));
    assert_eq!(broken::<GameModel<Fused<BY_ITSELF>>>(""), [""; 0]);

    let broken = broken::<GameModel<Fused<BY_ITSELF>>>(r#"script: [At("5s", Join("b"))]"#);

    assert!(is_one_failure(&broken, "node.failed: a: the state cannot be saved"), "{broken:?}");
}

/// Netcode of a user's own, which takes one checksum.
struct Hasher;

impl Model for Hasher {
    const NAME: &'static str = "hasher";

    type Node = Hasher;
    type Action = ();

    fn load(_: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Hasher, Problem> {
        Ok(Hasher)
    }

    fn node(&self, _: &Identity) -> Hasher {
        Hasher
    }
}

impl Node for Hasher {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        cx.send(cx.me(), &checksum(&Fuse(101)).to_le_bytes());
        Ok(())
    }

    fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, _: Packet<'_>, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }
}

#[test]
fn a_checksum_that_any_node_takes_fails_the_run_too() {
    let broken = broken::<Hasher>("");

    assert!(is_one_failure(&broken, "node.failed: a checksum"), "{broken:?}");
}

#[test]
fn a_state_that_is_rebuilt_gives_no_checksum_order_or_saved_form() {
    let config = load::<crate::common::TallyModel>(r#"(peers: ["a"])"#).model.config;
    let mut game: Box<dyn Rebuilder> =
        Box::new(Replica::<Fused<BY_DEFAULT>>::new(Arc::new(()), config, 0));
    let mut step = |tick| game.step(&ConfirmedTick { tick: Tick(tick), ..Default::default() });

    assert!((0..100).all(|tick| step(tick).is_ok()) && step(100).is_err());
    assert!(game.checksum().is_err() && game.order().is_err() && game.save().is_err());
}
