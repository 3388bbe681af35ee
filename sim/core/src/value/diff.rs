//! The fields in which two trees differ.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, Value};

/// The most characters of a value that are shown.
const SHOWN: usize = 80;

/// One place at which two trees differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Where, as in `units["knight"].hp`. A list's items go by their `id` if they all have one.
    pub path: String,
    /// What each tree has there, if anything.
    pub values: [Option<Value>; 2],
    /// Whether this is the first place at which two lists of the same items, all distinct, are in
    /// another order.
    pub is_reordering: bool,
}

impl Change {
    /// As a line, with the two trees called `names`.
    pub fn describe(&self, names: [&str; 2]) -> String {
        let path = if self.path.is_empty() { "the state" } else { &self.path };
        let order = match self.is_reordering {
            true => "; the list has the same items in another order, as if from a hash table",
            false => "",
        };
        let [left, right] =
            self.values.each_ref().map(|value| match value.as_ref().map(Value::to_string) {
                Some(text) if text.len() > SHOWN => {
                    format!("{}...", &text[..text.floor_char_boundary(SHOWN)])
                }
                text => text.unwrap_or_else(|| "nothing".to_owned()),
            });
        format!("{path}: {left} on {}, {right} on {}{order}", names[0], names[1])
    }

    /// A line for each of the first few `changes`, and one that counts the rest.
    pub fn describe_all(changes: &[Change], names: [&str; 2]) -> Vec<String> {
        const LISTED: usize = 20;
        let rest =
            (changes.len() > LISTED).then(|| format!("and {} more fields", changes.len() - LISTED));
        changes.iter().take(LISTED).map(|change| change.describe(names)).chain(rest).collect()
    }
}

impl Value {
    /// The deepest places at which this differs from `other`. Floats are compared bit for bit,
    /// but all NaNs are alike.
    pub fn changes_to(&self, other: &Value) -> Vec<Change> {
        let mut changes = Vec::new();
        compare(&mut String::new(), [Some(self), Some(other)], &mut changes);
        changes
    }
}

fn compare(path: &mut String, values: [Option<&Value>; 2], changes: &mut Vec<Change>) {
    let mut differ = || {
        changes.push(Change {
            path: path.clone(),
            values: values.map(Option::<&Value>::cloned),
            is_reordering: false,
        })
    };
    let [Some(left), Some(right)] = values else { return differ() };
    match (&left.kind, &right.kind) {
        (Kind::Float(a), Kind::Float(b))
            if a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan() => {}
        (Kind::List(a), Kind::List(b)) => compare_lists(path, [a, b], changes),
        (Kind::Tuple(name, a), Kind::Tuple(other, b)) if name == other => {
            compare_children(path, [a, b].map(|items| by_index(items, ".", "")), changes)
        }
        (Kind::Record(name, a), Kind::Record(other, b)) if name == other => {
            compare_children(
                path,
                [a, b].map(|fields| {
                    fields.iter().map(|field| (format!(".{}", field.name), &field.value)).collect()
                }),
                changes,
            );
        }
        (Kind::Map(a), Kind::Map(b)) => compare_children(
            path,
            [a, b].map(|entries| {
                entries.iter().map(|(key, value)| (format!("[{key}]"), value)).collect()
            }),
            changes,
        ),
        (Kind::Float(_), _) => differ(),
        _ if left != right => differ(),
        _ => {}
    }
}

fn compare_lists(path: &mut String, lists: [&[Value]; 2], changes: &mut Vec<Change>) {
    if let Some(at) = first_reordered(lists) {
        let values = lists.map(|items| Some(items[at].clone()));
        return changes.push(Change { path: format!("{path}[{at}]"), values, is_reordering: true });
    }
    let children = match lists.map(by_id) {
        [Some(left), Some(right)] => [left, right],
        _ => lists.map(|items| by_index(items, "[", "]")),
    };
    compare_children(path, children, changes);
}

/// Children, each with the step of a path that leads to it.
type Children<'a> = Vec<(String, &'a Value)>;

fn compare_children(
    path: &mut String,
    [left, right]: [Children<'_>; 2],
    changes: &mut Vec<Change>,
) {
    let mut unmatched: BTreeMap<&str, &Value> =
        right.iter().map(|(step, child)| (step.as_str(), *child)).collect();
    let mut pairs: Vec<_> = left
        .iter()
        .map(|(step, child)| (step.as_str(), [Some(*child), unmatched.remove(step.as_str())]))
        .collect();
    pairs.extend(
        right
            .iter()
            .filter(|(step, _)| unmatched.contains_key(step.as_str()))
            .map(|(step, child)| (step.as_str(), [None, Some(*child)])),
    );
    let length = path.len();
    for (step, children) in pairs {
        path.push_str(if length == 0 { step.trim_start_matches('.') } else { step });
        compare(path, children, changes);
        path.truncate(length);
    }
}

fn by_index<'a>(items: &'a [Value], before: &str, after: &str) -> Children<'a> {
    items
        .iter()
        .enumerate()
        .map(|(index, item)| (format!("{before}{index}{after}"), item))
        .collect()
}

/// The items by their `id` or `name`, if each has one of its own.
fn by_id(items: &[Value]) -> Option<Children<'_>> {
    let step = |item: &Value| match item.field("id").or(item.field("name"))? {
        id if id.as_str().is_some() => Some(format!("[{id}]")),
        id => Some(format!("[id={id}]")),
    };
    let children: Children<'_> =
        items.iter().map(|item| Some((step(item)?, item))).collect::<Option<_>>()?;
    (BTreeSet::from_iter(children.iter().map(|(step, _)| step)).len() == items.len())
        .then_some(children)
}

/// Where two lists first differ, if they are one set in two orders.
fn first_reordered([left, right]: [&[Value]; 2]) -> Option<usize> {
    if left.len() != right.len() || left == right {
        return None;
    }
    let texts = [left, right].map(|items| Vec::from_iter(items.iter().map(Value::to_string)));
    let at = texts[0].iter().zip(&texts[1]).position(|(left, right)| left != right)?;
    let sets = texts.map(BTreeSet::from_iter);
    (sets[0].len() == left.len() && sets[0] == sets[1]).then_some(at)
}
