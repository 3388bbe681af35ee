//! Refusing patterns that no event of the built-in game could match, whatever the script does.

use waylay_core::checks::Vocabulary;
use waylay_core::value::{Kind, Problem, Spanned, Value};
use waylay_planning::moves::{PropertyRules, SheetRules};
use waylay_planning::tactics::Grid;

/// An array of these variants of an enum. It does not compile unless the patterns after the `;`
/// cover all the rest, so a new variant cannot be forgotten.
macro_rules! variants {
    ($name:ident: $($variant:ident),* $(; $rest:pat)?) => {{
        let _ = |it: $name| match it { $($name::$variant => {})* $($rest => {})? };
        [$($name::$variant),*]
    }};
}

pub(crate) use variants;

/// The value that `pattern` gives to one of `fields`, each written as `"Event.field"`.
fn values<'a>(pattern: &'a Value, fields: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    fields
        .iter()
        .filter_map(|key| pattern.field(key.strip_prefix(pattern.name())?.strip_prefix('.')?))
}

/// Declares that these fields hold hexes of `grid`: alone, in a list, or as the values of a map.
pub(crate) fn hexes_in(vocabulary: &mut Vocabulary, fields: &'static [&str], grid: Grid) {
    fn check(value: &Value, grid: Grid) -> Result<(), Problem> {
        match value.read() {
            Ok(hex) => grid.on_map(&hex).map(drop),
            Err(_) if matches!(value.kind, Kind::Tuple(..)) => Ok(()),
            Err(_) => value.children().try_for_each(|child| check(child, grid)),
        }
    }
    vocabulary.check_patterns(move |it| values(it, fields).try_for_each(|hex| check(hex, grid)));
}

/// Declares that the `reason` of `event` is the text of one of `errors`.
pub(crate) fn reasons_in(
    vocabulary: &mut Vocabulary,
    event: &'static str,
    errors: impl IntoIterator<Item: ToString>,
) {
    let known = Vec::from_iter(errors.into_iter().map(|error| error.to_string()));
    vocabulary.check_patterns(move |pattern| {
        let reason = pattern.field("reason").filter(|_| pattern.name() == event);
        reason.map_or(Ok(()), |reason| require_reason(reason, &known))
    });
}

pub(crate) fn require_reason(written: &Value, known: &[String]) -> Result<(), Problem> {
    let text: String = written.read()?;
    if known.contains(&text) {
        return Ok(());
    }
    Err(Problem::at(written.span, "this event never gives this reason").suggest(&text, known))
}

/// Refuses a `Changed` unless its property, or else some property, can go between its values.
pub(crate) fn check_change(pattern: &Value, properties: &SheetRules) -> Result<(), Problem> {
    let read = |name| pattern.field(name).map(Value::read).transpose();
    let (from, to) = (read("from")?, read("to")?);
    let fits = |PropertyRules { value_type, .. }: &PropertyRules| {
        let encode = |value: &Option<_>| value.as_ref().map(|it| value_type.encode(it)).transpose();
        match (encode(&from)?, encode(&to)?) {
            (Some(from), Some(to)) if from == to => {
                Err(Problem::at(pattern.span, "a property that keeps its value is not `Changed`"))
            }
            _ => Ok(()),
        }
    };
    if let Some(name) = pattern.field("property") {
        let index = properties.names.find(&name.read::<Spanned<String>>()?)?;
        return fits(&properties.declared[index]);
    } else if from.is_none() && to.is_none()
        || properties.declared.iter().any(|it| fits(it).is_ok())
    {
        return Ok(());
    }
    // A misspelt word is the likeliest slip, and its problem has a suggestion.
    let mut problems = properties.declared.iter().filter_map(|property| fits(property).err());
    let misspelt = problems.find(|problem| !problem.choices().is_empty());
    Err(misspelt.unwrap_or_else(|| Problem::at(pattern.span, "no property can change in this way")))
}
