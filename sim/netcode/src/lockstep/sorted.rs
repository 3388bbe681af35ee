//! Serialising a state with its hash tables in order, so that equal states are sent as equal bytes.

use serde::ser::{self, Serialize, Serializer};
use waylay_core::value::is_in_hash_order;

/// A value that serialises as it would alone, but with every hash table in it sorted. It refuses
/// to leave out a field, since what is read by position would then be misread.
pub(super) struct Sorted<T>(pub T);

impl<T: Serialize> Serialize for Sorted<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Sorting(serializer))
    }
}

/// A serialiser, or a part of one, that hands on everything that it is given as [`Sorted`].
struct Sorting<S>(S);

fn sort_key(key: &impl Serialize) -> Vec<u8> {
    // A key that cannot be written is refused when its turn comes.
    postcard::to_stdvec(key).unwrap_or_default()
}

macro_rules! leaves {
    ($($serialize:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $serialize(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$serialize($($argument),*)
        }
    )*};
}

macro_rules! wrappers {
    ($($serialize:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $serialize<T: Serialize + ?Sized>(self, $($argument: $type,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$serialize($($argument,)* &Sorted(value))
        }
    )*};
}

macro_rules! compounds {
    ($($serialize:ident($($argument:ident: $type:ty),*) -> $compound:ident;)*) => {$(
        type $compound = Sorting<S::$compound>;

        #[inline]
        fn $serialize(self, $($argument: $type),*) -> Result<Self::$compound, S::Error> {
            self.0.$serialize($($argument),*).map(Sorting)
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Sorting<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    leaves! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_f32(value: f32);
        serialize_f64(value: f64);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    wrappers! {
        serialize_some();
        serialize_newtype_struct(name: Name);
        serialize_newtype_variant(name: Name, index: u32, variant: Name);
    }

    compounds! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant;
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        let items = items.into_iter().map(Sorted);
        if !is_in_hash_order::<I>() {
            return self.0.collect_seq(items);
        }
        let mut items = Vec::from_iter(items);
        items.sort_by_cached_key(sort_key);
        self.0.collect_seq(items)
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<S::Ok, S::Error> {
        let entries = entries.into_iter().map(|(key, value)| (Sorted(key), Sorted(value)));
        if !is_in_hash_order::<I>() {
            return self.0.collect_map(entries);
        }
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_cached_key(|(key, _)| sort_key(key));
        self.0.collect_map(entries)
    }

    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! parts {
    ($($trait:ident: $($add:ident($($key:ident)?)),*;)*) => {$(
        impl<S: ser::$trait> ser::$trait for Sorting<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(#[inline]
            fn $add<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$add($($key,)? &Sorted(value))
            }

            $(fn skip_field(&mut self, $key: Name) -> Result<(), S::Error> {
                Err(ser::Error::custom(format_args!("`{}` has `skip_serializing_if`", $key)))
            })?)*

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(name);
    SerializeStructVariant: serialize_field(name);
}
