//! RON's ranges. The tree has each as the struct that Rust calls it, such as
//! `RangeInclusive(start: 1, end: 5)`, so that `..` is never taken for `..=`.

/// Each range's name, and how it is written.
const FORMS: [(&str, &str); 6] = [
    ("Range", "1..5"),
    ("RangeInclusive", "1..=5"),
    ("RangeFrom", "1.."),
    ("RangeTo", "..5"),
    ("RangeToInclusive", "..=5"),
    ("RangeFull", ".."),
];

/// How the range called `name` is written, if it is one.
pub(super) fn form(name: &str) -> Option<&'static str> {
    FORMS.iter().find(|(range, _)| *range == name).map(|(_, form)| *form)
}
