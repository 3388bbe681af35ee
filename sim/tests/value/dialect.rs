//! Whatever the `ron` crate reads as some type, Waylay reads as the same value.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use waylay::value::Value;

use crate::{parse, with};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wrap<T>(T);

/// It takes nothing but bytes, as a key or a hash may.
#[derive(Clone, Debug, PartialEq)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        deserializer.deserialize_bytes(Bytes(Vec::new()))
    }
}

impl Visitor<'_> for Bytes {
    type Value = Bytes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
        Ok(Bytes(bytes.to_vec()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Halt,
    Follow(Id),
    Walk(i8, i8),
    Patrol { posts: Range<u8> },
    Fire(RangeInclusive<f32>),
    Say(Bytes),
    Nested(Wrap<Wrap<Option<Id>>>),
    Single(Wrap<(u8,)>),
    Count(BTreeMap<Id, Wrap<Vec<char>>>),
    Wide(i128, u128),
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    with(text, |value, _| value.read())
}

/// Holds `text` to `ron`'s reading, and to the same after it is printed, and after it is logged.
#[track_caller]
fn agrees<T: DeserializeOwned + Serialize + PartialEq + Debug>(text: &str) {
    let expected: T = ron::from_str(text).unwrap();
    let tree = parse(text).unwrap();
    assert_eq!(parse(&format!("{tree:#}")).as_ref(), Ok(&tree));
    for text in [text, &tree.to_string(), &Value::of(&expected).unwrap().to_string()] {
        assert_eq!(read::<T>(text).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn a_newtype_may_have_brackets_without_its_name() {
    agrees::<Id>("(5)");
    agrees::<Id>("Id(5,)");
    agrees::<Vec<Option<Wrap<Id>>>>("[Some(((5))), Some(Wrap((6))), None]");
    agrees::<Wrap<(u8, u8)>>("((1, 2))");
    agrees::<Wrap<(u8,)>>("((1,))");
    agrees::<Wrap<Order>>("(Follow((5)))");
    assert_eq!(read("(1,)"), Ok(Wrap((1u8,))));
}

#[test]
fn a_byte_string_is_its_bytes() {
    for text in [r#"b"""#, r#"b"a\x00\xff\n\u{e9}""#, r##"br#"a"b\"#"##, r#"br"(""#] {
        agrees::<Bytes>(text);
    }
    agrees::<u8>("b'a'");
    assert_eq!(read(r#"b"hi""#), Ok(vec![104u8, 105]));
    assert!(read::<Bytes>("[256]").unwrap_err().contains("from 0 to 255"));
}

#[test]
fn a_range_is_read_as_its_own_kind_and_no_other() {
    agrees::<Range<i8>>("-3..+5");
    agrees::<Range<f64>>("0.1..1e3");
    agrees::<RangeInclusive<u8>>("b'a'..=0x7a");
    agrees::<(RangeFrom<u8>, RangeTo<f64>)>("(1.., ...5)");
    agrees::<BTreeMap<u8, RangeFrom<u8>>>("{1: 2.. /* on */, 3: 4..}");
    for (text, tree) in [("..=7", "RangeToInclusive(end: 7)"), ("..", "RangeFull")] {
        assert_eq!(parse(text), parse(tree));
    }
    assert_eq!(parse("0.0..inf"), parse("Range(start: 0.0, end: inf)"));
    assert_eq!(parse("inf..NaNf32").unwrap().to_string(), "Range(start: inf, end: NaN)");

    assert!(read::<Range<u8>>("1..=5").unwrap_err().contains("a range such as 1..5"));
    assert!(read::<Order>("Fire(1..5)").unwrap_err().contains("a range such as 1..=5"));
    assert!(read::<Range<u8>>("1..500").unwrap_err().contains("test.ron:1:4"));
}

#[test]
fn a_number_may_have_a_base_underscores_and_a_suffix() {
    agrees::<(u128, i128, u128)>(
        "(0xffff_ffff_ffff_ffff_ffff, -1_000_000_000_000_000_000_001, 5u128)",
    );
    agrees::<u128>(&u128::MAX.to_string());
    agrees::<(f64, f64, f32, f64)>("(1_000.1, 0.1f64, 0.1f32, 1e-60)");
}

#[test]
fn a_variant_keeps_its_name_where_serde_buffers_it() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
        Orders(Vec<Order>),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Give { unit: Id, order: Order },
    }

    agrees::<Either>("[Halt, Walk(1, -2), Patrol(posts: 1..3)]");
    let give = Tagged::Give { unit: Id(5), order: Order::Follow(Id(6)) };
    assert_eq!(read(r#"(kind: "Give", unit: (5), order: Follow((6)))"#), Ok(give));
}

fn order() -> impl Strategy<Value = Order> {
    let id = || any::<u32>().prop_map(Id);
    let letters = prop::collection::vec(any::<char>(), 0..3).prop_map(Wrap);
    prop_oneof![
        Just(Order::Halt),
        id().prop_map(Order::Follow),
        any::<(i8, i8)>().prop_map(|(x, y)| Order::Walk(x, y)),
        any::<(u8, u8)>().prop_map(|(start, end)| Order::Patrol { posts: start..end }),
        (-1e9f32..1e9, 0f32..1.0).prop_map(|(start, end)| Order::Fire(start..=end)),
        any::<Vec<u8>>().prop_map(|bytes| Order::Say(Bytes(bytes))),
        prop::option::of(id()).prop_map(|id| Order::Nested(Wrap(Wrap(id)))),
        any::<u8>().prop_map(|only| Order::Single(Wrap((only,)))),
        prop::collection::btree_map(id(), letters, 0..3).prop_map(Order::Count),
        any::<(i128, u128)>().prop_map(|(a, b)| Order::Wide(a, b)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn whatever_ron_writes_is_read_back(order in order(), flags in any::<[bool; 6]>()) {
        let mut extensions = Extensions::empty();
        extensions.set(Extensions::IMPLICIT_SOME, flags[0]);
        extensions.set(Extensions::UNWRAP_NEWTYPES, flags[1]);
        let style = PrettyConfig::new()
            .extensions(extensions)
            .struct_names(flags[2])
            .compact_ranges(flags[3])
            .number_suffixes(flags[4])
            .escape_strings(flags[5]);
        agrees::<Order>(&ron::ser::to_string_pretty(&order, style).unwrap());
    }
}
