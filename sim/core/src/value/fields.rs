//! Reading a record one field at a time, for sections that mix several kinds of setting.

use serde::de::DeserializeOwned;

use super::deserializer::unknown_field;
use super::{Field, Kind, Name, Problem, Span, Value};

/// The fields of a record. Each is asked for by name, and any that nobody asks for is an error.
pub struct Fields<'a> {
    fields: &'a [Field],
    span: Span,
    asked: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    /// Starts on `record`.
    pub fn of(record: &'a Value) -> Result<Fields<'a>, Problem> {
        let fields = record
            .as_fields()
            .ok_or_else(|| record.not_a("named fields").hint("write (name: value, ...)"))?;
        Ok(Fields { fields, span: record.span, asked: Vec::new() })
    }

    /// Starts on a section of a scenario, which unlike an action cannot be a bare word.
    pub fn of_section(section: &'a Value) -> Result<Fields<'a>, Problem> {
        match section.as_str() {
            Some(word) => Err(section.not_a("named fields").hint(format!("write ({word}: ...)"))),
            None => Fields::of(section),
        }
    }

    /// The field called `name`, as a tree. `None` counts as left out.
    pub fn value(&mut self, name: &'static str) -> Option<&'a Value> {
        self.asked.push(name);
        self.peek(name)
    }

    /// The same, without counting as having asked for it.
    #[doc(hidden)]
    pub fn peek(&self, name: &str) -> Option<&'a Value> {
        let field = self.fields.iter().find(|field| *field.name == name)?;
        Some(&field.value).filter(|value| value.kind != Kind::None)
    }

    /// The items of the list called `name`; none if it is left out.
    pub fn list(&mut self, name: &'static str) -> Result<&'a [Value], Problem> {
        self.value(name).map_or(Ok(&[]), Value::items)
    }

    /// The field called `name`, if it is there.
    pub fn optional<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>, Problem> {
        self.value(name).map(Value::read).transpose()
    }

    /// The field called `name`, which must be there.
    pub fn required<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T, Problem> {
        self.optional(name)?.ok_or_else(|| Problem::missing(name).or_at(self.span))
    }

    /// Reads the fields that were not asked for as a `T`.
    pub fn rest<T: DeserializeOwned>(self) -> Result<T, Problem> {
        let rest = Kind::Record(Name::default(), self.unasked().cloned().collect());
        Value { kind: rest, span: self.span }.read_beside(&self.asked)
    }

    /// Refuses any field that was not asked for.
    pub fn finish(self) -> Result<(), Problem> {
        self.unasked()
            .next()
            .map_or(Ok(()), |field| Err(unknown_field(&field.name, self.asked.iter())))
    }

    fn unasked(&self) -> impl Iterator<Item = &'a Field> {
        self.fields.iter().filter(|field| !self.asked.contains(&field.name.as_ref()))
    }
}
