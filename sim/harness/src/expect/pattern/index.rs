//! Finding the few of many patterns that an event might match, without trying each.
//!
//! The numbers and words in a pattern are its *anchors*. An event that matches has the same ones in
//! the same places, so patterns are filed under a hash of them.

use std::collections::BTreeMap;

use waylay_core::kernel::Event;
use waylay_core::value::{Kind, Name, OrderedMap, Value, letters};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Pattern;
use super::matching::{Path, Step, as_contained, as_tagged, follow};

/// Patterns, each with the number of whatever it belongs to.
#[derive(Clone, Debug, Default)]
pub(crate) struct PatternIndex {
    /// By the name of the event, and then by the places of the anchors.
    events: OrderedMap<Name, BTreeMap<Vec<Path>, Owners>>,
}

/// By the hash of the anchors.
type Owners = OrderedMap<u64, Vec<usize>>;

impl PatternIndex {
    pub fn add(&mut self, pattern: &Pattern, owner: usize) {
        let (name, wanted) = (pattern.name.clone(), &pattern.wanted);
        let mut places = Vec::new();
        find_anchors(wanted, &mut Vec::new(), &mut places);
        let hash = hash_at(wanted, &places);
        let owners = self.events.entry(name).or_default().entry(places).or_default();
        owners.entry(hash).or_default().push(owner);
    }

    /// Sets `owners` to those whose patterns `event` might match, once each and in order.
    pub fn candidates(&self, event: &Event, owners: &mut Vec<usize>) {
        owners.clear();
        for (places, by_hash) in self.events.get(event.what.name()).into_iter().flatten() {
            if places.iter().any(|place| is_ambiguous(&event.what, place)) {
                owners.extend(by_hash.values().flatten());
            } else {
                owners.extend(by_hash.get(&hash_at(&event.what, places)).into_iter().flatten());
            }
        }
        owners.sort_unstable();
        owners.dedup();
    }
}

fn find_anchors(wanted: &Value, here: &mut Path, places: &mut Vec<Path>) {
    // An event may have a variant as JSON does, with its contents one level down.
    let (depth, name) = (here.len(), wanted.name());
    let untag = (depth > 0 && !name.is_empty()).then(|| {
        let is_newtype = matches!(&wanted.kind, Kind::Tuple(_, items) if items.len() == 1);
        (Name::from(name.to_owned()), is_newtype)
    });
    let mut descend = |step, inner| {
        match untag.clone() {
            Some((name, true)) => here.push(Step::UntaggedItem(name)),
            Some((name, false)) => here.extend([Step::Untagged(name), step]),
            None => here.push(step),
        }
        find_anchors(inner, here, places);
        here.truncate(depth);
    };
    match &wanted.kind {
        // Part of a text says nothing of its hash.
        _ if as_contained(wanted).is_some() => {}
        _ if wanted.as_str().is_some_and(is_word) || wanted.as_f64().is_some() => {
            places.push(here.clone())
        }
        Kind::Record(_, fields) => fields
            .iter()
            .for_each(|field| descend(Step::Field(field.name.value.clone()), &field.value)),
        Kind::List(items) | Kind::Tuple(_, items) if wanted.as_fields().is_none() => {
            items.iter().enumerate().for_each(|(at, item)| descend(Step::Item(at), item))
        }
        Kind::Map(entries) if has_text_keys(entries) => {
            for (key, inner) in entries {
                if let Some(key) = key.as_str().filter(|key| is_word(key)) {
                    descend(Step::Key(key.to_owned().into()), inner);
                }
            }
        }
        _ => {}
    }
}

/// Text that starts with a digit may be a time, which has many spellings.
fn is_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
}

fn has_text_keys(entries: &[(Value, Value)]) -> bool {
    entries.iter().all(|(key, _)| matches!(key.kind, Kind::Text(_)))
}

/// Whether `place` leads into a map of `value` in which one word could stand for several keys.
fn is_ambiguous(value: &Value, place: &[Step]) -> bool {
    let keys = (0..place.len()).filter(|&at| matches!(place[at], Step::Key(_)));
    keys.filter_map(|at| follow(value, &place[..at]))
        .any(|map| matches!(&map.kind, Kind::Map(entries) if !has_text_keys(entries)))
}

fn hash_at(value: &Value, places: &[Path]) -> u64 {
    let anchors = places.iter().filter_map(|place| follow(value, place));
    anchors.fold(0, |hash, anchor| match anchor.as_f64() {
        // Adding zero makes one number of 0 and -0.
        Some(number) => xxh3_64_with_seed(&(number + 0.0).to_le_bytes(), hash),
        None => {
            let word = as_tagged(anchor).map_or(anchor.spanned_name().value, |(tag, _)| tag);
            let word = smallvec::SmallVec::<[u8; 32]>::from_iter(letters(word));
            xxh3_64_with_seed(&word, hash)
        }
    })
}

#[cfg(test)]
mod tests {
    use waylay_core::checks::Vocabulary;
    use waylay_core::kernel::{Roster, Time};
    use waylay_core::value::Span;

    use super::*;

    /// Spellings that match each other, and some that nearly do.
    const VALUES: [&str; 27] = [
        "5",
        "5.0",
        "0",
        "-0.0",
        "\"5\"",
        "\"1s\"",
        "\"1000ms\"",
        "\"dead-reckoning\"",
        "Contains(\"reck\")",
        "DeadReckoning",
        "DeadReckoning(delay: 5)",
        "DeadReckoning((delay: 5))",
        "{\"DeadReckoning\": {\"delay\": 5}}",
        "(delay: 5.0)",
        "(delay: 0, more: true)",
        "[(delay: 5)]",
        "(5, 0)",
        "[5, 0]",
        "Hex(5, 5)",
        "{\"Hex\": [5, 5]}",
        "Gold(5)",
        "{\"Gold\": 5}",
        "{\"a\": 5}",
        "{A(1): 0, A(2): 5}",
        "{\"delay\": 5}",
        "\"\"",
        "None",
    ];

    #[test]
    fn every_pattern_that_matches_is_a_candidate_and_few_others_are() {
        let texts = VALUES.iter().flat_map(|a| VALUES.map(|b| format!("Seen(a: {a}, b: {b})")));
        let texts = texts.chain(VALUES.map(|b| format!("Seen(b: {b})"))).chain(["Seen".to_owned()]);
        let values = Vec::from_iter(texts.map(|text| Value::parse(&text, Span::NOWHERE).unwrap()));
        let (mut vocabulary, roster) = (Vocabulary::default(), Roster::new(["ana"]).unwrap());
        vocabulary.event("Seen", &["a".to_owned(), "b".to_owned()]);
        let load = |value| Pattern::load(value, &vocabulary, &roster, &[]).unwrap();
        let patterns = Vec::from_iter(values.iter().map(load));
        let mut index = PatternIndex::default();
        patterns.iter().enumerate().for_each(|(owner, pattern)| index.add(pattern, owner));

        let (mut candidates, mut tried) = (Vec::new(), 0);
        for what in values.iter().cloned() {
            let event = Event { time: Time::ZERO, peer: None, tick: None, what };
            index.candidates(&event, &mut candidates);
            tried += candidates.len();
            for (owner, pattern) in patterns.iter().enumerate() {
                assert!(
                    !pattern.matches(&event) || candidates.contains(&owner),
                    "{pattern} is missed for {}",
                    event.what
                );
            }
        }
        assert!(tried * 4 < values.len() * patterns.len(), "{tried} were tried");
    }
}
