//! A pattern matches in each spelling that it is allowed, or a `Never` would hold for nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use waylay::checks::Vocabulary;
use waylay::kernel::{Event, Roster, Time};
use waylay::log::{Header, LoggedEvent, Record};
use waylay::value::{Names, Sources, Value};
use waylay_harness::expect::Pattern;

#[derive(Serialize, Deserialize)]
struct UnitId(u32);

#[derive(Serialize, Deserialize)]
struct Habit(Mode);

#[derive(Serialize, Deserialize)]
enum Mode {
    None,
    Chase(UnitId),
    Between(u32, u32),
    Feign(Box<Mode>),
}

#[derive(Serialize, Deserialize)]
enum Happening {
    Turned {
        unit: UnitId,
        to: Mode,
        habit: Habit,
    },
    Scored(UnitId, u32),
    Died(UnitId),
    #[serde(rename = "looted-chest")]
    Looted {
        items: BTreeMap<String, u32>,
    },
    #[serde(alias = "Commanded")]
    Ordered(Orders),
    Counted(BTreeMap<String, u32>),
    Hit(std::ops::RangeInclusive<u32>),
    Marched {
        route: Route,
        hours: std::ops::Range<u8>,
        call: Vec<u8>,
    },
}

#[derive(Serialize, Deserialize)]
struct Route(Vec<Post>);

#[derive(Default, Serialize, Deserialize)]
struct Orders {
    list: Vec<Order>,
    squad: BTreeSet<u32>,
    by_unit: BTreeMap<String, Order>,
    within: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing, default)]
    #[expect(dead_code, reason = "it is there to be asked for")]
    secret: u32,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Attack { from: Post, target: String, is_ranged: bool },
    Guard(String),
    Hold(Post),
}

#[derive(Default, Serialize, Deserialize)]
struct Post {
    x: u32,
    unit: String,
}

fn matches(pattern: &str, happening: &Happening) -> Result<bool, String> {
    let mut vocabulary = Vocabulary::default();
    vocabulary.events::<Happening>();
    let units = Names::of("unit", &["knight".into(), "orc".into()]).unwrap();
    vocabulary.names_in(&["unit", "Attack.target", "Guard.0", "Ordered.by_unit"], &units);
    let span = Sources::default().add("pattern", pattern, "".as_ref());
    let written = Value::parse(pattern, span).unwrap();
    let pattern = Pattern::load(&written, &vocabulary, &Roster::new(["a"]).unwrap(), &[]);
    let what = Value::of(happening).unwrap();
    let event = Event { time: Time::ZERO, peer: None, tick: None, what };
    pattern.map(|pattern| pattern.matches(&event)).map_err(|problem| problem.to_line())
}

#[test]
fn nameless_newtypes_byte_strings_and_ranges_match_what_they_describe() {
    let route = || Route(vec![Post { x: 7, unit: "orc".into() }]);
    let marched = || Happening::Marched { route: route(), hours: 2..5, call: b"hup".into() };
    let habit = || Habit(Mode::Between(1, 2));
    let turned =
        || Happening::Turned { unit: UnitId(3), to: Mode::Chase(UnitId(4)), habit: habit() };
    for (happening, meant, other) in [
        (Happening::Died(UnitId(3)), "Died((3))", "Died((4))"),
        (turned(), "Turned(to: Chase((4)))", "Turned(to: Chase((5)))"),
        (turned(), "Turned(habit: (Between))", "Turned(habit: (Chase))"),
        (turned(), "Turned(habit: (Between(1, 2)))", "Turned(habit: (Between(2, 2)))"),
        (marched(), "Marched(route: ([(x: 7)]))", "Marched(route: ([(x: 8)]))"),
        (marched(), "Marched(hours: 2..5)", "Marched(hours: 2..6)"),
        (marched(), r#"Marched(call: b"hup")"#, r#"Marched(call: b"hop")"#),
        (Happening::Hit(1..=6), "Hit(1..=6)", "Hit(1..=5)"),
    ] {
        assert_eq!(matches(meant, &happening), Ok(true), "{meant}");
        assert_eq!(matches(other, &happening), Ok(false), "{other}");
    }
    for wrong in ["Marched(hours: 2..=5)", "Hit(1..6)"] {
        assert!(matches(wrong, &marched()).unwrap_err().contains("a range such as"), "{wrong}");
    }
}

#[test]
fn newtypes_bare_variants_and_values_without_names_match_what_they_describe() {
    let turned = |to| Happening::Turned { unit: UnitId(3), to, habit: Habit(Mode::None) };
    let chase = || turned(Mode::Chase(UnitId(4)));
    for (happening, meant, other) in [
        (chase(), "Turned(unit: UnitId(3))", "Turned(unit: UnitId(4))"),
        (chase(), "Turned(to: Chase(UnitId(4)))", "Turned(to: Feign(Chase(UnitId(4))))"),
        (chase(), "Turned(to: Chase)", "Turned(to: Between)"),
        (chase(), "Turned(habit: Habit(None))", "Turned(habit: Habit(Chase))"),
        (turned(Mode::None), "Turned(to: None)", "Turned(to: Feign(None))"),
        (Happening::Scored(UnitId(3), 9), "Scored(UnitId(3), 9)", "Scored(3, 8)"),
        (Happening::Died(UnitId(3)), "Died(3)", "Died(4)"),
        (Happening::Died(UnitId(3)), "Died(UnitId(3))", "Scored"),
    ] {
        assert_eq!(matches(meant, &happening), Ok(true), "{meant}");
        assert_eq!(matches(other, &happening), Ok(false), "{other}");
    }
}

#[test]
fn a_map_matches_whether_it_is_written_as_one_or_as_a_record() {
    let looted = Happening::Looted { items: [("gold".into(), 5), ("gems".into(), 1)].into() };
    for (items, is_met) in [
        (r#"{"gold": 5}"#, true),
        ("(gold: 5)", true),
        ("(gems: 1, gold: 5)", true),
        ("(gold: 1)", false),
        ("(keys: 5)", false),
    ] {
        let pattern = format!("r#looted-chest(items: {items})");
        assert_eq!(matches(&pattern, &looted), Ok(is_met), "{items}");
    }
}

fn ordered() -> Happening {
    let post = |x| Post { x, unit: "knight".into() };
    Happening::Ordered(Orders {
        list: vec![
            Order::Attack { from: post(3), target: "orc".into(), is_ranged: true },
            Order::Guard("knight".into()),
        ],
        squad: [1, 2].into(),
        by_unit: [("orc".into(), Order::Hold(post(7)))].into(),
        within: Time::from_secs(90),
        ..Orders::default()
    })
}

#[test]
fn whatever_the_type_reads_as_the_same_value_matches() {
    for (meant, other) in [
        ("squad: [2, 1, 2]", "squad: [2]"),
        (r#"within: "90000ms""#, r#"within: "1m""#),
        ("note: None", r#"note: "hurry""#),
        ("list: [attack(from: (x: 3.0)), Guard]", "list: [attack(from: (x: 4)), Guard]"),
        (r#"list: [Attack(is_ranged: true), Guard(knight)]"#, r#"list: [Attack, Guard("orc")]"#),
        (r#"by_unit: {"orc": Hold(x: 7)}"#, r#"by_unit: {"orc": Hold(x: 8)}"#),
        (r#"by_unit: {"orc": Hold(Post(x: 7))}"#, "by_unit: {}"),
    ] {
        assert_eq!(matches(&format!("Ordered({meant})"), &ordered()), Ok(true), "{meant}");
        assert_eq!(matches(&format!("Ordered({other})"), &ordered()), Ok(false), "{other}");
    }
    assert_eq!(matches("Commanded", &ordered()), Ok(true));
    let counted = Happening::Counted([("gold".into(), 5)].into());
    assert_eq!(matches("Counted(gold: 5)", &counted), Ok(true));
    assert_eq!(matches(r#"Counted({"gold": 6})"#, &counted), Ok(false));
}

#[test]
fn a_misspelt_name_or_field_is_refused_at_any_depth_whatever_is_left_out_before_it() {
    for (fields, complaint) in [
        (r#"list: [Attack(target: "ocr")]"#, r#"no unit is called "ocr""#),
        (r#"list: [attack(from: (unit: "knigth"))]"#, r#"did you mean "knight"?"#),
        (r#"list: [Attack, Guard("ocr")]"#, r#"no unit is called "ocr""#),
        (r#"by_unit: {"ocr": Hold}"#, r#"no unit is called "ocr""#),
        (r#"by_unit: {"orc": Hold(unit: "ocr")}"#, r#"no unit is called "ocr""#),
        ("list: [Attack, Hold(y: 1)]", "no field called `y`"),
        ("list: [Attack(from: (x: 1), is_ranged: True)]", "expected a boolean"),
        ("list: [Attack, Gaurd]", "`Gaurd` is not a choice"),
        ("secret: 1", "is written without it"),
    ] {
        let refusal = matches(&format!("Ordered({fields})"), &ordered()).unwrap_err();
        assert!(refusal.contains(complaint), "{fields}: {refusal}");
    }
}

#[test]
fn an_event_with_a_raw_name_keeps_its_name_and_fields_in_json() {
    let looted = Happening::Looted { items: [("gold".into(), 5)].into() };
    let text = Value::of(&looted).unwrap().to_string();
    let record = Record::Event(LoggedEvent { time: Time::ZERO, peer: None, tick: None, text });

    let json = serde_json::json!(record.to_json(&Header::default()));

    assert_eq!(json["name"], "looted-chest");
    assert_eq!(json["fields"], serde_json::json!({ "items": { "gold": 5 } }));
}

#[test]
fn values_that_no_such_event_could_hold_are_refused() {
    for (pattern, complaint) in [
        ("Died(\"knight\")", "expected a whole number"),
        ("Turned(unit: None)", "expected a whole number"),
        ("Ordered(secret: None)", "expected a whole number"),
        ("Scored(3)", "expected 2 values"),
        ("Turned(3)", "write (unit: ..."),
    ] {
        let refusal = matches(pattern, &Happening::Died(UnitId(3))).unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
    }
}

#[test]
fn values_without_names_go_by_their_places_in_json() {
    let text = "Scored(3, 9)".to_owned();
    let record = Record::Event(LoggedEvent { time: Time::ZERO, peer: None, tick: None, text });

    let json = serde_json::json!(record.to_json(&Header::default()));

    assert_eq!(json["fields"], serde_json::json!({ "0": 3, "1": 9 }));
}
