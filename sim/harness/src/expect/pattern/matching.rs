//! Whether a value in an event is what a pattern describes.

use std::iter::successors;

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

/// The name and the contents of `value`, if it is a variant as JSON has one: `{"Hit": contents}`.
pub(super) fn as_tagged(value: &Value) -> Option<(&str, &Value)> {
    let Kind::Map(entries) = &value.kind else { return None };
    let [(name, contents)] = entries.as_slice() else { return None };
    Some((name.as_str()?, contents))
}

/// The contents of `value`, if it is the variant called `name` as JSON has it.
fn contents_of<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let is_it = |(tag, _): &(&str, _)| !name.is_empty() && same_word(tag, name);
    as_tagged(value).filter(is_it).map(|(_, contents)| contents)
}

/// The text in `Contains("text")`.
pub(super) fn as_contained(wanted: &Value) -> Option<&str> {
    let Kind::Tuple(name, items) = &wanted.kind else { return None };
    let [Value { kind: Kind::Text(text), .. }] = items.as_slice() else { return None };
    (name == "Contains").then_some(text)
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
    if let Some(contents) = contents_of(found, wanted.name()) {
        return match &wanted.kind {
            Kind::Tuple(_, items) if items.len() <= 1 => {
                items.iter().all(|only| is_like(only, contents))
            }
            _ => is_like(wanted, contents),
        };
    }
    match (&wanted.kind, &found.kind) {
        (Kind::None, _) => found.is_none(),
        (Kind::Int(wanted), Kind::Int(found)) => wanted == found,
        (Kind::Int(_) | Kind::Float(_), _) => wanted.as_f64() == found.as_f64(),
        (_, Kind::Text(found)) if as_contained(wanted).is_some_and(|part| found.contains(part)) => {
            true
        }
        // A bare word has many spellings, and text in quotes has one.
        (Kind::Tuple(word, items), Kind::Text(found)) if !word.is_empty() => {
            items.is_empty() && same_word(word, found)
        }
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
    /// To the entry of a map.
    Key(Name),
    /// Into the variant of this name, which has fields or several items.
    Variant(Name),
    /// To the one value that the variant of this name holds.
    Newtype(Name),
    /// Past JSON's tag of this name, if there is one.
    Untagged(Name),
    /// Past JSON's tag of this name, or else to the first item.
    UntaggedItem(Name),
}

/// What is at `path` in `value`.
pub(super) fn follow<'a>(value: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, step| match (step, &value.kind) {
        (Step::Field(name) | Step::Key(name), _) => member(value, name),
        (Step::Item(at), Kind::List(items) | Kind::Tuple(_, items)) => items.get(*at),
        (Step::Variant(name), _) if same_word(name, value.name()) => Some(value),
        (Step::Newtype(name), Kind::Tuple(own, items)) if same_word(name, own) => items.first(),
        (Step::Variant(name) | Step::Newtype(name), _) => contents_of(value, name),
        (Step::Untagged(name), _) => successors(Some(value), |it| contents_of(it, name)).last(),
        (Step::UntaggedItem(_), Kind::List(items) | Kind::Tuple(_, items)) => items.first(),
        (Step::UntaggedItem(name), _) => contents_of(value, name),
        (Step::Item(_), _) => None,
    })
}
