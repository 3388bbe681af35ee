use serde::Deserialize;
use waylay::kernel::Time;
use waylay::value::{Names, Spanned};

use crate::with;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Settings {
    delay: Option<Time>,
    rate: f64,
    count: u8,
    unit: Spanned<String>,
    styles: Vec<Style>,
}

#[derive(Debug, Deserialize, PartialEq)]
enum Style {
    Snap,
    DeadReckoning(Box<Settings>),
    At(i32, i32),
}

fn read(text: &str) -> Result<Settings, String> {
    with(text, |value, _| value.read())
}

#[test]
fn settings_are_read_with_little_ceremony() {
    let settings = read(
        r#"(delay: "1s", rate: 2, styles: [snap, "dead-reckoning", DeadReckoning(count: 3), At(1, 2)])"#,
    );

    let reckoning =
        |count| Style::DeadReckoning(Box::new(Settings { count, ..Settings::default() }));
    let styles = vec![Style::Snap, reckoning(0), reckoning(3), Style::At(1, 2)];
    assert_eq!(
        settings,
        Ok(Settings { delay: Some(Time::from_secs(1)), rate: 2.0, styles, ..Settings::default() })
    );
}

#[test]
fn wrong_names_and_values_are_pointed_at_with_their_mend() {
    for (text, column, mend) in [
        ("(dealy: \"1s\")", 2, "did you mean \"delay\"?"),
        ("(styles: [Snpa])", 11, "did you mean \"Snap\"?"),
        ("(styles: [Cubic])", 11, "choose from Snap, DeadReckoning, At"),
        ("(styles: Snap)", 10, "between [ and ]"),
        ("(styles: [At(1)])", 11, "2 values"),
        ("(delay: 40)", 9, "\"40ms\""),
        ("(delay: \"-1s\")", 9, "negative"),
        ("(rate: NaN)", 8, "finite"),
        ("(count: 256)", 9, "from 0 to 255"),
        ("(count: 1.5)", 9, "whole number"),
    ] {
        let error = read(text).unwrap_err();
        assert!(
            error.contains(&format!("test.ron:1:{column}\n")) && error.contains(mend),
            "{error}"
        );
    }
}

#[test]
fn a_name_that_is_checked_later_still_has_its_place() {
    let units = Names::of("unit", &["knight".into(), "archer".into()]).unwrap();

    let error =
        with("(\n    unit: \"knigth\",\n)", |value, _| units.find(&value.read::<Settings>()?.unit));

    let expected = r#"error: no unit is called "knigth"
 --> test.ron:2:11
  |
2 |     unit: "knigth",
  |           ^^^^^^^^ did you mean "knight"?"#;
    assert_eq!(error.unwrap_err(), expected);
}

#[test]
fn names_are_distinct_and_printable() {
    for names in [["a", "a"], ["a", ""], ["a", "\u{1b}[2J"]] {
        assert!(Names::of("unit", &names.map(Spanned::from)).is_err(), "{names:?}");
    }
}

#[test]
fn a_problem_puts_no_control_code_on_a_terminal() {
    let error = read("(styles: [\"\u{9b}2J\u{1b}[2J\"])").unwrap_err();

    assert!(error.contains("2J") && !error.contains(['\u{9b}', '\u{1b}']), "{error:?}");
}

#[test]
fn none_leaves_a_field_out_unless_its_type_has_a_none_of_its_own() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Outer {
        needed: u8,
        #[serde(default = "some_five")]
        limit: Option<u8>,
        #[serde(default)]
        inner: Settings,
        #[serde(flatten)]
        flat: Flat,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Flat {
        speed: u8,
    }

    fn some_five() -> Option<u8> {
        Some(5)
    }

    let read = |fields: &str| with(&format!("({fields})"), |value, _| value.read::<Outer>());
    for fields in [
        "inner: None",
        "inner: (rate: None, count: None, unit: None, styles: None)",
        "speed: None",
        "speed: None, inner: (count: None)",
    ] {
        assert_eq!(read(&format!("needed: 1, {fields}")).unwrap(), read("needed: 1").unwrap());
    }
    assert_eq!(read("needed: 1").unwrap().limit, Some(5));
    assert_eq!(read("needed: 1, limit: None, inner: None").unwrap().limit, None);
    for (fields, complaint) in [
        ("needed: None", "expected a whole number, found None"),
        ("needed: 1, inner: (rate: None, cuont: None)", "no field called `cuont`"),
        ("needed: 1, sped: None", "nothing reads `sped`"),
        ("needed: 1, inner: (rate: None, count: -1)", "from 0 to 255"),
    ] {
        assert!(read(fields).unwrap_err().contains(complaint), "{fields}");
    }
}
