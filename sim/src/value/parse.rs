//! From RON text to the tree.
//!
//! `ron` does all of the parsing. Its `RawValue` hands back each child as a slice of the source,
//! which gives the child's position, and its first word is the variant's name.

use std::collections::BTreeSet;
use std::fmt;

use ron::error::{Error, Position, SpannedError};
use ron::value::RawValue;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny};

use super::{Field, Kind, Problem, Span, Spanned, Value};

/// How deeply values may nest. `ron` counts two levels for each of these.
const MAX_DEPTH: usize = 48;

impl Value {
    /// Parses `text`, which stands at `span` of its [`Sources`](super::Sources).
    pub fn parse(text: &str, span: Span) -> Result<Value, Problem> {
        // The final line break closes a comment on the last line.
        let text = &format!("{text}\n");
        let parser = Parser { text, span };
        let options = ron::Options::default().with_recursion_limit(2 * MAX_DEPTH);
        options.from_str::<IgnoredAny>(text).map_err(|error| parser.syntax(text, error))?;
        let after_attributes =
            ron::Deserializer::from_str(text).map_err(|error| parser.syntax(text, error))?;
        let body = &text[text.len() - after_attributes.remainder().len()..];
        parser.value(RawValue::from_ron(body).map_err(|error| parser.syntax(body, error))?)
    }
}

struct Parser<'a> {
    text: &'a str,
    span: Span,
}

impl Parser<'_> {
    fn span_of(&self, slice: &str) -> Span {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        self.span.part(start..start + slice.len())
    }

    fn value(&self, raw: &RawValue) -> Result<Value, Problem> {
        let text = raw.trim().get_ron();
        let span = self.span_of(text);
        let (name, rest) = split_name(text);
        let shallow = match rest {
            "" => Shallow::Items(Vec::new()),
            _ => ron::from_str(rest).map_err(|error| self.syntax(rest, error))?,
        };
        let values = |raws: Vec<&RawValue>| {
            raws.into_iter().map(|raw| self.value(raw)).collect::<Result<Vec<_>, _>>()
        };
        let kind = match shallow {
            // Left to choose a type, `ron` narrows a float where that loses nothing in its view.
            Shallow::Leaf(Kind::Float(narrowed)) => {
                Kind::Float(ron::from_str(text).unwrap_or(narrowed))
            }
            Shallow::Leaf(kind) => kind,
            Shallow::Items(_) if name == "None" => Kind::None,
            Shallow::Items(items) if name == "Some" && items.len() == 1 => {
                return self.value(items[0]);
            }
            Shallow::Items(items) if text.starts_with('[') => Kind::List(values(items)?),
            Shallow::Items(items) => Kind::Tuple(name.to_owned().into(), values(items)?),
            Shallow::Entries if text.starts_with('{') => Kind::Map(self.map(text)?),
            Shallow::Entries if text.ends_with(')') => {
                Kind::Record(name.to_owned().into(), self.fields(rest)?)
            }
            Shallow::Entries => return Err(Problem::at(span, "a range cannot be used here")),
        };
        Ok(Value { kind, span })
    }

    fn fields(&self, text: &str) -> Result<Vec<Field>, Problem> {
        let Entries::<&str>(entries) =
            ron::from_str(text).map_err(|error| self.syntax(text, error))?;
        let mut seen = BTreeSet::new();
        let field = |(name, raw): (&str, &RawValue)| {
            let span = self.span_of(name);
            if !seen.insert(name.to_owned()) {
                return Err(given_twice(span, name));
            }
            Ok(Field {
                name: Spanned { value: name.to_owned().into(), span },
                value: self.value(raw)?,
            })
        };
        entries.into_iter().map(field).collect()
    }

    fn map(&self, text: &str) -> Result<Vec<(Value, Value)>, Problem> {
        let Entries::<&RawValue>(entries) =
            ron::from_str(text).map_err(|error| self.syntax(text, error))?;
        let mut seen = BTreeSet::new();
        let entry = |(key, raw): (&RawValue, &RawValue)| {
            let key = self.value(key)?;
            let name = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            if !seen.insert(name.clone()) {
                return Err(given_twice(key.span, &name));
            }
            Ok((key, self.value(raw)?))
        };
        entries.into_iter().map(entry).collect()
    }

    /// Explains an error that `ron` found in `slice`.
    fn syntax(&self, slice: &str, error: SpannedError) -> Problem {
        let (before, after) = slice.split_at(offset(slice, error.span.end));
        let word = &after[..after.find(|c: char| !c.is_alphanumeric()).unwrap_or(after.len())];
        let number =
            &before[before.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..];
        let next = &after[..after.ceil_char_boundary(word.len().max(1))];
        let problem = Problem::at(self.span_of(next), lowercase_first(&error.code.to_string()));
        match error.code {
            _ if next.starts_with(['“', '”', '„', '‘', '’']) => {
                problem.hint("use straight quotes: \"")
            }
            _ if next == "%" => problem.hint("write a share from 0 to 1: 5% is 0.05"),
            _ if next == "=" => problem.hint("a field is written `name: value`"),
            _ if next == "#" => problem.hint("a comment starts with //"),
            _ if !number.is_empty() && !word.is_empty() => {
                Problem::at(self.span_of(number), "a number with a unit needs quotes")
                    .hint(format!("write \"{number}{word}\""))
            }
            Error::ExceededRecursionLimit => {
                Problem::at(self.span_of(next), format!("values nest more than {MAX_DEPTH} deep"))
            }
            _ if after.trim().is_empty() && before.trim().is_empty() => {
                Problem::at(self.span, "there is nothing here")
            }
            _ if after.trim().is_empty() => {
                let end = before.trim_end();
                Problem::at(
                    self.span_of(&end[end.floor_char_boundary(end.len() - 1)..]),
                    "the text ends too soon",
                )
                .hint("a bracket or a quote is still open")
            }
            Error::ExpectedComma => {
                problem.hint("is a comma or a closing bracket missing before this?")
            }
            Error::ExpectedMapColon => {
                problem.hint("is a colon missing before this, or a quote further up?")
            }
            Error::ExpectedChar => problem.hint("text goes between double quotes"),
            Error::InvalidEscape(_) => problem.hint("write / in a path, or \\\\ for a backslash"),
            Error::TrailingCharacters => {
                problem.hint("is there a closing bracket too many before this?")
            }
            _ => problem,
        }
    }
}

fn given_twice(span: Span, name: &str) -> Problem {
    Problem::at(span, format!("`{name}` is given twice")).hint("keep one of them")
}

fn lowercase_first(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_lowercase() + rest
}

/// The byte offset of a line and column.
fn offset(text: &str, at: Position) -> usize {
    let line_start: usize =
        text.split_inclusive('\n').take(at.line.saturating_sub(1)).map(str::len).sum();
    let column = text[line_start..].char_indices().nth(at.col.saturating_sub(1));
    column.map_or(text.len(), |(bytes, _)| line_start + bytes)
}

/// Splits `Name(...)` after the name. Words that are themselves values have no name.
fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| c.is_whitespace() || "([{\"'/".contains(c)).unwrap_or(text.len());
    let (word, rest) = text.split_at(end);
    let is_name = word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !rest.starts_with(['"', '\''])
        && !matches!(word, "true" | "false" | "inf" | "NaN");
    if is_name { (word.trim_start_matches("r#"), rest) } else { ("", text) }
}

/// One level of a value, with its children still as text.
enum Shallow<'a> {
    Leaf(Kind),
    Items(Vec<&'a RawValue>),
    Entries,
}

impl<'de> Deserialize<'de> for Shallow<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShallowVisitor)
    }
}

struct ShallowVisitor;

macro_rules! leaves {
    ($($visit:ident($value:ident: $type:ty) => $kind:expr,)*) => {$(
        fn $visit<E>(self, $value: $type) -> Result<Self::Value, E> {
            Ok(Shallow::Leaf($kind))
        }
    )*};
}

impl<'de> de::Visitor<'de> for ShallowVisitor {
    type Value = Shallow<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    leaves! {
        visit_bool(value: bool) => Kind::Bool(value),
        visit_i64(value: i64) => Kind::Int(value.into()),
        visit_u64(value: u64) => Kind::Int(value.into()),
        visit_f64(value: f64) => Kind::Float(value),
        visit_str(value: &str) => Kind::Text(value.to_owned()),
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Shallow::Items(Vec::new()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Shallow::Items)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| Shallow::Entries)
    }
}

/// The entries of a record or a map, in order and with any duplicates.
struct Entries<'a, K>(Vec<(K, &'a RawValue)>);

impl<'de, K: Deserialize<'de>> Deserialize<'de> for Entries<'de, K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Entries(Vec::new()))
    }
}

impl<'de, K: Deserialize<'de>> de::Visitor<'de> for Entries<'de, K> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("fields")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
