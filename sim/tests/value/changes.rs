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
    assert!(
        changes("(seen: [1, 2, 3])", "(seen: [3, 1, 2])")[0]
            .starts_with("seen: the same items in another order")
    );
}
