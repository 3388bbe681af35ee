//! From RON text to the tree.
//!
//! `ron` judges the syntax and reads every number and string. It forgets names and positions, so
//! the brackets of the text that it has accepted are then walked here, once, to keep those.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, Deserializer, IgnoredAny};

use super::syntax::{MAX_DEPTH, explain};
use super::{Field, Kind, Problem, Span, Spanned, Value};

impl Value {
    /// Parses `text`, which stands at `span` of its [`Sources`](super::Sources).
    pub fn parse(text: &str, span: Span) -> Result<Value, Problem> {
        // The final line break closes a comment on the last line.
        let text = &format!("{text}\n");
        // `ron` counts two levels for each of ours.
        let options = ron::Options::default().with_recursion_limit(2 * MAX_DEPTH);
        options.from_str::<IgnoredAny>(text).map_err(|error| explain(text, span, error))?;
        Walker { length: text.len(), rest: text, span }.value()
    }
}

struct Walker<'a> {
    /// The length of the whole text, and the part of it still to be walked.
    length: usize,
    rest: &'a str,
    span: Span,
}

impl<'a> Walker<'a> {
    fn position(&self) -> usize {
        self.length - self.rest.len()
    }

    fn since(&self, start: usize) -> Span {
        self.span.part(start..self.position())
    }

    /// Passes over white space, comments and attributes.
    fn skip(&mut self) {
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(['/', '#']) || !self.rest.starts_with(|c: char| c.is_ascii()) {
            let after =
                ron::Deserializer::from_str(self.rest).map(|reader| reader.remainder().len());
            self.rest = &self.rest[self.rest.len() - after.unwrap_or(self.rest.len())..];
        }
    }

    /// Takes `mark`, if it is next.
    fn eat(&mut self, mark: char) -> bool {
        let before = self.rest;
        self.skip();
        let after = self.rest.strip_prefix(mark);
        self.rest = after.unwrap_or(before);
        after.is_some()
    }

    /// Takes a name, if one is next. Words that are themselves values are not names.
    fn name(&mut self) -> Option<&'a str> {
        let ends = |c: char| c.is_whitespace() || "()[]{},:/\"'".contains(c);
        let (word, rest) = self.rest.split_at(self.rest.find(ends)?);
        let is_name = word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !rest.starts_with(['"', '\'']);
        is_name.then(|| self.rest = rest).map(|()| word.trim_start_matches("r#"))
    }

    fn value(&mut self) -> Result<Value, Problem> {
        self.skip();
        let (start, before) = (self.position(), self.rest);
        let kind = match self.name() {
            Some(word) if is_literal(word) => {
                self.rest = before;
                self.leaf_or_range()?
            }
            Some("None") => Kind::None,
            Some(name) if !self.eat('(') => Kind::Tuple(name.to_owned().into(), Vec::new()),
            Some(name) => match self.in_round_brackets(name)? {
                Kind::Tuple(_, mut items) if name == "Some" && items.len() == 1 => {
                    return Ok(items.remove(0).into_some());
                }
                kind => kind,
            },
            None if self.eat('(') => self.in_round_brackets("")?,
            None if self.eat('[') => Kind::List(self.until(']', Walker::value)?),
            None if self.eat('{') => Kind::Map(self.entries()?),
            None => self.leaf_or_range()?,
        };
        Ok(Value { kind, span: self.since(start) })
    }

    /// Items with commas between them, up to and including `close`.
    fn until<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            self.eat(',');
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn in_round_brackets(&mut self, name: &str) -> Result<Kind, Problem> {
        self.skip();
        let (name, before) = (name.to_owned().into(), self.rest);
        let has_fields = self.name().is_some() && self.eat(':');
        self.rest = before;
        if !has_fields {
            return Ok(Kind::Tuple(name, self.until(')', Walker::value)?));
        }
        let mut seen = BTreeSet::new();
        let fields = self.until(')', |walker| {
            walker.skip();
            let start = walker.position();
            let (name, span) = (walker.name().unwrap_or_default(), walker.since(start));
            if !seen.insert(name) {
                return Err(given_twice(span, name));
            }
            walker.eat(':');
            Ok(Field {
                name: Spanned { value: name.to_owned().into(), span },
                value: walker.value()?,
            })
        });
        Ok(Kind::Record(name, fields?))
    }

    fn entries(&mut self) -> Result<Vec<(Value, Value)>, Problem> {
        let mut seen = BTreeSet::new();
        self.until('}', |walker| {
            let key = walker.value()?;
            let name = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            if !seen.insert(name.clone()) {
                return Err(given_twice(key.span, &name));
            }
            walker.eat(':');
            Ok((key, walker.value()?))
        })
    }

    fn leaf_or_range(&mut self) -> Result<Kind, Problem> {
        // Nothing stands between a range's numbers and its dots.
        let Some(dots) = dots_in(self.rest) else { return self.leaf(self.rest.len()) };
        let start = self.bound(dots)?;
        let is_inclusive = self.rest.starts_with("..=");
        self.rest = &self.rest[2 + usize::from(is_inclusive)..];
        let end = self.bound(number_length(self.rest))?;
        Ok(range_between(start, end, is_inclusive))
    }

    /// The number in the next `length` bytes, if there are any.
    fn bound(&mut self, length: usize) -> Result<Option<Value>, Problem> {
        let start = self.position();
        let kind = (length > 0).then(|| self.leaf(length)).transpose()?;
        Ok(kind.map(|kind| Value { kind, span: self.since(start) }))
    }

    /// Takes a number, a truth value, text or bytes from the next `most` bytes.
    fn leaf(&mut self, most: usize) -> Result<Kind, Problem> {
        let text = &self.rest[..most];
        let read = ron::Deserializer::from_str(text).ok().and_then(|mut reader| {
            let kind = reader.deserialize_any(Leaf).ok()?;
            Some((kind, text.len() - reader.remainder().len()))
        });
        let unusable = || {
            Problem::at(
                self.span.part(self.position()..self.position() + 1),
                "this kind of value cannot be used here",
            )
        };
        let (kind, length) = read.filter(|&(_, length)| length > 0).ok_or_else(unusable)?;
        let written = text[..length].trim_end();
        self.rest = &self.rest[written.len()..];
        Ok(match kind {
            // Left to choose a type, `ron` narrows a float where that loses nothing in its view.
            Kind::Float(narrowed) => {
                Kind::Float(written.replace('_', "").parse().unwrap_or(narrowed))
            }
            kind => kind,
        })
    }
}

/// Whether a word that starts like a name is a value, or a range that starts with one.
fn is_literal(word: &str) -> bool {
    let first = word.split_once("..").map_or(word, |(first, _)| first);
    let number = first.strip_suffix("f32").or(first.strip_suffix("f64")).unwrap_or(first);
    matches!(word, "true" | "false") || matches!(number, "inf" | "NaN")
}

/// The length of the number that `text` starts with, up to any `..`. It is 0 if there is none.
fn number_length(text: &str) -> usize {
    if let Some(byte) = text.strip_prefix("b'") {
        let first = if byte.starts_with('\\') { 2 } else { 1 };
        return byte.get(first..).and_then(|rest| rest.find('\'')).map_or(0, |at| first + at + 3);
    }
    let is_part = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
    let word = &text[..text.find(|c| !is_part(c)).unwrap_or(text.len())];
    word.find("..").unwrap_or(word.len())
}

/// Where the dots are, if `text` starts with a range.
fn dots_in(text: &str) -> Option<usize> {
    Some(number_length(text)).filter(|&length| text[length..].starts_with(".."))
}

/// The range with these bounds.
fn range_between(start: Option<Value>, end: Option<Value>, is_inclusive: bool) -> Kind {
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

fn given_twice(span: Span, name: &str) -> Problem {
    Problem::at(span, format!("`{name}` is given twice")).hint("keep one of them")
}

struct Leaf;

macro_rules! leaves {
    ($($visit:ident($value:ident: $type:ty) => $kind:expr,)*) => {$(
        fn $visit<E>(self, $value: $type) -> Result<Kind, E> {
            Ok($kind)
        }
    )*};
}

impl de::Visitor<'_> for Leaf {
    type Value = Kind;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a truth value, text or bytes")
    }

    leaves! {
        visit_bool(value: bool) => Kind::Bool(value),
        visit_i64(value: i64) => Kind::Int(value.into()),
        visit_u64(value: u64) => Kind::Int(value.into()),
        visit_i128(value: i128) => Kind::Int(value),
        visit_u128(value: u128) => Kind::of_u128(value),
        visit_bytes(value: &[u8]) => Kind::of_bytes(value),
        visit_f64(value: f64) => Kind::Float(value),
        visit_str(value: &str) => Kind::Text(value.to_owned()),
    }
}
