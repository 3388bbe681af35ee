//! Finding the few of many patterns that an event might match, without trying each.
//!
//! The numbers and words in a pattern are its *anchors*. An event that matches has the same ones in
//! the same places, so patterns are filed under a hash of them.

use std::collections::BTreeMap;

use waylay_core::kernel::Event;
use waylay_core::value::{Kind, Name, OrderedMap, Value, letters};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Pattern;
use super::matching::{Path, Step, as_tagged, follow};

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
        find_anchors(wanted, pattern.can_match, &mut Vec::new(), &mut places);
        let hash = hash_at(wanted, &places);
        let owners = self.events.entry(name).or_default().entry(places).or_default();
        owners.entry(hash).or_default().push(owner);
    }

    /// Sets `owners` to those whose patterns `event` might match, once each and in order.
    pub fn candidates(&self, event: &Event, owners: &mut Vec<usize>) {
        owners.clear();
        for (places, by_hash) in self.events.get(event.what.name()).into_iter().flatten() {
            owners.extend(by_hash.get(&hash_at(&event.what, places)).into_iter().flatten());
        }
        owners.sort_unstable();
        owners.dedup();
    }
}

/// Unless the pattern `is_typed`, an event may have its variants in another shape, as JSON does.
fn find_anchors(wanted: &Value, is_typed: bool, here: &mut Path, places: &mut Vec<Path>) {
    let is_opaque = !is_typed && !here.is_empty() && !wanted.name().is_empty();
    let mut descend = |step, inner| {
        here.push(step);
        find_anchors(inner, is_typed, here, places);
        here.pop();
    };
    // Text that starts with a digit may be a time, which has many spellings.
    let is_word = wanted.as_str().is_some_and(|text| text.starts_with(char::is_alphabetic));
    match &wanted.kind {
        _ if is_word || wanted.as_f64().is_some() => places.push(here.clone()),
        _ if is_opaque => {}
        Kind::Record(_, fields) => fields
            .iter()
            .for_each(|field| descend(Step::Field(field.name.value.clone()), &field.value)),
        Kind::List(items) | Kind::Tuple(_, items) if wanted.as_fields().is_none() => {
            items.iter().enumerate().for_each(|(at, item)| descend(Step::Item(at), item))
        }
        _ => {}
    }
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
    const VALUES: [&str; 22] = [
        "5",
        "5.0",
        "0",
        "-0.0",
        "\"5\"",
        "\"1s\"",
        "\"1000ms\"",
        "\"dead-reckoning\"",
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
        "{\"a\": 5}",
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
