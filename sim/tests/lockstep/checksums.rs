use serde::{Serialize, Serializer};
use waylay::lockstep::checksum;

/// A map whose entries come in the order given.
struct Entries(Vec<(&'static str, u32)>);

impl Serialize for Entries {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

#[test]
fn the_order_of_a_map_does_not_count_and_its_contents_do() {
    let of = |entries: &[(&'static str, u32)]| checksum(&Entries(entries.to_vec()));

    assert_eq!(of(&[("a", 1), ("b", 2)]), of(&[("b", 2), ("a", 1)]));
    assert_ne!(of(&[("a", 1), ("b", 2)]), of(&[("a", 2), ("b", 1)]));
}

#[test]
fn lists_differ_by_order_and_by_where_they_end() {
    assert_ne!(checksum(&vec![1, 2]), checksum(&vec![2, 1]));
    assert_ne!(checksum(&(vec![1], vec![2, 3])), checksum(&(vec![1, 2], vec![3])));
}

#[test]
fn floats_count_to_the_last_bit_but_all_nans_are_one() {
    assert_ne!(checksum(&1.0f32), checksum(&1.0f32.next_up()));
    assert_eq!(checksum(&f64::NAN), checksum(&-f64::NAN));
}

#[test]
fn every_byte_of_a_large_state_counts_before_inside_and_after_a_map() {
    let of = |bytes: &[u8]| {
        let map = std::collections::BTreeMap::from([(1, &bytes[2100..4200]), (2, &bytes[..1])]);
        checksum(&(&bytes[1..2100], map, &bytes[4200..]))
    };
    let with_one_at = |at| of(&Vec::from_iter((0..6300).map(|place| u8::from(place == at))));

    let checksums = std::collections::BTreeSet::from_iter((0..=6300).map(with_one_at));

    assert_eq!(checksums.len(), 6301);
}

#[test]
#[expect(clippy::disallowed_types, reason = "users' games have them")]
fn the_order_of_a_hash_set_does_not_count_and_its_contents_do() {
    let of =
        |items: std::ops::Range<u32>| checksum(&std::collections::HashSet::<_>::from_iter(items));

    assert_eq!(of(0..30), of(0..30));
    assert_ne!(of(0..30), of(1..31));
}

#[test]
fn it_counts_which_field_is_left_out() {
    #[derive(Serialize)]
    struct Hands {
        #[serde(skip_serializing_if = "Option::is_none")]
        left: Option<u8>,
        #[serde(skip_serializing_if = "Option::is_none")]
        right: Option<u8>,
    }

    assert_ne!(
        checksum(&Hands { left: Some(1), right: None }),
        checksum(&Hands { left: None, right: Some(1) })
    );
}
