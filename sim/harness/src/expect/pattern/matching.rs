//! Whether a value in an event is what a pattern describes.

use waylay_core::kernel::Time;
use waylay_core::value::{Field, Kind, Name, Value, same_word};

/// A field of `value` or, since a map can be written as a record, an entry.
pub(super) fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let entries = match &value.kind {
        Kind::Map(entries) => entries,
        Kind::Tuple(_, inner) if inner.len() == 1 => return member(&inner[0], name),
        _ => return value.field(name),
    };
    entries.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
}

pub(super) fn has_fields(value: &Value, wanted: &[Field]) -> bool {
    wanted.iter().all(|wanted| match member(value, &wanted.name) {
        Some(found) => is_like(&wanted.value, found),
        None => wanted.value.is_none(),
    })
}

/// Whether `found` is what `wanted` describes, allowing each spelling that reading allows.
pub(super) fn is_like(wanted: &Value, found: &Value) -> bool {
    let all_alike = |wanted: &[Value], found: &[Value]| {
        wanted.len() == found.len()
            && wanted.iter().zip(found).all(|(wanted, found)| is_like(wanted, found))
    };
    let same_name = || {
        wanted.name().is_empty()
            || found.name().is_empty()
            || same_word(wanted.name(), found.name())
    };
    match (&wanted.kind, &found.kind) {
        (Kind::None, _) => found.is_none(),
        (Kind::Int(wanted), Kind::Int(found)) => wanted == found,
        (Kind::Int(_) | Kind::Float(_), _) => wanted.as_f64() == found.as_f64(),
        (_, Kind::Text(found)) => {
            wanted.as_str().is_some_and(|wanted| wanted == found || is_same_time(wanted, found))
        }
        // A variant's bare name matches it whatever it holds.
        _ if wanted.as_str().is_some() => {
            !found.name().is_empty() && same_word(&wanted.spanned_name(), found.name())
        }
        (_, Kind::Map(_)) if wanted.as_fields().is_some() => {
            has_fields(found, wanted.as_fields().unwrap_or_default())
        }
        _ if wanted.as_fields().is_some() && found.as_fields().is_some() => {
            same_name() && has_fields(found, wanted.as_fields().unwrap_or_default())
        }
        (
            Kind::List(wanted) | Kind::Tuple(_, wanted),
            Kind::List(found) | Kind::Tuple(_, found),
        ) => same_name() && all_alike(wanted, found),
        (Kind::Map(wanted), Kind::Map(found)) if !wanted.is_empty() => {
            wanted.iter().all(|wanted| {
                found
                    .iter()
                    .any(|found| is_like(&wanted.0, &found.0) && is_like(&wanted.1, &found.1))
            })
        }
        (wanted, found) => wanted == found,
    }
}

fn is_same_time(a: &str, b: &str) -> bool {
    let time = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit()).then(|| text.parse::<Time>().ok()).flatten()
    };
    time(a).is_some_and(|a| Some(a) == time(b))
}

/// The way from an event to a value inside it.
pub(super) type Path = Vec<Step>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Field(Name),
    Item(usize),
}

/// What is at `path` in `value`.
pub(super) fn follow<'a>(value: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match (step, &value.kind) {
        (Step::Field(name), _) => member(value, name),
        (Step::Item(at), Kind::List(items) | Kind::Tuple(_, items)) => items.get(*at),
        (Step::Item(_), _) => None,
    })
}
