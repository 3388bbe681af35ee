//! RON's ranges. The tree has each as the struct that Rust calls it, such as
//! `RangeInclusive(start: 1, end: 5)`, so that `..` is never taken for `..=`.

use super::{Field, Kind, Value};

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

/// Whether a record is a range, and not some variant that has the same name.
pub(super) fn is_range(name: &str, fields: &[Field]) -> bool {
    form(name).is_some() && fields.iter().all(|field| matches!(&**field.name, "start" | "end"))
}

/// The range with these bounds.
pub(super) fn between(start: Option<Value>, end: Option<Value>, is_inclusive: bool) -> Kind {
    let name = match (&start, &end, is_inclusive) {
        (Some(_), Some(_), false) => "Range",
        (Some(_), Some(_), true) => "RangeInclusive",
        (Some(_), None, _) => "RangeFrom",
        (None, Some(_), false) => "RangeTo",
        (None, Some(_), true) => "RangeToInclusive",
        (None, None, _) => return Kind::Tuple("RangeFull".into(), Vec::new()),
    };
    let bounds = [("start", start), ("end", end)].into_iter();
    let fields = bounds.filter_map(|(name, bound)| Some(Field::new(name, bound?)));
    Kind::Record(name.into(), fields.collect())
}
