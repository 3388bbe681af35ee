//! Refusing a misspelt name, at any depth of a pattern.

use waylay_core::checks::Vocabulary;
use waylay_core::kernel::Roster;
use waylay_core::value::{Field, Kind, Names, Problem, Value, is_typo_of, same_word};

use super::matching::as_contained;

/// Holds the text in `pattern` to the names that are declared for the fields that it is in.
/// Returns the texts in fields that have none.
pub(super) fn check<'a>(
    pattern: &'a Value,
    is_exact: bool,
    vocabulary: &'a Vocabulary,
) -> Result<Vec<&'a str>, Problem> {
    let mut checker = Checker { vocabulary, is_exact, free_texts: Vec::new() };
    checker.within(pattern, &[]).map(|()| checker.free_texts)
}

struct Checker<'a> {
    vocabulary: &'a Vocabulary,
    /// Whether the pattern is spelt as an event is, so that a bare word is a variant and not text.
    is_exact: bool,
    free_texts: Vec<&'a str>,
}

impl<'a> Checker<'a> {
    /// Checks `value`, in which text must be of one of these `kinds` of name, if there are any.
    fn within(&mut self, value: &'a Value, kinds: &[&Names]) -> Result<(), Problem> {
        match &value.kind {
            // Part of a text is no name, however like one it is.
            _ if kinds.is_empty() && as_contained(value).is_some() => Ok(()),
            Kind::Text(text) if kinds.is_empty() => {
                self.free_texts.push(text);
                Ok(())
            }
            Kind::Text(_) => check_name(value, kinds),
            _ if value.as_str().is_some() && !self.is_exact => check_name(value, kinds),
            Kind::List(items) => items.iter().try_for_each(|item| self.within(item, kinds)),
            Kind::Tuple(variant, items) => items.iter().enumerate().try_for_each(|(at, item)| {
                let own = self.declared(variant, &at.to_string());
                self.within(item, if own.is_empty() { kinds } else { &own })
            }),
            Kind::Map(entries) => entries.iter().try_for_each(|(key, value)| {
                self.within(key, kinds).and_then(|()| self.within(value, &[]))
            }),
            Kind::Record(variant, fields) => fields.iter().try_for_each(|Field { name, value }| {
                self.within(value, &self.declared(variant, name))
            }),
            _ => Ok(()),
        }
    }

    /// The kinds of name for `Variant.field` or, if it has none of its own, for any `field`.
    fn declared(&self, variant: &str, field: &str) -> Vec<&'a Names> {
        let under = |is_key: &dyn Fn(&str) -> bool| {
            let declared = self.vocabulary.names.iter().filter(|(key, _)| is_key(key));
            Vec::from_iter(declared.map(|(_, names)| names))
        };
        let own = under(&|key| {
            key.rsplit_once('.').is_some_and(|(of, name)| name == field && same_word(of, variant))
        });
        if own.is_empty() { under(&|key| key == field) } else { own }
    }
}

fn check_name(text: &Value, kinds: &[&Names]) -> Result<(), Problem> {
    let name = text.spanned_name();
    match kinds.first() {
        Some(first) if kinds.iter().all(|names| names.get(&name).is_none()) => {
            let known = kinds.iter().flat_map(|names| names.iter());
            first.find(&name).map(drop).map_err(|problem| problem.suggest(&name, known))
        }
        _ => Ok(()),
    }
}

/// A text of a pattern that is nearly a peer's name.
#[derive(Clone, Debug)]
pub(super) struct NearMiss {
    pub text: String,
    pub peer: String,
}

impl NearMiss {
    /// Each peer that one of `texts` may have been meant for.
    pub fn among(texts: &[&str], roster: &Roster) -> Vec<NearMiss> {
        let strangers = texts.iter().filter(|text| roster.names().get(text).is_none());
        // Any letter is one slip away from a name of one letter.
        let peers = || roster.names().iter().filter(|peer| peer.chars().count() > 1);
        let pairs = strangers.flat_map(|&text| peers().map(move |peer| (text, peer)));
        pairs
            .filter(|(text, peer)| is_typo_of(text, peer))
            .map(|(text, peer)| NearMiss { text: text.to_owned(), peer: peer.to_string() })
            .collect()
    }

    /// Puts the peer's name in place of the text, throughout `value`.
    pub fn correct(&self, value: &mut Value) {
        value.walk_mut(&mut |part| match &mut part.kind {
            Kind::Text(text) if *text == self.text => text.clone_from(&self.peer),
            Kind::Map(entries) => entries.iter_mut().for_each(|(key, _)| self.correct(key)),
            _ => {}
        });
    }
}
