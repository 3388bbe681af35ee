use serde::{Deserialize, Serialize};
use waylay::value::Value;

use crate::parse;

fn changes(left: &str, right: &str) -> Vec<String> {
    parse(left)
        .unwrap()
        .changes_to(&parse(right).unwrap())
        .iter()
        .map(|change| change.describe(["ana", "ben"]))
        .collect()
}

#[test]
fn each_field_that_differs_is_named_by_its_path() {
    let left = r#"(units: [(id: "imp", hp: 1), (id: "knight", hp: 31, at: (1, 2))], gold: {"a": 5}, log: [1], mood: Calm)"#;
    let right = r#"(units: [(id: "knight", hp: 29, at: (1, 3))], gold: {"a": 5, "b": 1}, log: [1, 2], mood: Angry(at: 1))"#;

    let expected = [
        r#"units["imp"]: (id: "imp", hp: 1) on ana, nothing on ben"#,
        r#"units["knight"].hp: 31 on ana, 29 on ben"#,
        r#"units["knight"].at.1: 2 on ana, 3 on ben"#,
        r#"gold["b"]: nothing on ana, 1 on ben"#,
        "log[1]: nothing on ana, 2 on ben",
        "mood: Calm on ana, Angry(at: 1) on ben",
    ];
    assert_eq!(changes(left, right), expected);
}

#[test]
fn floats_differ_by_their_bits_and_lists_may_differ_only_in_order() {
    assert_eq!(
        changes("(x: 0.0, y: [NaN])", "(x: -0.0, y: [NaN])"),
        ["x: 0.0 on ana, -0.0 on ben"]
    );
    assert_eq!(
        changes("(seen: [1, 2, 3])", "(seen: [1, 3, 2])"),
        [
            "seen[1]: 2 on ana, 3 on ben; the list has the same items in another order, as if from a hash table"
        ]
    );
}

#[test]
fn a_list_with_repeats_is_not_taken_for_a_set() {
    assert_eq!(
        changes("(row: [0, 1, 0])", "(row: [0, 0, 1])"),
        ["row[1]: 1 on ana, 0 on ben", "row[2]: 0 on ana, 1 on ben"]
    );
}

#[test]
fn each_way_of_holding_nothing_differs_from_the_others_and_reads_back() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Weapon {
        None,
        Sword,
    }
    let all = [None, Some(None), Some(Some(Weapon::None)), Some(Some(Weapon::Sword))];

    let texts = all.each_ref().map(|held| Value::of(held).unwrap().to_string());

    assert_eq!(texts, ["None", "Some(None)", "Some(Some(None))", "Sword"]);
    assert_eq!(
        texts.map(|text| parse(&text).unwrap().read::<Option<Option<Weapon>>>().unwrap()),
        all
    );
    let [left, right] = [&all[0], &all[1]].map(|held| Value::of(held).unwrap());
    assert_eq!(
        left.changes_to(&right)[0].describe(["a", "b"]),
        "the state: None on a, Some(None) on b"
    );
}
