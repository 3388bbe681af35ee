//! From the tree to text: RON on one line or laid out, and JSON through serde.

use std::fmt::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Field, Kind, Value};

/// The width that laid-out RON keeps to, where it can.
const WIDTH: usize = 100;

/// RON on one line. With `{:#}`, RON laid out over as many lines as it needs.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let indent = f.alternate().then_some(0);
        self.write(f, indent)
    }
}

/// One item between brackets, with what comes before its colon, if anything.
enum Item<'a> {
    Bare(&'a Value),
    Field(&'a Field),
    Entry(&'a (Value, Value)),
}

impl Value {
    /// Appends this to `text` as RON on one line, faster than `write!`.
    #[doc(hidden)]
    pub fn append_to(&self, text: &mut String) {
        self.write(text, None).expect("a string takes any text");
    }

    fn write(&self, out: &mut impl Write, indent: Option<usize>) -> fmt::Result {
        // One line is too long if it leaves no room for the name of the field that holds it.
        let indent = indent.filter(|indent| indent + 16 + self.to_string().len() > WIDTH);
        match &self.kind {
            Kind::None => out.write_str("None"),
            Kind::Bool(value) => write!(out, "{value}"),
            Kind::Int(number) => write!(out, "{number}"),
            Kind::Float(number) => write!(out, "{number:?}"),
            Kind::Text(text) => quoted(out, text),
            Kind::Tuple(name, items) if items.is_empty() && !name.is_empty() => {
                identifier(out, name)
            }
            Kind::List(items) => {
                bracketed(out, "", ['[', ']'], items.iter().map(Item::Bare), indent)
            }
            Kind::Map(entries) => {
                bracketed(out, "", ['{', '}'], entries.iter().map(Item::Entry), indent)
            }
            Kind::Tuple(name, items) => {
                bracketed(out, name, ['(', ')'], items.iter().map(Item::Bare), None)
            }
            Kind::Record(name, fields) => {
                bracketed(out, name, ['(', ')'], fields.iter().map(Item::Field), indent)
            }
        }
    }
}

/// `{:?}` would do, but what it escapes changes with the compiler's Unicode tables.
fn quoted(out: &mut impl Write, text: &str) -> fmt::Result {
    let is_special = |c: char| c == '"' || c == '\\' || c.is_control();
    out.write_char('"')?;
    if text.contains(is_special) {
        text.chars().try_for_each(|c| {
            if is_special(c) { write!(out, "{}", c.escape_default()) } else { out.write_char(c) }
        })?;
    } else {
        out.write_str(text)?;
    }
    out.write_char('"')
}

/// A name that serde may have changed: `max-hp` is `r#max-hp`. What RON cannot spell becomes `_`.
#[inline]
fn identifier(out: &mut impl Write, name: &str) -> fmt::Result {
    // Nearly every name is all letters and underscores.
    if name.bytes().all(|byte| (byte | 0x20).is_ascii_lowercase() | (byte == b'_')) {
        out.write_str(name)
    } else {
        out.write_str(&unusual_identifier(name))
    }
}

#[cold]
fn unusual_identifier(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii();
    let is_raw = name.starts_with(|c: char| c.is_ascii_digit()) || !name.chars().all(is_plain);
    let name = name.replace(|c| !is_plain(c) && !".+-".contains(c), "_");
    if is_raw { format!("r#{name}") } else { name }
}

fn bracketed<'a>(
    out: &mut impl Write,
    name: &str,
    [open, close]: [char; 2],
    items: impl Iterator<Item = Item<'a>>,
    indent: Option<usize>,
) -> fmt::Result {
    let inner = indent.map(|indent| indent + 4);
    identifier(out, name)?;
    out.write_char(open)?;
    for (at, item) in items.enumerate() {
        match inner {
            Some(inner) => write!(out, "\n{:inner$}", "")?,
            None if at > 0 => out.write_str(", ")?,
            None => {}
        }
        let value = match item {
            Item::Bare(value) => value,
            Item::Field(field) => {
                identifier(out, &field.name).and_then(|()| out.write_str(": "))?;
                &field.value
            }
            Item::Entry((key, value)) => write!(out, "{key}: ").map(|()| value)?,
        };
        value.write(out, inner)?;
        if inner.is_some() {
            out.write_char(',')?;
        }
    }
    if let Some(indent) = indent {
        write!(out, "\n{:indent$}", "")?;
    }
    out.write_char(close)
}

/// The shape that JSON gives to serde's data: a variant with contents is an object of one key.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.name().is_empty() || self.as_str().is_some() {
            return Contents(self).serialize(serializer);
        }
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry(self.name(), &Contents(self))?;
        map.end()
    }
}

struct Contents<'a>(&'a Value);

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let key = |key: &Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        match &self.0.kind {
            Kind::None => serializer.serialize_none(),
            Kind::Bool(value) => serializer.serialize_bool(*value),
            // Few readers of JSON take a number of over 64 bits, and serde's own tree does not.
            Kind::Int(number) if !(i64::MIN.into()..=u64::MAX.into()).contains(number) => {
                serializer.collect_str(number)
            }
            Kind::Int(number) => serializer.serialize_i128(*number),
            Kind::Float(number) => serializer.serialize_f64(*number),
            Kind::Text(text) => serializer.serialize_str(text),
            Kind::Tuple(name, items) if !name.is_empty() && items.is_empty() => {
                serializer.serialize_str(name)
            }
            Kind::Tuple(name, items) if !name.is_empty() && items.len() == 1 => {
                items[0].serialize(serializer)
            }
            Kind::List(items) | Kind::Tuple(_, items) => serializer.collect_seq(items),
            Kind::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(k, value)| (key(k), value)))
            }
            Kind::Record(_, fields) => {
                serializer.collect_map(fields.iter().map(|field| (&field.name, &field.value)))
            }
        }
    }
}
