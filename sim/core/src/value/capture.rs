//! From any serde type to the tree: how events and states lose their game's types.

use serde::ser::{self, Serialize};

use super::{Field, Kind, Name, Problem, Value, is_in_hash_order};

impl Value {
    /// The tree of `data`. Variants keep their names and structs do not, and maps and hash sets
    /// are sorted, so that hash order never shows.
    pub fn of<T: Serialize + ?Sized>(data: &T) -> Result<Value, Problem> {
        data.serialize(Capture)
    }
}

impl ser::Error for Problem {
    fn custom<T: std::fmt::Display>(message: T) -> Problem {
        Problem::new(message.to_string())
    }
}

type Captured = Result<Value, Problem>;

struct Capture;

macro_rules! leaves {
    ($($serialize:ident($value:ident: $type:ty) => $kind:expr,)*) => {$(
        fn $serialize(self, $value: $type) -> Captured {
            Ok($kind.into())
        }
    )*};
}

impl ser::Serializer for Capture {
    type Ok = Value;
    type Error = Problem;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeTupleStruct = Items;
    type SerializeTupleVariant = Items;
    type SerializeMap = Entries;
    type SerializeStruct = Record;
    type SerializeStructVariant = Record;

    leaves! {
        serialize_bool(value: bool) => Kind::Bool(value),
        serialize_i8(value: i8) => Kind::Int(value.into()),
        serialize_i16(value: i16) => Kind::Int(value.into()),
        serialize_i32(value: i32) => Kind::Int(value.into()),
        serialize_i64(value: i64) => Kind::Int(value.into()),
        serialize_i128(value: i128) => Kind::Int(value),
        serialize_u8(value: u8) => Kind::Int(value.into()),
        serialize_u16(value: u16) => Kind::Int(value.into()),
        serialize_u32(value: u32) => Kind::Int(value.into()),
        serialize_u64(value: u64) => Kind::Int(value.into()),
        serialize_u128(value: u128) => Kind::of_u128(value),
        // By way of text, so that 0.1 stays 0.1 and does not become 0.10000000149.
        serialize_f32(value: f32) => Kind::Float(value.to_string().parse().unwrap_or(value.into())),
        serialize_f64(value: f64) => Kind::Float(value),
        serialize_char(value: char) => Kind::Text(value.into()),
        serialize_str(value: &str) => Kind::Text(value.into()),
        serialize_bytes(value: &[u8]) => Kind::of_bytes(value),
        serialize_unit_struct(name: &'static str) => Kind::Tuple(name.into(), Vec::new()),
    }

    fn serialize_none(self) -> Captured {
        Ok(Kind::None.into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Captured {
        Value::of(value).map(Value::into_some)
    }

    fn serialize_unit(self) -> Captured {
        Ok(Value::default())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Captured {
        self.serialize_unit_struct(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Captured {
        Value::of(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Captured {
        Ok(match Value::of(value)?.kind {
            Kind::Record(inner, fields) if inner.is_empty() => {
                Kind::Record(name.into(), fields).into()
            }
            kind => Kind::Tuple(name.into(), vec![kind.into()]).into(),
        })
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Items, Problem> {
        Ok(Items(None, Vec::with_capacity(len.unwrap_or(0))))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Captured {
        let items = items.into_iter();
        let mut list = Vec::with_capacity(items.size_hint().0);
        for item in items {
            list.push(Value::of(&item)?);
        }
        if is_in_hash_order::<I>() {
            list.sort_by_cached_key(sort_key);
        }
        Ok(Kind::List(list).into())
    }

    fn serialize_tuple(self, len: usize) -> Result<Items, Problem> {
        self.serialize_tuple_variant("", 0, "", len)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Items, Problem> {
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Items, Problem> {
        Ok(Items(Some(name.into()), Vec::with_capacity(len)))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries, Problem> {
        Ok(Entries::default())
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Record, Problem> {
        self.serialize_struct_variant("", 0, "", len)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Record, Problem> {
        Ok(Record(name.into(), Vec::with_capacity(len)))
    }
}

/// A tuple with its name, or a list.
struct Items(Option<Name>, Vec<Value>);

macro_rules! items {
    ($($trait:ident::$add:ident),*) => {$(
        impl ser::$trait for Items {
            type Ok = Value;
            type Error = Problem;

            fn $add<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Problem> {
                self.1.push(Value::of(item)?);
                Ok(())
            }

            fn end(self) -> Captured {
                Ok(match self {
                    Items(Some(name), items) => Kind::Tuple(name, items).into(),
                    Items(None, items) => Kind::List(items).into(),
                })
            }
        }
    )*};
}

items!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

struct Record(Name, Vec<Field>);

macro_rules! records {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Record {
            type Ok = Value;
            type Error = Problem;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Problem> {
                self.1.push(Field::new(name, Value::of(value)?));
                Ok(())
            }

            fn end(self) -> Captured {
                Ok(Kind::Record(self.0, self.1).into())
            }
        }
    )*};
}

records!(SerializeStruct, SerializeStructVariant);

#[derive(Default)]
struct Entries {
    key: Value,
    entries: Vec<(Value, Value)>,
}

impl ser::SerializeMap for Entries {
    type Ok = Value;
    type Error = Problem;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Problem> {
        self.key = Value::of(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Problem> {
        self.entries.push((std::mem::take(&mut self.key), Value::of(value)?));
        Ok(())
    }

    fn end(mut self) -> Captured {
        self.entries.sort_by_cached_key(|(key, _)| sort_key(key));
        Ok(Kind::Map(self.entries).into())
    }
}

fn sort_key(key: &Value) -> (i128, String) {
    match key.kind {
        Kind::Int(number) => (number, String::new()),
        _ => (0, key.to_string()),
    }
}
