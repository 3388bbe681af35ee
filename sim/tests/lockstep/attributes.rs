//! A type whose serde attributes the compact form cannot follow is refused by its cause.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use waylay::prelude::*;

use crate::common::load;

/// A game whose state and commands are each a `T`.
#[derive(Serialize, Deserialize)]
struct Holder<T>(T);

impl<T: Serialize + DeserializeOwned + Clone + Default + Send + Sync + 'static> Game for Holder<T> {
    const NAME: &'static str = "holder";

    type Setup = ();
    type Command = T;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        section.read()
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Holder<T> {
        Holder(T::default())
    }

    fn step(&mut self, _: &mut Step<'_, Holder<T>>) {}
}

/// Holds a run in which `action` is done to failing with `complaint`.
#[track_caller]
fn fails<G: Game>(action: &str, complaint: &str) {
    let text = format!(r#"(peers: ["a", "b"], duration: "2s", script: [At("1s", {action})])"#);
    let said = load::<GameModel<G>>(&text).run(0, &mut ()).verdict_lines(false).join("\n");
    assert!(said.contains(complaint), "{said}");
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Sparse {
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u8>,
    hp: u8,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    inner: Unread,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Unread {
    #[serde(skip_deserializing)]
    cache: u8,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    #[default]
    Idle,
}

#[test]
fn a_state_that_cannot_travel_names_the_attribute() {
    let join = r#"Join("b")"#;
    fails::<Holder<Sparse>>(join, "cannot be saved: `target` has `skip_serializing_if`");
    fails::<Holder<Flat>>(join, "cannot be saved: it has serde's `flatten`");
    fails::<Holder<Tagged>>(join, "cannot be loaded: it has an enum with serde's `tag`");
    fails::<Holder<Unread>>(join, "cannot be loaded: more is written than is read");
}

#[test]
fn so_does_a_command() {
    fails::<Holder<Sparse>>(
        r#"Act("a", ())"#,
        "cannot be sent: `target` has `skip_serializing_if`",
    );
    fails::<Holder<Tagged>>(r#"Act("a", (type: "Idle"))"#, "an enum with serde's `tag`");
}
