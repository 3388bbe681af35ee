//! Holding a pattern to the events of a run, where no type says what those events can hold.
//!
//! `Never(Checked(ok: False))` asks for a word, and a program's events have `true` or `false`
//! there. It would hold whatever happened. So each part of such a pattern has a kind, and the run
//! fails if events had only other kinds in that place.

use std::collections::BTreeMap;

use waylay_core::checks::{Check, Report, WorldView};
use waylay_core::kernel::{Event, Time};
use waylay_core::value::{Kind, Name, Value, same_word};

use super::Pattern;
use super::matching::{Path, Step, as_contained, as_tagged, follow};
use super::typos::Typo;

/// The invariant that a pattern breaks if it could not have matched.
const FITS: &str = "pattern.fits";

/// What a run has yet to show of its patterns.
#[derive(Clone, Default)]
pub(crate) struct PatternsFit {
    /// The parts that no event has fitted yet, by the name of the event.
    parts: BTreeMap<Name, BTreeMap<(Path, Sort), Part>>,
    typos: Vec<Typo>,
}

#[derive(Clone)]
struct Part {
    /// The first pattern that has this part, and the part, as they are written.
    written: (String, String),
    /// When an event first had something else here, and what it had.
    misfit: Option<(Time, String)>,
}

/// What a part of a pattern needs an event to have.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Bool,
    Number,
    /// Text, or a variant by its bare name.
    Word(String),
    /// A variant with its contents.
    Variant(String),
    List,
    /// `(1, 2)`, which unlike a list says how many items there always are.
    Items(usize),
    Fields,
    /// A field of a record, which unlike the key of a map is expected to be there.
    Present,
}

impl Sort {
    fn of(value: &Value) -> Option<Sort> {
        Some(match &value.kind {
            Kind::None => return None,
            Kind::Bool(_) => Sort::Bool,
            Kind::Int(_) | Kind::Float(_) => Sort::Number,
            _ if value.as_str().is_some() => Sort::Word(value.name().to_owned()),
            _ if as_contained(value).is_some() => Sort::Word(value.name().to_owned()),
            _ if !value.name().is_empty() => Sort::Variant(value.name().to_owned()),
            Kind::List(_) => Sort::List,
            Kind::Tuple(_, items) if value.as_fields().is_none() => Sort::Items(items.len()),
            _ => Sort::Fields,
        })
    }

    fn fits(&self, found: &Value) -> bool {
        match (self, &found.kind) {
            (Sort::Present, _) => true,
            (Sort::Word(_), Kind::Text(_)) => true,
            (Sort::Word(name) | Sort::Variant(name), _) => {
                // JSON has a variant as text, or as an object of one key. A capital tells it from
                // other text and from a field.
                let tag = found.as_str().or(as_tagged(found).map(|(tag, _)| tag));
                let is_variant =
                    |tag: &str| tag.starts_with(char::is_uppercase) || same_word(tag, name);
                !found.name().is_empty() || !name.is_empty() && tag.is_some_and(is_variant)
            }
            (Sort::List, Kind::Tuple(..)) => true,
            (Sort::Items(count), Kind::List(items) | Kind::Tuple(_, items)) => {
                items.len() == *count
            }
            (Sort::Fields, Kind::Record(..)) => true,
            _ => Sort::of(found).as_ref() == Some(self),
        }
    }
}

impl PatternsFit {
    /// Adds whatever loading could not settle about `pattern`.
    pub fn add(&mut self, pattern: &Pattern) {
        self.typos.extend(Typo::all_in(pattern));
        if !pattern.can_match {
            self.add_within(pattern, &pattern.wanted, &mut Vec::new());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.typos.is_empty()
    }

    fn add_within(&mut self, pattern: &Pattern, value: &Value, path: &mut Path) {
        // The event's own fields are declared, and an event may leave any of them out.
        let needs_fields = !path.is_empty() && matches!(value.kind, Kind::Record(..));
        let (depth, variant) = (path.len(), Name::from(value.name().to_owned()));
        let is_variant = depth > 0 && !variant.is_empty();
        let is_newtype =
            is_variant && matches!(&value.kind, Kind::Tuple(_, items) if items.len() == 1);
        path.extend((is_variant && !is_newtype).then(|| Step::Variant(variant.clone())));
        let mut add = |step, inner: &Value| {
            path.push(step);
            let present = Some(Sort::Present).filter(|_| needs_fields && !inner.is_none());
            for sort in Sort::of(inner).into_iter().chain(present) {
                let parts = self.parts.entry(pattern.name.clone()).or_default();
                let written = || (pattern.to_string(), inner.to_string());
                let part = || Part { written: written(), misfit: None };
                parts.entry((path.clone(), sort)).or_insert_with(part);
            }
            self.add_within(pattern, inner, path);
            path.pop();
        };
        match &value.kind {
            Kind::Record(_, fields) => {
                fields.iter().for_each(|it| add(Step::Field(it.name.value.clone()), &it.value))
            }
            Kind::Map(entries) => entries.iter().for_each(|(key, inner)| {
                add(
                    Step::Field(key.as_str().map_or_else(|| key.to_string(), Into::into).into()),
                    inner,
                )
            }),
            Kind::Tuple(_, items) if is_newtype => add(Step::Newtype(variant), &items[0]),
            Kind::List(items) | Kind::Tuple(_, items) => {
                items.iter().enumerate().for_each(|(at, item)| add(Step::Item(at), item))
            }
            _ => {}
        }
        path.truncate(depth);
    }
}

impl<N> Check<N> for PatternsFit {
    fn event(&mut self, event: &Event, _: &mut Report) {
        self.typos.retain_mut(|typo| typo.survives(event));
        let Some(parts) = self.parts.get_mut(event.what.name()) else { return };
        parts.retain(|(path, sort), part| {
            let misfit = match follow(&event.what, path) {
                Some(found) if sort.fits(found) => return false,
                None if *sort == Sort::Present => follow(&event.what, &path[..path.len() - 1]),
                found => found,
            };
            if part.misfit.is_none() && misfit.is_some_and(|found| !found.is_none()) {
                part.misfit = Some((event.time, event.what.to_string()));
            }
            true
        });
    }

    fn finish(&mut self, _: &WorldView<'_, N>, report: &mut Report) {
        self.typos.iter().for_each(|typo| typo.report(FITS, report));
        let parts = self.parts.values().flatten();
        for ((path, sort), Part { written: (pattern, part), misfit }) in parts {
            let Some((time, event)) = misfit else { continue };
            let fault = match (sort, path.last()) {
                (Sort::Present, Some(Step::Field(name))) => format!(
                    "no event had a field `{name}` there. For a key that may be absent, write a map"
                ),
                _ => format!("no event had that kind of value where it has {part}"),
            };
            report.violate(FITS, *time, format_args!("{pattern} cannot match {event}: {fault}"));
        }
    }
}
