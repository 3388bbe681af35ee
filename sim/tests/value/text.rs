use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use waylay::value::{Field, Kind, Value, rounded};

use crate::parse;

#[test]
fn the_tree_keeps_variant_names_and_drops_comments() {
    let text = r##"#![enable(implicit_some)]
        // A comment.
        Top /* here too */ (a: Some(0x10), b: [One, Two(1, -2.5,), r#"raw"#], c: {'k': None}, d: ()) // end"##;

    let expected = r#"Top(a: 16, b: [One, Two(1, -2.5), "raw"], c: {"k": None}, d: ())"#;
    assert_eq!(parse(text).unwrap().to_string(), expected);
}

#[test]
fn names_that_serde_has_changed_are_printed_so_that_they_parse() {
    #[derive(serde::Serialize)]
    #[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case")]
    enum Stance {
        HoldFire,
        FallBack {
            max_hp: u8,
            #[serde(rename = "2nd line")]
            second: bool,
        },
    }
    let tree = Value::of(&[Stance::HoldFire, Stance::FallBack { max_hp: 3, second: true }]);

    let text = tree.unwrap().to_string();

    assert_eq!(text, "(r#hold-fire, r#fall-back(r#max-hp: 3, r#2nd_line: true))");
    assert_eq!(parse(&text).unwrap().to_string(), text);
}

#[test]
fn a_float_keeps_all_of_its_digits() {
    for number in [0.02, 0.1, 1e-300, 0.30000000000000004, 16777217.0] {
        assert_eq!(parse(&format!("{number:?}")).unwrap().kind, Kind::Float(number));
    }
}

#[test]
fn slips_of_syntax_are_pointed_at_with_their_mend() {
    for (text, place, mend) in [
        ("(\n  a: 1\n  b: 2)", "3:3", "comma"),
        ("(latency: 40ms)", "1:11", "write \"40ms\""),
        ("(loss: 5%)", "1:9", "5% is 0.05"),
        ("(name: “raid”)", "1:8", "straight quotes"),
        ("(a: 1, b = 2)", "1:10", "name: value"),
        ("(a: [1, 2", "1:9", "still open"),
        ("(a: 1, a: 2)", "1:8", "given twice"),
        ("{\"a\": 1, \"a\": 2}", "1:10", "given twice"),
        ("(a: 1))", "1:7", "too many"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(&format!("test.ron:{place}")) && error.contains(mend), "{error}");
    }
}

#[test]
fn endless_nesting_is_refused() {
    for open in ["[", "(a:", "A(", "{1:", "Some("] {
        let error = parse(&open.repeat(100_000)).unwrap_err();
        assert!(error.contains("nest more than") || error.contains("too soon"), "{open}");
    }
}

#[test]
fn a_captured_map_is_sorted_and_an_f32_is_short() {
    let map = BTreeMap::from([(10, 0.1f32), (9, 2.0)]);
    assert_eq!(Value::of(&map).unwrap().to_string(), "{9: 2.0, 10: 0.1}");
}

#[test]
fn json_has_the_shape_that_serde_gives() {
    let value = parse(r#"(a: Walk(to: (1, 2)), b: Rest, c: Say("hi"), d: {1: None})"#).unwrap();
    let expected = r#"{"a":{"Walk":{"to":[1,2]}},"b":"Rest","c":{"Say":"hi"},"d":{"1":null}}"#;
    assert_eq!(serde_json::to_string(&value).unwrap(), expected);
}

#[test]
fn measurements_are_rounded_to_four_digits() {
    let shown = [12.0, 0.123456, 123.456, 98765.4, 0.00000012].map(rounded);
    assert_eq!(shown, ["12", "0.1235", "123.5", "98765", "1.2e-7"]);
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Kind::Bool),
        any::<i64>().prop_map(|number| Kind::Int(number.into())),
        any::<f64>().prop_map(Kind::Float),
        "(?s).{0,8}".prop_map(Kind::Text),
    ];
    leaf.prop_map(Value::from).prop_recursive(4, 40, 6, |inner| {
        let items = || prop::collection::vec(inner.clone(), 0..6);
        let fields = prop::collection::btree_map("[a-z]{1,9}", inner.clone(), 1..5);
        let record = |(name, fields): (String, BTreeMap<_, _>)| {
            Kind::Record(
                name.into(),
                fields.into_iter().map(|(name, value)| Field::new(name, value)).collect(),
            )
        };
        prop_oneof![
            items().prop_map(Kind::List),
            ("(Q[a-z]{0,5})?", items()).prop_map(|(name, items)| Kind::Tuple(name.into(), items)),
            ("(Q[a-z]{0,5})?", fields).prop_map(record),
        ]
        .prop_map(Value::from)
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_printed_parses_back(value in any_value()) {
        prop_assert_eq!(&parse(&value.to_string()).unwrap(), &value);
        prop_assert_eq!(&parse(&format!("{value:#}")).unwrap(), &value);
    }
}
