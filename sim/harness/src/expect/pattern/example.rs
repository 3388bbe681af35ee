//! A pattern, spelt exactly as the events that it describes are.
//!
//! The pattern is read as the event's type, with blanks for what it leaves out, and written out
//! again as a peer would. What was not in the pattern is then taken away. So a newtype, an alias,
//! a set in another order or a time in other units all match, with no rule for each.

use waylay_core::checks::Shape;
use waylay_core::value::{Field, Kind, Problem, Value, same_word};

use super::matching::{is_like, member};

/// `wanted` as an event of this `shape` would have it, unless no such event can be made up.
pub(super) fn of(wanted: &Value, shape: &Shape) -> Result<Option<Value>, Problem> {
    let Shape::Typed { example, .. } = shape else { return Ok(None) };
    let is_bare = wanted.as_fields().is_some_and(<[_]>::is_empty);
    let bare = Value { kind: Kind::Tuple(wanted.name().to_owned().into(), vec![]), ..*wanted };
    let wanted = if is_bare { &bare } else { wanted };
    match example(wanted) {
        Ok(event) => cut_down(&event, wanted).map(Some),
        Err(problem) => problem.unless_omission().map(|()| None),
    }
}

/// The parts of `whole` that `written` speaks of, each at the place where it is written.
fn cut_down(whole: &Value, written: &Value) -> Result<Value, Problem> {
    let is_same_variant = !whole.name().is_empty() && same_word(whole.name(), written.name());
    let kind = match (&whole.kind, &written.kind) {
        (Kind::Tuple(name, _) | Kind::Record(name, _), _)
            if !name.is_empty() && written.as_str().is_some() =>
        {
            Kind::Tuple(name.clone(), Vec::new())
        }
        // A newtype, which an event has as its bare contents.
        (_, Kind::Tuple(name, inner))
            if inner.len() == 1 && !name.is_empty() && !is_same_variant && !holds_one(whole) =>
        {
            return cut_down(whole, &inner[0]);
        }
        // The same without its name. Only a tuple of one is written like that too.
        (kind, Kind::Tuple(name, inner))
            if inner.len() == 1
                && name.is_empty()
                && !matches!(kind, Kind::Tuple(name, items) if name.is_empty() && items.len() == 1) =>
        {
            return cut_down(whole, &inner[0]);
        }
        (Kind::Tuple(name, items), Kind::Tuple(wrapper, inner))
            if items.len() == 1 && inner.len() == 1 && !is_same_variant =>
        {
            // Either another name for this variant, or a newtype around it.
            match same_word(name, &inner[0].spanned_name()) && !wrapper.is_empty() {
                true => return cut_down(whole, &inner[0]),
                false => Kind::Tuple(name.clone(), vec![cut_down(&items[0], &inner[0])?]),
            }
        }
        (Kind::Record(name, _), _) if written.as_fields().is_some() => {
            Kind::Record(name.clone(), fields(whole, written)?)
        }
        (Kind::Map(_), Kind::Record(..)) => Kind::Record("".into(), fields(whole, written)?),
        (Kind::Map(entries), Kind::Map(wanted)) => {
            Kind::Map(wanted.iter().map(|wanted| entry(entries, wanted)).collect::<Result<_, _>>()?)
        }
        (Kind::List(items), Kind::List(wanted) | Kind::Tuple(_, wanted))
            if items.len() == wanted.len() =>
        {
            Kind::List(each(items, wanted)?)
        }
        (Kind::Tuple(name, items), Kind::List(wanted) | Kind::Tuple(_, wanted))
            if items.len() == wanted.len() =>
        {
            Kind::Tuple(name.clone(), each(items, wanted)?)
        }
        // A variant that holds one value, written with the fields or items of that value.
        (Kind::Tuple(name, items), Kind::Record(..) | Kind::Tuple(..)) if holds_one(whole) => {
            Kind::Tuple(name.clone(), vec![cut_down(&items[0], &nameless(written))?])
        }
        (_, Kind::Record(..)) => {
            return Err(Problem::at(written.span, "an event does not have this as named fields")
                .hint(format!("write it like {whole}")));
        }
        (kind, _) => kind.clone(),
    };
    Ok(Value { kind, span: written.span })
}

fn holds_one(value: &Value) -> bool {
    matches!(&value.kind, Kind::Tuple(name, items) if !name.is_empty() && items.len() == 1)
}

fn nameless(written: &Value) -> Value {
    let mut value = written.clone();
    if let Kind::Record(name, _) | Kind::Tuple(name, _) = &mut value.kind {
        *name = "".into();
    }
    value
}

fn each(items: &[Value], written: &[Value]) -> Result<Vec<Value>, Problem> {
    items.iter().zip(written).map(|(item, written)| cut_down(item, written)).collect()
}

fn fields(whole: &Value, written: &Value) -> Result<Vec<Field>, Problem> {
    let field = |Field { name, value }: &Field| {
        let value = match member(whole, name) {
            Some(found) => cut_down(found, value)?,
            None if value.is_none() => value.clone(),
            None => {
                let message = format!("an event with this `{name}` is written without it");
                return Err(Problem::at(name.span, message)
                    .hint("serde skips or renames it there, so a pattern cannot ask for it"));
            }
        };
        Ok(Field { name: name.clone(), value })
    };
    written.as_fields().unwrap_or_default().iter().map(field).collect()
}

fn entry(entries: &[(Value, Value)], wanted: &(Value, Value)) -> Result<(Value, Value), Problem> {
    let (key, value) = wanted;
    let bare = match &key.kind {
        Kind::Tuple(_, inner) if inner.len() == 1 => &inner[0],
        _ => key,
    };
    let found = entries.iter().find(|(found, _)| is_like(key, found) || is_like(bare, found));
    let (found_key, found) = found.ok_or_else(|| {
        let known = entries.iter().map(|(key, _)| key.to_string());
        Problem::at(key.span, "an event writes this key otherwise").suggest(&key.to_string(), known)
    })?;
    Ok((cut_down(found_key, key)?, cut_down(found, value)?))
}
