//! A value of any type, to stand in for what a pattern leaves out.

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::Problem;

/// How deep a blank goes before it gives up on a type that contains itself.
const MAX_DEPTH: u8 = 8;

/// Reads as 1, as nothing, or as the first variant: whichever the type asks for.
#[derive(Clone, Copy)]
pub(super) struct Blank<'a> {
    /// The fields that structs have been found to need. Any other is left to its default.
    needed: &'a [&'static str],
    depth: u8,
}

impl<'a> Blank<'a> {
    pub fn new(needed: &'a [&'static str]) -> Blank<'a> {
        Blank { needed, depth: 0 }
    }

    /// Those of a struct's `known` fields that need a blank if they are left out.
    pub fn fills(self, known: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
        known.iter().copied().filter(move |name| self.needed.contains(name))
    }

    fn inner(self) -> Result<Blank<'a>, Problem> {
        match self.depth {
            MAX_DEPTH => Err(Problem::new("this type contains itself")),
            depth => Ok(Blank { depth: depth + 1, ..self }),
        }
    }
}

impl<'de> IntoDeserializer<'de, Problem> for Blank<'_> {
    type Deserializer = Self;
    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! leaves {
    ($($($deserialize:ident)* => $visit:ident($($value:expr)?),)*) => {$(
        leaves!(@each $visit ($($value)?) $($deserialize)*);
    )*};
    (@each $visit:ident $arguments:tt $($deserialize:ident)*) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            visitor.$visit $arguments
        }
    )*};
}

impl<'de> Deserializer<'de> for Blank<'_> {
    type Error = Problem;

    /// A type that reads text from people, such as a time, then takes a plain number.
    fn is_human_readable(&self) -> bool {
        false
    }

    leaves! {
        deserialize_any => visit_u8(1),
        deserialize_bool => visit_bool(false),
        deserialize_char => visit_char('a'),
        deserialize_str deserialize_string => visit_str(""),
        // As many as a UUID has.
        deserialize_bytes deserialize_byte_buf => visit_bytes(&[0; 16]),
        deserialize_option => visit_none(),
        deserialize_unit => visit_unit(),
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 identifier ignored_any
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self.inner()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_tuple(0, visitor)
    }

    #[inline(never)]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.inner()?, len)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_struct("", &[], visitor)
    }

    #[inline(never)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let inner = self.inner()?;
        visitor.visit_map(MapDeserializer::new(self.fills(known).map(|name| (name, inner))))
    }

    #[inline(never)]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_enum(Variant(variants.first().copied().unwrap_or_default(), self.inner()?))
    }
}

/// A variant's name, and what reads its contents.
pub(super) struct Variant<A>(pub &'static str, pub A);

impl<'de, A: de::VariantAccess<'de, Error = Problem>> de::EnumAccess<'de> for Variant<A> {
    type Error = Problem;
    type Variant = A;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, A), Problem> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Problem>::new(self.0))?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for Blank<'_> {
    type Error = Problem;

    fn unit_variant(self) -> Result<(), Problem> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Problem> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.deserialize_struct("", known, visitor)
    }
}
