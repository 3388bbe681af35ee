//! Finding a field that a type takes in and never looks at.
//!
//! Under `flatten`, `tag` and `untagged`, serde copies the fields into a buffer of its own, and
//! drops the unknown ones without a word. So each field that went into that buffer is tested: the
//! tree is read again with a value there that no type accepts, and again without the field. If
//! neither makes any difference, nothing reads it.
//!
//! `untagged` hides errors by trying its next variant, so a difference is also any change in how
//! many errors were raised on the way.

use std::any::type_name;
use std::cell::RefCell;
use std::collections::BTreeSet;

use super::{Field, Kind, Problem, Spanned, Value};

/// The name of the value that no type accepts.
pub(super) const POISON: &str = "$waylay::Poison";

/// A test reads only one item of a longer list or map, so that the time stays linear.
const LONG: usize = 32;

/// What has gone on in one reading. Serde makes its errors with no context to pass this in.
#[derive(Default)]
struct Reading {
    errors: usize,
    /// The names of the fields that went into serde's buffer.
    buffered: BTreeSet<String>,
}

thread_local! {
    static READING: RefCell<Reading> = RefCell::default();
}

/// Counts an error that a type has raised.
pub(super) fn count_error() {
    READING.with_borrow_mut(|reading| reading.errors += 1);
}

/// Whether `T` is serde's buffer or `IgnoredAny`.
pub(super) fn is_buffer<T>() -> bool {
    ["serde::", "serde_core::"].iter().any(|home| type_name::<T>().starts_with(home))
}

/// Notes the field called `name` if `T`, which it is read as, is serde's buffer or `IgnoredAny`.
pub(super) fn note_field<T>(name: &str) {
    if is_buffer::<T>() {
        READING.with_borrow_mut(|reading| reading.buffered.insert(name.to_owned()));
    }
}

/// Has `tree` `read`, and fails if that ignores some field. `test` reads an edited copy in the same way.
pub(super) fn read_all(
    tree: &Value,
    read: impl FnOnce() -> Result<(), Problem>,
    test: impl Fn(&Value) -> Result<(), Problem>,
) -> Result<(), Problem> {
    READING.take();
    read()?;
    let buffered = READING.take().buffered;
    let errors = |tree: &Value| {
        let is_read = test(tree).is_ok();
        Some(READING.take().errors).filter(|_| is_read)
    };
    let search = Search { tree, buffered, errors: &errors };
    match search.buffered.is_empty() {
        true => Ok(()),
        false => search.within(tree, &mut Vec::new()),
    }
}

struct Search<'a> {
    tree: &'a Value,
    buffered: BTreeSet<String>,
    /// How many errors the reading of a tree hides, or `None` if it fails.
    errors: &'a dyn Fn(&Value) -> Option<usize>,
}

/// What a test does to a field.
#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Keep,
    Poison,
    Remove,
}

impl Search<'_> {
    /// Tests the fields in `value`, which is at `path`: the place of each child on the way to it.
    fn within(&self, value: &Value, path: &mut Vec<usize>) -> Result<(), Problem> {
        for place in 0..value.children().count() {
            let (name, child) = child(value, place);
            path.push(place);
            if let Some(name) = name.filter(|name| self.buffered.contains(**name))
                && self.is_ignored(path)
            {
                return Err(Problem::ignored(name.span, format!("nothing reads `{name}` here"))
                    .hint("check its spelling, and that it goes with the fields beside it"));
            }
            self.within(child, path)?;
            path.pop();
        }
        Ok(())
    }

    fn is_ignored(&self, path: &[usize]) -> bool {
        let errors = |edit, trims| (self.errors)(&edited(self.tree, path, edit, trims));
        // A type may insist on the whole of a list.
        let (usual, trims) = match errors(Edit::Keep, true) {
            None => (errors(Edit::Keep, false), false),
            usual => (usual, true),
        };
        [Edit::Poison, Edit::Remove].into_iter().all(|edit| errors(edit, trims) == usual)
    }
}

/// The child at `place`, with its name if it has one.
fn child(value: &Value, place: usize) -> (Option<Spanned<&str>>, &Value) {
    match &value.kind {
        Kind::List(items) | Kind::Tuple(_, items) => (None, &items[place]),
        Kind::Record(_, fields) => {
            let Field { name, value } = &fields[place];
            (Some(Spanned { value: name, span: name.span }), value)
        }
        Kind::Map(entries) => {
            let (key, value) = &entries[place];
            (key.as_str().map(|_| key.spanned_name()), value)
        }
        _ => (None, value),
    }
}

/// A copy of `value` with `edit` made at `path`. An empty path is outside the part to edit.
fn edited(value: &Value, path: &[usize], edit: Edit, trims: bool) -> Value {
    let (on_path, count) = (path.first().copied(), value.children().count());
    let kept = on_path.unwrap_or(0);
    let places = if trims && count > LONG { kept..kept + 1 } else { 0..count };
    let children = places.filter_map(|place| {
        let rest = if Some(place) == on_path { &path[1..] } else { &[] };
        let copy = match edit {
            Edit::Remove if path == [place] => return None,
            Edit::Poison if path == [place] => Kind::Record(POISON.into(), Vec::new()).into(),
            _ => edited(child(value, place).1, rest, edit, trims),
        };
        Some((place, copy))
    });
    let kind = match &value.kind {
        Kind::List(_) => Kind::List(children.map(|(_, item)| item).collect()),
        Kind::Tuple(name, _) => Kind::Tuple(name.clone(), children.map(|(_, item)| item).collect()),
        Kind::Record(name, fields) => Kind::Record(
            name.clone(),
            children.map(|(at, value)| Field { name: fields[at].name.clone(), value }).collect(),
        ),
        Kind::Map(entries) => {
            Kind::Map(children.map(|(at, value)| (entries[at].0.clone(), value)).collect())
        }
        leaf => leaf.clone(),
    };
    Value { kind, span: value.span }
}

impl Value {
    /// Takes out the field that `problem` says nothing reads. Returns whether there was one.
    #[doc(hidden)]
    pub fn drop_ignored(&mut self, problem: &Problem) -> bool {
        let Some(span) = problem.ignored_span() else { return false };
        let mut dropped = 0;
        self.walk_mut(&mut |value| {
            dropped += match &mut value.kind {
                Kind::Record(_, fields) => fields.extract_if(.., |it| it.name.span == span).count(),
                Kind::Map(entries) => {
                    entries.extract_if(.., |(key, _)| key.spanned_name().span == span).count()
                }
                _ => 0,
            }
        });
        dropped > 0
    }
}
