//! What a program says of itself in answer to `hello`, which scenarios and replies are held to.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json};
use waylay::checks::{Direction, Vocabulary};
use waylay::kernel::Lane;
use waylay::log::SCRIPT_EVENT;
use waylay::value::{Field, Kind, Problem, Spanned, Value};

use super::protocol::{Answer, Emitted, or_null};

/// By name, the fields of each event or action.
type Shapes = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    id: u64,
    pub name: String,
    pub rules: Option<u32>,
    /// The fields of a scenario's `game`, with their defaults.
    #[serde(default, deserialize_with = "or_null")]
    pub settings: Map<String, Json>,
    #[serde(default, deserialize_with = "or_null")]
    actions: Shapes,
    #[serde(default, deserialize_with = "or_null")]
    pub events: Shapes,
    #[serde(default, deserialize_with = "or_null")]
    pub counters: Vec<String>,
    #[serde(default, deserialize_with = "or_null")]
    pub distributions: Vec<String>,
    #[serde(default, deserialize_with = "or_null")]
    pub lower_is_better: Vec<String>,
    #[serde(default, deserialize_with = "or_null")]
    pub higher_is_better: Vec<String>,
    #[serde(default, deserialize_with = "or_null")]
    lanes: Vec<String>,
    /// Whether packets wait for its next wake-up.
    #[serde(default, deserialize_with = "or_null")]
    pub polls: bool,
    /// Whether `start` makes it forget everything, so that a process can serve many lives.
    #[serde(default, deserialize_with = "or_null")]
    pub reusable: bool,
}

impl Answer<'_> for Manifest {
    fn id(&self) -> u64 {
        self.id
    }
}

/// Something that a script has a program's player do.
#[derive(Clone, Debug)]
pub struct Action {
    pub(super) name: String,
    pub(super) fields: Map<String, Json>,
}

impl Manifest {
    /// Refuses what a scenario could not write, or a log could not hold.
    pub fn check(&self) -> Result<(), String> {
        let shapes = self.events.iter().chain(&self.actions);
        let words = shapes.flat_map(|(name, fields)| fields.iter().chain([name]));
        let mut words = words.chain(self.settings.keys()).chain(&self.lanes);
        let mut metrics = self.metrics();
        let is_metric = |name: &str| name.split('.').all(is_word) && !name.starts_with("net.");
        let mut lists = self.events.values().chain(self.actions.values()).chain([&self.lanes]);
        let mut directed = self.lower_is_better.iter().chain(&self.higher_is_better);
        let is_declared = |name| self.counters.contains(name) || self.distributions.contains(name);

        if let Some(word) = words.find(|word| !is_word(word)) {
            Err(format!("{word:?} must be letters, digits and `_`, and not start with a digit"))
        } else if let Some(name) = metrics.find(|name| !is_metric(name)) {
            Err(format!(
                "the metric {name:?} must be words joined by `.`, and not start with `net.`"
            ))
        } else if let Some(name) =
            self.counters.iter().find(|name| self.distributions.contains(name))
        {
            Err(format!("{name:?} is both a counter and a distribution"))
        } else if let Some(name) = directed.find(|name| !is_declared(*name)) {
            Err(format!("{name:?} has a direction, and is not in `counters` or `distributions`"))
        } else if let Some(name) =
            self.lower_is_better.iter().find(|name| self.higher_is_better.contains(name))
        {
            Err(format!("{name:?} is in both `lower_is_better` and `higher_is_better`"))
        } else if let Some(name) = lists.find_map(|names| repeated(names)) {
            Err(format!("{name:?} is in one list twice"))
        } else if self.events.contains_key(SCRIPT_EVENT) {
            Err(format!("the event {SCRIPT_EVENT} is the script's own"))
        } else if self.lanes.len() > Lane::COUNT {
            Err(format!("there are at most {} lanes", Lane::COUNT))
        } else {
            Ok(())
        }
    }

    pub fn metrics(&self) -> impl Iterator<Item = &String> {
        self.counters.iter().chain(&self.distributions)
    }

    /// Declares the events and metrics of `other` too.
    pub fn add(&mut self, other: &Manifest) {
        let add = |known: &mut Vec<String>, names: &Vec<String>| {
            for name in names {
                if !known.contains(name) {
                    known.push(name.clone());
                }
            }
        };
        for (event, fields) in &other.events {
            add(self.events.entry(event.clone()).or_default(), fields);
        }
        add(&mut self.counters, &other.counters);
        add(&mut self.distributions, &other.distributions);
        add(&mut self.lower_is_better, &other.lower_is_better);
        add(&mut self.higher_is_better, &other.higher_is_better);
    }

    /// How many events, fields, metrics and directions it declares.
    pub fn count(&self) -> usize {
        let lists =
            [&self.counters, &self.distributions, &self.lower_is_better, &self.higher_is_better];
        self.events.len() + self.events.values().chain(lists).map(Vec::len).sum::<usize>()
    }

    /// Snapshots show each counter, and the median and the largest of each distribution.
    pub fn declare(&self, vocabulary: &mut Vocabulary) {
        self.events.iter().for_each(|(name, fields)| vocabulary.event(name, fields));
        for name in &self.counters {
            vocabulary.metrics.directed(self.direction(name)).counter(name);
            vocabulary.headlines(&[name]);
        }
        for name in &self.distributions {
            vocabulary.metrics.directed(self.direction(name)).distribution(name);
            vocabulary.headlines(&[&format!("{name}.p50"), &format!("{name}.max")]);
        }
        (0..).zip(&self.lanes).for_each(|(lane, name)| vocabulary.lane(Lane::new(lane), name));
    }

    fn direction(&self, metric: &String) -> Option<Direction> {
        let lower = self.lower_is_better.contains(metric).then_some(Direction::Lower);
        lower.or(self.higher_is_better.contains(metric).then_some(Direction::Higher))
    }

    /// The lane with this number. Lane 0 needs no declaring.
    pub fn lane(&self, number: u8) -> Option<Lane> {
        (usize::from(number) < self.lanes.len().max(1)).then(|| Lane::new(number))
    }

    /// The defaults, with those of `given` that this program has put in their place.
    pub fn read_settings(&self, given: &[Field]) -> Result<Map<String, Json>, Problem> {
        let mut settings = self.settings.clone();
        for Field { name, value } in given {
            let Some(setting) = settings.get_mut(name.as_ref()) else { continue };
            overlay(setting, to_json(value)?, value)?;
        }
        Ok(settings)
    }

    /// Reads the `Say(text: "hello")` of a script.
    pub fn read_action(&self, written: &Value) -> Result<Action, Problem> {
        let name = written.spanned_name();
        let declared = self.actions.get(*name);
        let declared =
            declared.ok_or_else(|| Problem::unknown("action", &name, self.actions.keys()))?;
        let usage = || {
            let fields = Vec::from_iter(declared.iter().map(|field| format!("{field}: ...")));
            format!("write it like {name}({})", fields.join(", "))
        };
        let given = written.as_fields().or(written.as_str().map(|_| [].as_slice()));
        let given = given.ok_or_else(|| {
            Problem::at(written.span, "an action's fields go by name").hint(usage())
        })?;
        refuse_unknown("field", given, declared)?;

        let field = |field: &String| match written.field(field) {
            Some(value) => Ok((field.clone(), to_json(value)?)),
            None => Err(Problem::at(written.span, format!("`{field}` is missing")).hint(usage())),
        };
        let fields = declared.iter().map(field).collect::<Result<_, Problem>>()?;
        Ok(Action { name: name.to_string(), fields })
    }

    /// The event as a tree. Its fields are put in their declared order, since many languages
    /// write an object's keys in hash order.
    pub fn read_event(&self, Emitted { event, mut fields }: Emitted) -> Result<Value, Problem> {
        let declared = self.events.get(&event).ok_or_else(|| {
            Problem::unknown("declared event", &Spanned::from(&event), self.events.keys())
        })?;
        let known =
            Vec::from_iter(declared.iter().filter_map(|name| fields.swap_remove_entry(name)));
        match fields.keys().min() {
            Some(name) => {
                Err(Problem::unknown(&format!("field of {event}"), &Spanned::from(name), declared))
            }
            None => event_of(event, known),
        }
    }
}

/// An event as a tree.
pub fn event_of(
    name: String,
    fields: impl IntoIterator<Item = (String, Json)>,
) -> Result<Value, Problem> {
    let fields = fields.into_iter().map(|(name, value)| Ok(Field::new(name, from_json(&value)?)));
    Ok(match fields.collect::<Result<Vec<_>, Problem>>()? {
        fields if fields.is_empty() => Kind::Tuple(name.into(), Vec::new()).into(),
        fields => Kind::Record(name.into(), fields).into(),
    })
}

/// Refuses a field of `given` that is not among `known`.
pub fn refuse_unknown(what: &str, given: &[Field], known: &[String]) -> Result<(), Problem> {
    let unknown = given.iter().find(|field| !known.iter().any(|name| *name == *field.name));
    unknown.map_or(Ok(()), |field| Err(Problem::unknown(what, &field.name, known)))
}

/// Puts `written`, which came from `source`, in place of a default. A default that has fields keeps
/// those that are left out, and allows no others.
fn overlay(default: &mut Json, written: Json, source: &Value) -> Result<(), Problem> {
    if let Some(kind) = kind_of(default).filter(|&kind| kind_of(&written) != Some(kind)) {
        return Err(source.not_a(kind));
    }
    match (default, written) {
        (Json::Object(defaults), Json::Object(fields)) if !defaults.is_empty() => {
            for (name, written) in fields {
                let source = source.field(&name).unwrap_or(source);
                let Some(default) = defaults.get_mut(&name) else {
                    let name = Spanned { value: name, span: source.span };
                    return Err(Problem::unknown("field of this setting", &name, defaults.keys()));
                };
                overlay(default, written, source)?;
            }
        }
        (default, written) => *default = written,
    }
    Ok(())
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = std::collections::BTreeSet::new();
    names.iter().find(|name| !seen.insert(*name))
}

fn kind_of(json: &Json) -> Option<&'static str> {
    match json {
        Json::Null => None,
        Json::Bool(_) => Some("true or false"),
        Json::Number(_) => Some("a number"),
        Json::String(_) => Some("text"),
        Json::Array(_) => Some("a list"),
        Json::Object(_) => Some("named fields"),
    }
}

fn to_json(value: &Value) -> Result<Json, Problem> {
    serde_json::to_value(value).map_err(|error| Problem::at(value.span, error.to_string()))
}

fn from_json(json: &Json) -> Result<Value, Problem> {
    let mut value = Value::of(json)?;
    // `null` comes through serde as `()`, and a scenario would write it `None`.
    value.walk_mut(&mut |part| {
        if *part == Value::default() {
            part.kind = Kind::None;
        }
    });
    Ok(value)
}
