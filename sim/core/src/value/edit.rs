//! Editing the tree: overrides such as `--set`, and one scenario extending another.

use super::{Field, Kind, Name, Problem, Sources, Span, Spanned, Value, same_word};

/// The most steps in a path.
const MAX_STEPS: usize = 32;

/// One `PATH=VALUE`.
///
/// A path is names joined by dots. It picks a list's item by its `id` or its index, and passes
/// through variants: `game.avatars.hero.smoothing.delay`. A name with a dot in it goes in square
/// brackets. The value is RON, or else plain text, so `80ms` needs no quotes.
#[derive(Clone, Debug)]
pub struct Override {
    path: Vec<Spanned<String>>,
    value: Value,
}

impl Override {
    /// Parses `text`, and keeps it in `sources` as `origin`, such as `"--set"`. A file that it
    /// names is relative to the working folder.
    pub fn parse(text: &str, origin: &str, sources: &mut Sources) -> Result<Override, Problem> {
        let span = sources.add_override(origin, text);
        let Some((path, written)) = text.split_once('=') else {
            return Err(Problem::at(span, "a setting needs a value")
                .hint("write PATH=VALUE, such as network.latency=80ms"));
        };
        let value_span = span.part(path.len() + 1..text.len());
        let value = match Value::parse(written, value_span) {
            Ok(value) => value,
            Err(problem) if written.trim_end().ends_with([')', ']', '}', '"']) => {
                return Err(problem);
            }
            Err(_) => Value { kind: Kind::Text(written.trim().to_owned()), span: value_span },
        };
        Ok(Override { path: steps(path, span)?, value })
    }

    /// Sets `path` to a value that was built in code.
    pub fn new(path: &str, value: Value) -> Result<Override, Problem> {
        Ok(Override { path: steps(path, Span::NOWHERE)?, value })
    }

    /// Makes the change to `tree`. A field that is not there yet is added, and is judged when the
    /// tree is read.
    pub fn apply(&self, tree: &mut Value) -> Result<(), Problem> {
        *self.path.iter().try_fold(tree, child)? = self.value.clone();
        Ok(())
    }
}

fn steps(path: &str, span: Span) -> Result<Vec<Spanned<String>>, Problem> {
    let malformed = || {
        Problem::at(span.first(path.len()), "this is not a path")
            .hint("write names joined by dots, such as network.latency")
    };
    let mut steps = Vec::new();
    let mut rest = path;
    while !rest.is_empty() && steps.len() < MAX_STEPS {
        let start = path.len() - rest.len();
        let (name, tail) = match rest.strip_prefix('[') {
            Some(inner) => inner.split_once(']').ok_or_else(malformed)?,
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        let name = name.trim().trim_matches('"').to_owned();
        steps.push(Spanned { value: name, span: span.part(start..path.len() - tail.len()) });
        rest = tail.strip_prefix('.').unwrap_or(tail);
    }
    let is_whole =
        rest.is_empty() && !steps.is_empty() && steps.iter().all(|step| !step.is_empty());
    if is_whole { Ok(steps) } else { Err(malformed()) }
}

fn child<'a>(parent: &'a mut Value, step: &Spanned<String>) -> Result<&'a mut Value, Problem> {
    let blank = || Value { span: step.span, ..Value::default() };
    parent.open();
    let index = step.parse::<usize>().ok();
    match &mut parent.kind {
        Kind::Record(_, fields) => {
            let at = fields.iter().position(|field| *field.name == **step).unwrap_or_else(|| {
                fields.push(Field {
                    name: Spanned { value: step.value.clone().into(), span: step.span },
                    value: blank(),
                });
                fields.len() - 1
            });
            Ok(&mut fields[at].value)
        }
        Kind::Map(entries) => {
            let is_key = |key: &Value| key.as_str() == Some(step) || key.to_string() == **step;
            let at = entries.iter().position(|(key, _)| is_key(key)).unwrap_or_else(|| {
                entries.push((
                    Value { kind: Kind::Text(step.value.clone()), span: step.span },
                    blank(),
                ));
                entries.len() - 1
            });
            Ok(&mut entries[at].1)
        }
        Kind::Tuple(_, items) => match index {
            None if items.len() == 1 => child(&mut items[0], step),
            _ => item(items, step, index),
        },
        Kind::List(items) => item(items, step, index),
        _ => Err(Problem::at(step.span, format!("there is no `{step}` inside a plain value"))
            .hint("end the path before this")),
    }
}

fn item<'a>(
    items: &'a mut [Value],
    step: &Spanned<String>,
    index: Option<usize>,
) -> Result<&'a mut Value, Problem> {
    fn id(item: &Value) -> Option<&str> {
        item.field("id")?.as_str()
    }
    let named = items.iter().position(|item| id(item) == Some(step));
    match named.or(index.filter(|&index| index < items.len())) {
        Some(at) => Ok(&mut items[at]),
        None => {
            let labels = items
                .iter()
                .enumerate()
                .map(|(at, item)| id(item).map_or_else(|| at.to_string(), str::to_owned));
            Err(Problem::unknown("item of this list", step, labels))
        }
    }
}

impl Value {
    /// Makes `None` or a bare name ready to take fields: `Hermite` is `Hermite()`.
    fn open(&mut self) {
        let is_word = |text: &str| {
            text.starts_with(char::is_alphabetic) && text.chars().all(char::is_alphanumeric)
        };
        let name = match &mut self.kind {
            Kind::None => Name::default(),
            Kind::Tuple(name, items) if items.is_empty() => std::mem::take(name),
            Kind::Text(text) if is_word(&text.replace('-', "")) => text.replace('-', "_").into(),
            _ => return,
        };
        self.kind = Kind::Record(name, Vec::new());
    }

    /// Lays `changes` over this value. Records of one kind merge field by field, and anything
    /// else, a list included, is replaced whole.
    pub fn extend(&mut self, changes: Value) {
        // `()` is a record of no changes, such as one whose fields are all commented out.
        if changes == Value::default() && (self.as_fields().is_some() || self.as_str().is_some()) {
            return;
        }
        if matches!(&changes.kind, Kind::Record(name, _) if name.is_empty())
            && !self.name().is_empty()
        {
            self.open();
        }
        match (&mut self.kind, changes.kind) {
            (Kind::Record(name, fields), Kind::Record(other, changed))
                if other.is_empty() || same_word(name, &other) =>
            {
                for change in changed {
                    match fields.iter_mut().find(|field| field.name == change.name) {
                        Some(field) => field.value.extend(change.value),
                        None => fields.push(change),
                    }
                }
            }
            (_, kind) => *self = Value { kind, span: changes.span },
        }
    }
}
