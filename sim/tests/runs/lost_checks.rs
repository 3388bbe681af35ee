//! A model that wraps another, and does not pass on its checks, is checked all the same or fails.

use serde::{Deserialize, Serialize};
use waylay::coop::Coop;
use waylay::prelude::*;

use crate::common::{TallyModel, load};

struct Wrapper<M>(M);

impl<M: Model> Model for Wrapper<M> {
    const NAME: &'static str = "wrapper";

    type Node = M::Node;
    type Action = ();

    fn load(game: &Value, settings: &Settings, loader: &mut Loader<'_>) -> Result<Self, Problem> {
        M::load(game, settings, loader).map(Wrapper)
    }

    fn node(&self, identity: &Identity) -> M::Node {
        self.0.node(identity)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.0.declare(vocabulary);
    }
}

/// A game in which no two peers start alike.
#[derive(Serialize, Deserialize)]
struct Skewed(u32);

impl Game for Skewed {
    const NAME: &'static str = "skewed";

    type Setup = std::sync::atomic::AtomicU32;
    type Command = ();
    type Event = ();

    fn setup(_: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Self::Setup, Problem> {
        Ok(0.into())
    }

    fn new(copies: &Self::Setup, _: &Lobby, _: u64) -> Skewed {
        Skewed(copies.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
    }

    fn step(&mut self, _: &mut Step<'_, Skewed>) {}
}

fn broken<M: Model>(text: &str) -> Vec<String> {
    load::<M>(text).run(0, &mut ()).violations.into_iter().map(|it| it.invariant).collect()
}

#[test]
fn a_desync_fails_the_run_though_the_model_has_no_checks() {
    let broken = broken::<Wrapper<GameModel<Skewed>>>(r#"(peers: ["a", "b"], duration: "1s")"#);

    assert_eq!(broken, ["lockstep.agreement"]);
}

#[test]
fn the_lockstep_is_measured_as_if_its_checks_had_been_passed_on() {
    let text = r#"(peers: ["a", "b", "c"], game: (busy: 0.1), script: [At("1s", Crash("c"))])"#;

    let wrapped = load::<Wrapper<TallyModel>>(text).run(0, &mut ());

    assert!(wrapped.metric("lockstep.stall_ms") > Some(1000.0));
    assert_eq!(wrapped, load::<TallyModel>(text).run(0, &mut ()));
}

#[test]
fn checks_that_only_the_model_could_make_are_missed() {
    let text =
        r#"(peers: ["a", "b"], game: (avatars: [(id: "hero", owner: "a", motion: Circle())]))"#;

    assert_eq!(broken::<Wrapper<Coop>>(text), ["checks.present"]);
}
