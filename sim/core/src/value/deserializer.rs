//! A [`Value`] as a serde `Deserializer`, which gives each problem its place.
//!
//! Reading is never hot, and is compiled again for each type that is read. `#[inline(never)]` keeps
//! each type's code out of the types around it, which would otherwise be slow to optimise.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::blank::{Blank, Variant};
use super::ignored::{self, POISON};
use super::nones::Nones;
use super::spanned::SPANNED;
use super::spelling::same_word;
use super::{Field, Kind, Name, Problem, Spanned, Value, range};

impl de::Error for Problem {
    fn custom<T: Display>(message: T) -> Problem {
        ignored::count_error();
        Problem::new(message.to_string())
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Problem {
        Problem::custom(format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Problem {
        Problem::invalid_type(found, expected)
    }

    fn missing_field(field: &'static str) -> Problem {
        ignored::count_error();
        Problem::missing(field)
    }
}

/// Reads a value as some type, and keeps the result if it is told to.
pub(super) type Read<'a> = &'a dyn Fn(Reader<'_>, bool) -> Result<(), Problem>;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub value: &'a Value,
    pub taken: &'a [&'static str],
    /// What stands in for whatever is left out, if anything does.
    pub blank: Option<Blank<'a>>,
    /// Whether serde's buffer gets a name as a variant, and `(5)` as a newtype.
    pub keeps_names: bool,
    pub nones: &'a Nones,
}

impl<'a> Reader<'a> {
    #[inline(never)]
    pub fn read<T: DeserializeOwned>(self) -> Result<T, Problem> {
        self.place(T::deserialize(self))
    }

    /// Reads this value, and refuses any field in it that the type ignores.
    pub fn read_all(self, read: Read<'_>) -> Result<(), Problem> {
        ignored::read_all(
            self.value,
            || read(self, true),
            |value| read(Reader { value, ..self }, false),
        )
    }

    /// The reader of something inside this value.
    fn of<'b>(self, value: &'b Value) -> Reader<'b>
    where
        'a: 'b,
    {
        Reader {
            value,
            taken: &[],
            blank: self.blank,
            keeps_names: self.keeps_names,
            nones: self.nones,
        }
    }

    /// The blank for the contents of this variant, if it is written without them.
    fn blank_contents(self) -> Option<Blank<'a>> {
        self.blank.filter(|_| self.value.as_str().is_some())
    }

    /// Gives a problem this value's position, unless something inside it has claimed it.
    fn place<T>(self, result: Result<T, Problem>) -> Result<T, Problem> {
        result.map_err(|problem| self.place_problem(problem))
    }

    fn place_problem(self, problem: Problem) -> Problem {
        // A struct that judges its fields together may be objecting to a blank.
        let may_be_blank = self.blank.is_some()
            && self.value.as_fields().is_some()
            && self.value.as_str().is_none();
        let is_excused = may_be_blank && !problem.is_placed();
        if is_excused { problem.into_omission() } else { problem }.or_at(self.value.span)
    }

    /// `result`, unless it failed only because this variant was written without its contents.
    fn unless_bare<T>(self, result: Result<T, Problem>) -> Result<T, Problem> {
        result.map_err(|problem| match self.value.as_str() {
            Some(name) if !problem.is_omission() => {
                Problem::new(format!("what `{name}` holds is missing"))
                    .into_omission()
                    .hint(format!("write {name}(...)"))
                    .or_at(self.value.span)
            }
            _ => problem,
        })
    }

    fn integer<T: TryFrom<i128> + Display>(self, least: T, most: T) -> Result<T, Problem> {
        let whole = match self.value.kind {
            Kind::Int(number) => number,
            Kind::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => number as i128,
            _ => return Err(self.value.not_a("a whole number")),
        };
        T::try_from(whole)
            .map_err(|_| self.value.not_a(format_args!("a whole number from {least} to {most}")))
    }

    fn float(self, most: f64) -> Result<f64, Problem> {
        match self.value.as_f64() {
            Some(number) if number.abs() <= most => Ok(number),
            Some(_) => Err(self.value.not_a("a finite number")),
            None => Err(self.value.not_a("a number")),
        }
    }

    fn not_fields(self, known: &[&str]) -> Problem {
        let some = &known[..known.len().min(4)];
        self.value.not_a("named fields").hint(format!("write ({}: ...)", some.join(": ..., ")))
    }

    /// Gives this to serde's buffer as a newtype, or as a variant with its contents.
    fn with_name<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let (name, span) = (self.value.name(), self.value.span);
        let contents = match &self.value.kind {
            Kind::Tuple(_, items) if items.len() == 1 => items[0].clone(),
            Kind::Tuple(_, items) => Value { kind: Kind::List(items.clone()), span },
            Kind::Record(_, fields) => {
                Value { kind: Kind::Record("".into(), fields.clone()), span }
            }
            _ => Value::default(),
        };
        match name {
            "" => visitor.visit_newtype_struct(self.of(&contents)),
            _ => {
                visitor.visit_map(MapDeserializer::new(std::iter::once((name, self.of(&contents)))))
            }
        }
    }

    /// Whether this is written as only a newtype, or a variant with contents, can be.
    fn may_need_name(self) -> bool {
        match &self.value.kind {
            Kind::Tuple(name, items) if name.is_empty() => items.len() == 1,
            Kind::Tuple(name, items) => !items.is_empty() && name != "Some",
            Kind::Record(name, _) => !name.is_empty() && name != POISON && !self.value.is_range(),
            _ => false,
        }
    }

    #[inline(never)]
    fn items<'de, V: Visitor<'de>>(
        self,
        items: &'a [Value],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.place(
            SeqDeserializer::new(items.iter().map(|item| self.of(item))).deserialize_any(visitor),
        )
    }

    #[inline(never)]
    fn fields<'de, V: Visitor<'de>>(
        self,
        fields: &'a [Field],
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let written = fields.iter().filter(|field| !self.nones.leaves_out(field, known));
        let written = written
            .map(|field| (field.name.as_ref(), Entry::Field(field, known, self.of(&field.value))));
        let blanks = self.blank.into_iter().flat_map(|blank| {
            let is_left_out = |name: &&str| fields.iter().all(|field| *field.name != *name);
            blank.fills(known).filter(is_left_out).map(move |name| (name, Entry::Blank(blank)))
        });
        self.place(visitor.visit_map(Placed::new(written.chain(blanks))))
    }
}

impl<'de> IntoDeserializer<'de, Problem> for Reader<'_> {
    type Deserializer = Self;
    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($deserialize:ident $visit:ident $type:ty,)*) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            self.place(visitor.$visit(self.integer(<$type>::MIN, <$type>::MAX)?))
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.place(match &self.value.kind {
            _ if self.keeps_names && self.may_need_name() && ignored::is_buffer::<V::Value>() => {
                self.with_name(visitor)
            }
            Kind::None => visitor.visit_none(),
            Kind::Bool(value) => visitor.visit_bool(*value),
            Kind::Int(0..) => self.deserialize_u64(visitor),
            Kind::Int(_) => self.deserialize_i64(visitor),
            Kind::Float(_) => self.deserialize_f64(visitor),
            Kind::Text(text) => visitor.visit_str(text),
            Kind::Tuple(name, items) if items.is_empty() && name.is_empty() => visitor.visit_unit(),
            Kind::Tuple(name, items) if items.is_empty() => visitor.visit_str(name),
            Kind::List(items) | Kind::Tuple(_, items) => self.items(items, visitor),
            Kind::Record(name, _) if name == POISON => visitor.visit_bytes(&[0xff]),
            Kind::Record(_, fields) => self.fields(fields, &[], visitor),
            Kind::Map(entries) => {
                visitor.visit_map(Placed::new(entries.iter().map(|(key, value)| {
                    (self.of(key), Entry::OfMap(key.as_str(), self.of(value)))
                })))
            }
        })
    }

    integers! {
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64,
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let digits = self.value.as_str().and_then(|text| text.parse().ok());
        let large = digits.filter(|&number| i128::try_from(number).is_err());
        self.place(visitor.visit_u128(large.map_or_else(|| self.integer(0, u128::MAX), Ok)?))
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let Kind::List(items) = &self.value.kind else { return self.deserialize_any(visitor) };
        let bytes = items.iter().map(|item| self.of(item).integer(0, u8::MAX));
        self.place(visitor.visit_byte_buf(bytes.collect::<Result<_, _>>()?))
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.place(visitor.visit_f32(self.float(f32::MAX.into())? as f32))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.place(visitor.visit_f64(self.float(f64::MAX)?))
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let text = self.value.as_str().ok_or_else(|| self.value.not_a("text in quotes"))?;
        self.place(visitor.visit_str(text))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.place(if self.value.kind == Kind::None {
            visitor.visit_none()
        } else {
            visitor.visit_some(self.value.spelt_out_some().map_or(self, |inner| self.of(inner)))
        })
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        de::VariantAccess::unit_variant(self)?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.place(match &self.value.kind {
            _ if name == SPANNED => {
                let span = self.value.span;
                let key = SeqDeserializer::new([span.source, span.start, span.end].into_iter());
                visitor.visit_map(MapDeserializer::new(std::iter::once((key, self))))
            }
            Kind::Tuple(written, items)
                if (written == name || written.is_empty()) && items.len() == 1 =>
            {
                visitor.visit_newtype_struct(self.of(&items[0]))
            }
            _ => visitor.visit_newtype_struct(self),
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.items(self.value.items()?, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        match &self.value.kind {
            Kind::List(items) | Kind::Tuple(_, items) if items.len() == len => {
                self.items(items, visitor)
            }
            // Its brackets may have been taken for those of a newtype around it.
            _ if len == 1 => self.items(std::slice::from_ref(self.value), visitor),
            _ => Err(self.value.not_a(format_args!("{len} values in brackets"))),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let written = self.value.name();
        if let Some(form) = range::form(name).filter(|_| written != name && !written.is_empty()) {
            return Err(self.value.not_a(format_args!("a range such as {form}")));
        }
        if self.value.as_fields().is_none() || !(written.is_empty() || written == name) {
            return Err(self.not_fields(known));
        }
        de::VariantAccess::struct_variant(self, known, visitor)
    }

    #[inline(never)]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        if self.value.kind == Kind::None && variants.contains(&"None") {
            return self.place(visitor.visit_enum(Variant("None", self.of(&Value::default()))));
        }
        let written = self.value.spanned_name();
        if written.is_empty() {
            return Err(self.value.not_a(format_args!("one of {}", variants.join(", "))));
        }
        let exact = variants.iter().find(|variant| **variant == *written);
        let variant =
            exact.or_else(|| variants.iter().find(|variant| same_word(variant, &written)));
        let unknown = || {
            Problem::at(written.span, format!("`{written}` is not a choice here"))
                .suggest(&written, variants)
        };
        self.place(visitor.visit_enum(Variant(variant.ok_or_else(unknown)?, self)))
    }

    serde::forward_to_deserialize_any! { bool char map identifier }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = Problem;

    fn unit_variant(self) -> Result<(), Problem> {
        match self.value.as_fields() {
            Some([]) => Ok(()),
            _ if self.value.as_str().is_some() => Ok(()),
            _ => Err(Problem::at(self.value.span, "this takes no settings")
                .hint(format!("write just `{}`", self.value.name()))),
        }
    }

    #[inline(never)]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Problem> {
        if let Some(blank) = self.blank_contents() {
            return seed.deserialize(blank).map_err(Problem::into_omission);
        }
        let kind = match &self.value.kind {
            Kind::Tuple(_, items) if items.len() == 1 => {
                return self.of(&items[0]).place(seed.deserialize(self.of(&items[0])));
            }
            Kind::Tuple(_, items) => Kind::Tuple(Name::default(), items.clone()),
            Kind::Record(_, fields) => Kind::Record(Name::default(), fields.clone()),
            _ => Value::default().kind,
        };
        self.unless_bare(seed.deserialize(self.of(&Value { kind, span: self.value.span })))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Problem> {
        match self.blank_contents() {
            Some(blank) => blank.deserialize_tuple(len, visitor).map_err(Problem::into_omission),
            None => self.unless_bare(self.deserialize_tuple(len, visitor)),
        }
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        // A variant's name in quotes stands for that variant with its defaults.
        let is_bare = self.value.as_str().is_some();
        let fields = if is_bare {
            &[]
        } else {
            self.value.as_fields().ok_or_else(|| self.not_fields(known))?
        };
        match fields.iter().find(|field| !known.contains(&field.name.as_ref())) {
            Some(field) => Err(unknown_field(&field.name, known.iter().chain(self.taken))),
            None => self.fields(fields, known, visitor),
        }
    }
}

pub(super) fn unknown_field<'a>(
    name: &Spanned<Name>,
    known: impl Iterator<Item = &'a &'static str>,
) -> Problem {
    Problem::at(name.span, format!("there is no field called `{name}` here")).suggest(name, known)
}

/// The value of one field.
enum Entry<'a> {
    /// With the fields that its struct has said it knows, if it has said.
    Field(&'a Field, &'static [&'static str], Reader<'a>),
    /// With its key, if that is text.
    OfMap(Option<&'a str>, Reader<'a>),
    Blank(Blank<'a>),
}

/// A map's entries. An error that a type raises after reading its value gets that value's place.
struct Placed<'a, I> {
    entries: I,
    value: Option<Entry<'a>>,
}

impl<I> Placed<'_, I> {
    fn new(entries: I) -> Self {
        Placed { entries, value: None }
    }
}

impl<'de, 'a, K, I> de::MapAccess<'de> for Placed<'a, I>
where
    K: IntoDeserializer<'de, Problem>,
    I: Iterator<Item = (K, Entry<'a>)>,
{
    type Error = Problem;

    #[inline(never)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Problem> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = Some(value);
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Problem> {
        match self.value.take().ok_or_else(|| Problem::new("a value was read before its key"))? {
            Entry::Field(field, known, value) => {
                if known.is_empty() {
                    ignored::note_field::<S::Value>(&field.name);
                }
                let result = value.place(seed.deserialize(value));
                value.nones.note(field, known, result.is_err(), ignored::is_buffer::<S::Value>());
                result
            }
            Entry::OfMap(name, value) => {
                name.into_iter().for_each(ignored::note_field::<S::Value>);
                value.place(seed.deserialize(value))
            }
            Entry::Blank(blank) => seed.deserialize(blank).map_err(Problem::into_omission),
        }
    }
}
