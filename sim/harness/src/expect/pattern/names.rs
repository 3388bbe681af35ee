//! Refusing a misspelt name, at any depth of a pattern.

use waylay_core::checks::Vocabulary;
use waylay_core::value::{Field, Kind, Names, Problem, Value, same_word};

/// Holds the text in `pattern` to the names that are declared for the fields that it is in.
pub(super) fn check(
    pattern: &Value,
    is_exact: bool,
    vocabulary: &Vocabulary,
) -> Result<(), Problem> {
    Checker { vocabulary, is_exact }.within(pattern, &[])
}

struct Checker<'a> {
    vocabulary: &'a Vocabulary,
    /// Whether the pattern is spelt as an event is, so that a bare word is a variant and not text.
    is_exact: bool,
}

impl Checker<'_> {
    /// Checks `value`, in which text must be of one of these `kinds` of name, if there are any.
    fn within(&self, value: &Value, kinds: &[&Names]) -> Result<(), Problem> {
        match &value.kind {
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
    fn declared(&self, variant: &str, field: &str) -> Vec<&Names> {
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
