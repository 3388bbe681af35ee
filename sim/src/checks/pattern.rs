//! Patterns: events whose omitted fields match anything.

use std::fmt;

use super::Vocabulary;
use crate::kernel::{Event, PeerId, Roster, Time};
use crate::log::SCRIPT_EVENT;
use crate::value::{Field, Kind, Name, Names, Problem, Spanned, Value, same_word};

/// The field that any pattern may have, to say on which peer the event must happen.
const ON: &str = "on";

/// An event to look out for: `Ambushed(unit: "knight")`, or `QuorumLost(on: "cy")`.
#[derive(Clone, Debug)]
pub struct Pattern {
    name: Name,
    /// A record of the fields that it must have, or a tuple of all of its values.
    wanted: Value,
    on: Option<PeerId>,
    written: Value,
}

impl Pattern {
    /// Checks `written` against what the model declares, and against the `actions` of the script.
    pub fn load(
        written: &Value,
        vocabulary: &Vocabulary,
        roster: &Roster,
        actions: &[&Value],
    ) -> Result<Pattern, Problem> {
        let name = written.spanned_name();
        if name.is_empty() {
            return Err(written.not_a("an event, such as PeerLeft(peer: \"ana\")"));
        }
        let fields = written.as_fields().or(written.as_str().map(|_| [].as_slice()));
        if *name == SCRIPT_EVENT {
            return Pattern::of_script(written, fields, actions);
        }
        // Two parts of a model may each have an event of one name.
        let declared: Vec<_> =
            vocabulary.events.iter().filter(|(event, _)| *event == *name).collect();
        let known = vocabulary.events.iter().map(|(event, _)| &**event).chain([SCRIPT_EVENT]);
        let (event, _) = declared.first().ok_or_else(|| Problem::unknown("event", &name, known))?;
        let fault_in = |wanted: &Value| {
            let faults = declared.iter().map(|(_, shape)| shape.fault_in(wanted));
            let faults = faults.map(|fault| fault.filter(|fault| !fault.is_omission()));
            faults.collect::<Option<Vec<_>>>()?.into_iter().next()
        };
        let checked = |wanted: Value| match fault_in(&wanted) {
            Some(fault) => Err(fault),
            None => Ok(without_newtypes(wanted, &|probe| fault_in(probe).is_none())),
        };

        let Some(fields) = fields else {
            let wanted = checked(written.clone())?;
            return Ok(Pattern { name: event.clone(), wanted, on: None, written: written.clone() });
        };
        let (mut wanted, mut on) = (Vec::new(), None);
        for field in fields {
            let alone = Kind::Record(event.clone(), vec![field.clone()]);
            match checked(Value { kind: alone, span: written.span }) {
                Ok(alone) => wanted.extend_from_slice(alone.as_fields().unwrap_or_default()),
                Err(_) if *field.name == ON => {
                    on = Some(roster.find(&field.value.read::<Spanned<String>>()?)?);
                }
                Err(fault) => return Err(fault),
            }
        }
        for Field { name, value } in &wanted {
            check_names(value, &names_for(vocabulary, event, name))?;
        }
        let wanted = Kind::Record(Name::default(), wanted).into();
        Ok(Pattern { name: event.clone(), wanted, on, written: written.clone() })
    }

    fn of_script(
        written: &Value,
        fields: Option<&[Field]>,
        actions: &[&Value],
    ) -> Result<Pattern, Problem> {
        let fields = fields.ok_or_else(|| {
            Problem::at(written.span, "this event's field goes by name")
                .hint(format!("write {SCRIPT_EVENT}(action: ...)"))
        })?;
        for Field { name, value } in fields {
            if **name != "action" {
                return Err(Problem::unknown("field of this event", name, ["action"]));
            } else if !actions.iter().any(|action| is_like(value, action)) {
                let known = actions.iter().map(ToString::to_string);
                return Err(Problem::at(value.span, "no step of the script does this")
                    .suggest(&value.to_string(), known));
            }
        }
        Ok(Pattern {
            name: SCRIPT_EVENT.into(),
            wanted: Kind::Record(Name::default(), fields.to_vec()).into(),
            on: None,
            written: written.clone(),
        })
    }

    /// The event's name, and what it must hold.
    pub(super) fn outline(&self) -> (Name, &Value) {
        (self.name.clone(), &self.wanted)
    }

    /// Whether `event` is one of those meant. An event in strict state happens on every peer.
    pub fn matches(&self, event: &Event) -> bool {
        event.what.name() == self.name
            && (self.on.is_none() || self.on == event.peer || event.tick.is_some())
            && match self.wanted.as_fields() {
                Some(fields) => has_fields(&event.what, fields),
                None => is_like(&self.wanted, &event.what),
            }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)
    }
}

/// `wanted` with each newtype, such as `UnitId(3)`, as the bare value that an event has for it.
/// `reads` is whether the event's type takes a value.
fn without_newtypes(mut wanted: Value, reads: &dyn Fn(&Value) -> bool) -> Value {
    let mut wrappers = 0;
    wanted.walk_mut(&mut |part| wrappers += usize::from(wrapped(part).is_some()));
    // From the last, so that taking one away leaves the others in their places.
    for place in (0..wrappers).rev() {
        let with = |change: &dyn Fn(&str, Value) -> Value| {
            let (mut changed, mut places) = (wanted.clone(), 0..);
            changed.walk_mut(&mut |part| {
                if let Some(inner) = wrapped(part).filter(|_| places.next() == Some(place)) {
                    *part = change(part.name(), inner.clone());
                }
            });
            changed
        };
        // A variant's name has other spellings, and a newtype's has none.
        let respelt =
            with(&|name, inner| Kind::Tuple(format!("{name}_").into(), vec![inner]).into());
        let bare = with(&|_, inner| inner);
        if !reads(&respelt) && reads(&bare) {
            wanted = bare;
        }
    }
    wanted
}

/// The `x` of `Name(x)`, unless the name is `Some`.
fn wrapped(value: &Value) -> Option<&Value> {
    match &value.kind {
        Kind::Tuple(name, items) if items.len() == 1 && name != "Some" => items.first(),
        _ => None,
    }
}

fn names_for<'a>(vocabulary: &'a Vocabulary, event: &str, field: &str) -> Vec<&'a Names> {
    let under = |key: &str| {
        Vec::from_iter(
            vocabulary.names.iter().filter(|(known, _)| *known == key).map(|(_, names)| names),
        )
    };
    Some(under(&format!("{event}.{field}")))
        .filter(|names| !names.is_empty())
        .unwrap_or_else(|| under(field))
}

fn check_names(value: &Value, kinds: &[&Names]) -> Result<(), Problem> {
    match (&value.kind, value.as_str(), kinds.first()) {
        (Kind::List(items), ..) => items.iter().try_for_each(|item| check_names(item, kinds)),
        (_, Some(name), Some(first)) if kinds.iter().all(|names| names.get(name).is_none()) => {
            let known = kinds.iter().flat_map(|names| names.iter());
            first
                .find(&value.spanned_name())
                .map(drop)
                .map_err(|problem| problem.suggest(name, known))
        }
        _ => Ok(()),
    }
}

/// A field of `value` or, since a map can be written as a record, an entry.
pub(super) fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let Kind::Map(entries) = &value.kind else { return value.field(name) };
    entries.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
}

fn has_fields(value: &Value, wanted: &[Field]) -> bool {
    wanted.iter().all(|wanted| {
        member(value, &wanted.name).is_some_and(|found| is_like(&wanted.value, found))
    })
}

/// Whether `found` is what `wanted` describes, allowing each spelling that reading allows.
fn is_like(wanted: &Value, found: &Value) -> bool {
    let all_alike = |wanted: &[Value], found: &[Value]| {
        wanted.len() == found.len()
            && wanted.iter().zip(found).all(|(wanted, found)| is_like(wanted, found))
    };
    let same_name = || {
        wanted.name().is_empty()
            || found.name().is_empty()
            || same_word(wanted.name(), found.name())
    };
    match (&wanted.kind, &found.kind) {
        (Kind::None, _) => found.is_none(),
        (Kind::Int(wanted), Kind::Int(found)) => wanted == found,
        (Kind::Int(_) | Kind::Float(_), _) => wanted.as_f64() == found.as_f64(),
        (_, Kind::Text(found)) => {
            wanted.as_str().is_some_and(|wanted| wanted == found || is_same_time(wanted, found))
        }
        // A variant's bare name matches it whatever it holds.
        _ if wanted.as_str().is_some() => {
            wanted.as_str().is_some_and(|wanted| same_word(wanted, found.name()))
        }
        (_, Kind::Map(_)) if wanted.as_fields().is_some() => {
            has_fields(found, wanted.as_fields().unwrap_or_default())
        }
        _ if wanted.as_fields().is_some() && found.as_fields().is_some() => {
            same_name() && has_fields(found, wanted.as_fields().unwrap_or_default())
        }
        (
            Kind::List(wanted) | Kind::Tuple(_, wanted),
            Kind::List(found) | Kind::Tuple(_, found),
        ) => same_name() && all_alike(wanted, found),
        (Kind::Map(wanted), Kind::Map(found)) => wanted.iter().all(|wanted| {
            found.iter().any(|found| is_like(&wanted.0, &found.0) && is_like(&wanted.1, &found.1))
        }),
        (wanted, found) => wanted == found,
    }
}

fn is_same_time(a: &str, b: &str) -> bool {
    let time = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit()).then(|| text.parse::<Time>().ok()).flatten()
    };
    time(a).is_some_and(|a| Some(a) == time(b))
}
