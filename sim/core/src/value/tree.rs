//! The tree itself.

use std::borrow::Cow;

use super::{Problem, Sources, Span, Spanned, range};

/// The name of a field, struct or variant. It is empty for `(1, 2)` and `(a: 1)`.
pub type Name = Cow<'static, str>;

/// A RON value, and where it was written. Positions play no part in equality.
///
/// ```
/// # mod waylay { pub use waylay_core::*; }
/// use serde::{Deserialize, Serialize};
/// use waylay::value::Value;
///
/// #[derive(Debug, PartialEq, Serialize, Deserialize)]
/// enum Event {
///     Hit { damage: u32 },
/// }
///
/// let tree = Value::of(&Event::Hit { damage: 3 })?;
/// assert_eq!(tree.to_string(), "Hit(damage: 3)");
/// assert_eq!(tree.field("damage").and_then(Value::as_f64), Some(3.0));
/// assert_eq!(tree.read::<Event>()?, Event::Hit { damage: 3 });
/// # Ok::<(), waylay::value::Problem>(())
/// ```
#[derive(Clone, Debug)]
pub struct Value {
    /// What it is.
    pub kind: Kind,
    /// Where it was written.
    pub span: Span,
}

/// The shapes that a [`Value`] can have. `Some(x)` is kept as `x`, unless `x` is `None`.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `None`
    None,
    /// `true`
    Bool(bool),
    /// `7`
    Int(i128),
    /// `0.5`
    Float(f64),
    /// `"text"`
    Text(String),
    /// `[a, b]`
    List(Vec<Value>),
    /// `{key: value}`
    Map(Vec<(Value, Value)>),
    /// `(a, b)`, `Name(a, b)`, `Name` or `()`
    Tuple(Name, Vec<Value>),
    /// `(field: a)` or `Name(field: a)`
    Record(Name, Vec<Field>),
}

impl Kind {
    /// A number that is too large for [`Kind::Int`] is kept as its digits.
    pub(super) fn of_u128(number: u128) -> Kind {
        i128::try_from(number).map_or_else(|_| Kind::Text(number.to_string()), Kind::Int)
    }

    /// Bytes are a list of numbers, however they were written.
    pub(super) fn of_bytes(bytes: &[u8]) -> Kind {
        Kind::List(bytes.iter().map(|&byte| Kind::Int(byte.into()).into()).collect())
    }
}

/// One `name: value` of a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The field's name.
    pub name: Spanned<Name>,
    /// Its value.
    pub value: Value,
}

impl Field {
    /// A field that was written nowhere.
    pub fn new(name: impl Into<Name>, value: Value) -> Field {
        Field { name: name.into().into(), value }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.kind == other.kind
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Value {
        Value { kind, span: Span::NOWHERE }
    }
}

/// `()`: a section that was left out.
impl Default for Value {
    fn default() -> Value {
        Kind::Tuple(Name::default(), Vec::new()).into()
    }
}

impl Value {
    /// The struct or variant name, or `""`.
    pub fn name(&self) -> &str {
        match &self.kind {
            Kind::Tuple(name, _) | Kind::Record(name, _) => name,
            _ => "",
        }
    }

    /// The name, with the place where it stands.
    pub fn spanned_name(&self) -> Spanned<&str> {
        let name = self.as_str().unwrap_or(self.name());
        let is_call = !self.name().is_empty();
        Spanned { value: name, span: if is_call { self.span.first(name.len()) } else { self.span } }
    }

    /// This as the contents of a `Some`, which is spelt out only where `None` would be misread.
    pub(super) fn into_some(self) -> Value {
        if self.is_none() || self.spelt_out_some().is_some() {
            Value { span: self.span, kind: Kind::Tuple("Some".into(), vec![self]) }
        } else {
            self
        }
    }

    /// What is inside, if this is a `Some` that is spelt out.
    pub(super) fn spelt_out_some(&self) -> Option<&Value> {
        match &self.kind {
            Kind::Tuple(name, items) if name == "Some" && items.len() == 1 => items.first(),
            _ => None,
        }
    }

    /// Whether this is written `None`, as an enum's own variant of that name is too.
    #[doc(hidden)]
    pub fn is_none(&self) -> bool {
        match &self.kind {
            Kind::Tuple(name, items) => name == "None" && items.is_empty(),
            kind => matches!(kind, Kind::None),
        }
    }

    /// Whether this is a range, and not some variant that has the same name.
    pub(super) fn is_range(&self) -> bool {
        let Kind::Record(name, fields) = &self.kind else { return false };
        let is_bound = |field: &Field| matches!(&**field.name, "start" | "end");
        range::form(name).is_some() && fields.iter().all(is_bound)
    }

    /// Text, whether quoted or a bare word.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            Kind::Tuple(name, items) if items.is_empty() && !name.is_empty() => Some(name),
            _ => None,
        }
    }

    /// A number of either kind.
    pub fn as_f64(&self) -> Option<f64> {
        match self.kind {
            Kind::Int(number) => Some(number as f64),
            Kind::Float(number) => Some(number),
            _ => None,
        }
    }

    /// The named fields, if this has that shape. `Name` and `()` have none, and `Name((a: 1))` is
    /// the same as `Name(a: 1)`.
    pub fn as_fields(&self) -> Option<&[Field]> {
        match &self.kind {
            Kind::Record(_, fields) => Some(fields),
            Kind::Tuple(_, items) => match items.as_slice() {
                [] => Some(&[]),
                [inner @ Value { kind: Kind::Record(_, fields), .. }] if !inner.is_range() => {
                    Some(fields)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.as_fields()?.iter().find(|field| *field.name == name).map(|field| &field.value)
    }

    /// Takes the field called `name` out of a record.
    pub fn take_field(&mut self, name: &str) -> Option<Value> {
        let Kind::Record(_, fields) = &mut self.kind else { return None };
        Some(fields.remove(fields.iter().position(|field| *field.name == name)?).value)
    }

    /// The items of a list.
    pub fn items(&self) -> Result<&[Value], Problem> {
        match &self.kind {
            Kind::List(items) => Ok(items),
            _ => Err(self.not_a("a list").hint("put it between [ and ]")),
        }
    }

    /// The `N` arguments of a call such as `At("1s", Heal)`. `usage` shows the right form.
    pub fn arguments<const N: usize>(&self, usage: &str) -> Result<&[Value; N], Problem> {
        let items = match &self.kind {
            Kind::Tuple(_, items) => items.as_slice().try_into().ok(),
            _ => None,
        };
        items.ok_or_else(|| {
            let values = if N == 1 { "value" } else { "values" };
            let what = if self.name().is_empty() {
                "this".to_owned()
            } else {
                format!("`{}`", self.name())
            };
            Problem::at(self.span, format!("{what} takes {N} {values}, without names"))
                .hint(format!("write it like {usage}"))
        })
    }

    /// The complaint that this is not `expected`.
    pub fn not_a(&self, expected: impl std::fmt::Display) -> Problem {
        let found = match &self.kind {
            Kind::List(_) => "a list".to_owned(),
            Kind::Map(_) => "a map".to_owned(),
            Kind::Record(name, _) if name.is_empty() => "named fields".to_owned(),
            Kind::Tuple(name, items) if name.is_empty() => {
                format!("{} values in brackets", items.len())
            }
            Kind::Tuple(name, _) | Kind::Record(name, _) => format!("`{name}`"),
            _ => self.to_string(),
        };
        Problem::at(self.span, format!("expected {expected}, found {found}"))
    }

    /// The values directly inside this one, but for the keys of a map.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, fields, entries): (&[_], &[_], &[_]) = match &self.kind {
            Kind::List(items) | Kind::Tuple(_, items) => (items, &[], &[]),
            Kind::Record(_, fields) => (&[], fields, &[]),
            Kind::Map(entries) => (&[], &[], entries),
            _ => (&[], &[], &[]),
        };
        let named = fields.iter().map(|field| &field.value);
        items.iter().chain(named).chain(entries.iter().map(|(_, value)| value))
    }

    /// How [late](Sources::lateness) the latest part of this was given.
    #[doc(hidden)]
    pub fn lateness(&self, sources: &Sources) -> u32 {
        self.children()
            .map(|child| child.lateness(sources))
            .fold(sources.lateness(self.span), u32::max)
    }

    /// Whether part of this has been changed by an override, or by a file that extends its own.
    #[doc(hidden)]
    pub fn is_amended(&self, sources: &Sources) -> bool {
        self.lateness(sources) > sources.lateness(self.span)
    }

    /// Calls `visit` on this value and on everything inside it.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        visit(self);
        match &mut self.kind {
            Kind::List(items) | Kind::Tuple(_, items) => {
                items.iter_mut().for_each(|item| item.walk_mut(visit))
            }
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.walk_mut(visit)),
            Kind::Record(_, fields) => {
                fields.iter_mut().for_each(|field| field.value.walk_mut(visit))
            }
            _ => {}
        }
    }
}
