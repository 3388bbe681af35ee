//! Building and finding one's way around a scenario's tree.

use waylay::kernel::Time;
use waylay::value::{Field, Kind, Value};

/// The way to a value: at each level, the place of a field or an item.
pub type Path = Vec<usize>;

pub fn text(text: impl ToString) -> Value {
    Kind::Text(text.to_string()).into()
}

/// `name(arguments)`
pub fn call(name: &'static str, arguments: impl Into<Vec<Value>>) -> Value {
    Kind::Tuple(name.into(), arguments.into()).into()
}

pub fn at(time: Time, action: Value) -> Value {
    call("At", [text(time), action])
}

pub fn time_of(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok()
}

/// The time that comes first in a step such as `At(time, action)`.
pub fn time_of_step(step: &Value) -> Option<Time> {
    time_of(step.children().next()?)
}

/// Gives a record the field `name`. A new seed or duration goes at the top, where it reads best.
pub fn put(record: &mut Value, name: &'static str, value: Value) {
    let Kind::Record(_, fields) = &mut record.kind else { return };
    match fields.iter_mut().find(|field| *field.name == name) {
        Some(field) => field.value = value,
        None => {
            let place = match name {
                "seed" | "duration" => fields.len().min(1),
                _ => fields.len(),
            };
            fields.insert(place, Field::new(name, value));
        }
    }
}

pub fn script(tree: &Value) -> &[Value] {
    tree.field("script").and_then(|script| script.items().ok()).unwrap_or_default()
}

pub fn put_script(tree: &mut Value, steps: Vec<Value>) {
    put(tree, "script", Kind::List(steps).into());
}

/// Gives it these expectations, and no `expect` if there are none.
pub fn put_expectations(tree: &mut Value, expectations: Vec<Value>) {
    match expectations.is_empty() {
        true => drop(tree.take_field("expect")),
        false => put(tree, "expect", Kind::List(expectations).into()),
    }
}

/// `step`, later by `delay` if it has a time.
pub fn put_off(step: &Value, delay: Time) -> Value {
    match (step.name(), &children(step)[..]) {
        ("At", &[time, action]) => at(time_of(time).unwrap_or_default() + delay, action.clone()),
        _ => step.clone(),
    }
}

pub fn children(value: &Value) -> Vec<&Value> {
    value.children().collect()
}

/// Every value in `tree`, the outer ones first.
pub fn values(tree: &Value) -> Vec<(Path, &Value)> {
    let mut found = vec![(Path::new(), tree)];
    let mut next = 0;
    while let Some((path, value)) = found.get(next).cloned() {
        let inner = value.children().enumerate();
        found.extend(inner.map(|(place, child)| ([&path[..], &[place]].concat(), child)));
        next += 1;
    }
    found
}

/// The value at a path that [`values`] gave for this tree.
pub fn find<'a>(tree: &'a mut Value, path: &[usize]) -> &'a mut Value {
    path.iter().fold(tree, |value, &place| match &mut value.kind {
        Kind::List(items) | Kind::Tuple(_, items) => &mut items[place],
        Kind::Record(_, fields) => &mut fields[place].value,
        Kind::Map(entries) => &mut entries[place].1,
        _ => unreachable!("the path is one of this tree's"),
    })
}

/// Whether `name` is written anywhere in `value`.
pub fn mentions(value: &Value, name: &str) -> bool {
    value.as_str() == Some(name) || value.children().any(|child| mentions(child, name))
}

/// `steps` with one action each, and with no `After` where the time is known.
pub fn flattened(steps: &[Value]) -> Vec<Value> {
    fn add(step: &Value, (cue, delay): (&Value, Time), action: &Value, flat: &mut Vec<Value>) {
        match (&action.kind, children(action).as_slice()) {
            (Kind::List(actions), _) => {
                actions.iter().for_each(|action| add(step, (cue, delay), action, flat))
            }
            (_, [wait, action_after]) if action.name() == "After" => {
                add(step, (cue, delay + time_of(wait).unwrap_or(Time::ZERO)), action_after, flat);
            }
            _ => flat.push(match time_of(cue).filter(|_| step.name() == "At") {
                Some(time) => at(time + delay, action.clone()),
                None => {
                    let action = if delay == Time::ZERO {
                        action.clone()
                    } else {
                        call("After", [text(delay), action.clone()])
                    };
                    Kind::Tuple(step.name().to_owned().into(), vec![cue.clone(), action]).into()
                }
            }),
        }
    }

    let mut flat = Vec::new();
    for step in steps {
        if let [cue, action] = children(step)[..] {
            add(step, (cue, Time::ZERO), action, &mut flat);
        }
    }
    flat
}
