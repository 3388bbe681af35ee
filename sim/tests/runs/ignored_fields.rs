//! A field that serde takes into its own buffer, and drops, is refused like any unknown field.
#![expect(dead_code, reason = "these types are only ever read")]

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use waylay::log::Header;
use waylay::prelude::*;
use waylay::value::Sources;

use crate::wakes::Sleeper;

#[derive(Deserialize)]
struct Flat {
    name: Option<String>,
    #[serde(flatten)]
    size: Size,
    #[serde(flatten)]
    armour: Option<Armour>,
}

#[derive(Deserialize)]
struct Size {
    width: Option<u32>,
    #[serde(default)]
    shapes: Vec<Tagged>,
    inner: Option<Armour>,
}

#[derive(Deserialize)]
struct Armour {
    plates: u32,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Circle {
        radius: Option<f64>,
    },
    Dot,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "with")]
enum Adjacent {
    Circle { radius: Option<f64> },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Untagged {
    Both { x: u32, y: u32 },
    One { x: u32 },
    Any { z: Option<u32> },
}

#[derive(Deserialize)]
struct Open {
    #[serde(flatten)]
    rest: BTreeMap<String, serde_json::Value>,
}

/// The field that is refused, if one is.
fn ignored<T: DeserializeOwned>(text: &str) -> Option<String> {
    let mut sources = Sources::default();
    let tree = Value::parse(text, sources.add("game", text, "".as_ref())).unwrap();
    let problem = tree.read::<T>().err()?.locate(&sources);
    assert!(problem.message().starts_with("nothing reads"), "{problem}");
    assert!(problem.to_string().contains("--> game:1:"), "{problem}");
    problem.message().split('`').nth(1).map(str::to_owned)
}

#[test]
fn an_unknown_field_is_refused_under_flatten_tag_and_untagged() {
    let cases = [
        (ignored::<Flat>("(widht: 3)"), "widht"),
        (ignored::<Flat>(r#"{"width": 3, "nmae": "x"}"#), "nmae"),
        (ignored::<Flat>("(inner: (plates: 1, width: 2))"), "width"),
        (ignored::<Flat>(r#"(plates: "two")"#), "plates"),
        (ignored::<Flat>(r#"(shapes: [(type: "Circle", raduis: 1)])"#), "raduis"),
        (ignored::<Tagged>(r#"(type: "Dot", radius: 1)"#), "radius"),
        (ignored::<Adjacent>(r#"(type: "Circle", with: (raduis: 1))"#), "raduis"),
        (ignored::<Adjacent>(r#"(with: (raduis: 1), type: "Circle")"#), "raduis"),
        (ignored::<Untagged>("(x: 1, yy: 2)"), "yy"),
        (ignored::<Untagged>(r#"(x: 1, y: "two")"#), "y"),
        (ignored::<Untagged>("(x: 1, y: 2, z: 3)"), "z"),
    ];
    for (found, field) in cases {
        assert_eq!(found.as_deref(), Some(field));
    }
}

#[test]
fn a_field_that_is_read_is_not_refused_however_little_it_is_needed() {
    let cases = [
        ignored::<Flat>(r#"(name: "x", width: None, plates: 2, inner: (plates: 1))"#),
        ignored::<Flat>(r#"(shapes: [(type: "Circle", radius: 1), (type: "Blob")])"#),
        ignored::<Adjacent>(r#"(type: "Circle", with: (radius: 1))"#),
        ignored::<Untagged>("(x: 1, y: 2)"),
        ignored::<Untagged>("(x: 1)"),
        ignored::<Untagged>("(z: 1)"),
        ignored::<Open>("(anything: (at: [1, (all: true)]))"),
    ];
    assert_eq!(cases, [const { None }; 7]);
}

#[test]
fn one_unknown_field_is_found_in_a_long_list() {
    let circles = r#"(type: "Circle", radius: 1),"#.repeat(5000);
    let shapes = |odd| format!(r#"(shapes: [{circles} (type: "Circle", {odd}: 1), {circles}])"#);

    assert_eq!(ignored::<Flat>(&shapes("radius")), None);
    assert_eq!(ignored::<Flat>(&shapes("width")).as_deref(), Some("width"));
}

impl Model for Flat {
    const NAME: &'static str = "flat";

    type Node = Sleeper;
    type Action = ();

    fn load(game: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Flat, Problem> {
        game.read()
    }

    fn node(&self, _: &Identity) -> Sleeper {
        Sleeper::Steady
    }
}

#[test]
fn the_scenario_in_a_log_still_loads_with_such_fields() {
    let scenario = r#"(peers: ["a"], game: (widht: 3, width: 4, hieght: 5))"#.to_owned();
    assert!(Scenario::<Flat>::parse(&scenario).is_err());

    let scenario = Scenario::<Flat>::of_log(&Header { scenario, ..Header::default() }).unwrap();

    assert_eq!(scenario.model.size.width, Some(4));
}
