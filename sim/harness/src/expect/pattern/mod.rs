//! Patterns: events whose omitted fields match anything.
//!
//! A pattern that could never match would make a `Never` hold for nothing. So one for an event that
//! has a type is made into an [`example`] of that event as it loads. Any other is held to the
//! events of the run, in [`fit`]. So is a peer's name in a field that has none declared, in [`typos`].

mod example;
mod fit;
mod index;
mod matching;
mod names;
mod typos;

use std::fmt;

pub(crate) use fit::PatternsFit;
pub(crate) use index::PatternIndex;

use waylay_core::checks::{Shape, Vocabulary};
use waylay_core::kernel::{Event, PeerId, Roster};
use waylay_core::value::{Field, Kind, Loader, Name, Problem, Spanned, Value};

use self::matching::{has_fields, is_like};
use self::names::NearMiss;
use crate::log::{PRINTED_EVENT, SCRIPT_EVENT};

/// The field that any pattern may have, to say on which peer the event must happen.
const ON: &str = "on";

/// An event to look out for: `Ambushed(unit: "knight")`, or `QuorumLost(on: "cy")`.
#[derive(Clone, Debug)]
pub struct Pattern {
    name: Name,
    /// A record of the fields that it must have, or a tuple of all of its values.
    wanted: Value,
    on: Option<PeerId>,
    written: Box<Value>,
    /// Whether it is known that some event can match it.
    can_match: bool,
    near_misses: Vec<NearMiss>,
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
        } else if *name == SCRIPT_EVENT {
            return check_step(written, actions).map(|()| Pattern::as_written(written));
        }
        // Two parts of a model may each have an event of one name.
        let shapes = vocabulary.events.iter().filter(|(event, _)| *event == *name);
        let mut shapes = Vec::from_iter(shapes.map(|(_, shape)| shape.clone()));
        let is_typed = |shape: &Shape| matches!(shape, Shape::Typed { .. });
        if vocabulary.is_open && *name != PRINTED_EVENT && !shapes.iter().any(is_typed) {
            // The run will show whether some peer has such an event.
            let fields =
                fields_of(written).unwrap_or_default().iter().map(|it| it.name.to_string());
            shapes = vec![Shape::Fields(fields.filter(|field| field != ON).collect())];
        }
        let attempts = shapes.iter().map(|shape| Pattern::of_shape(written, shape, roster));
        let mut pattern = attempts.reduce(Result::or).unwrap_or_else(|| {
            let known = vocabulary.events.iter().map(|(event, _)| &**event);
            Err(Problem::unknown("event", &name, known.chain([SCRIPT_EVENT])))
        })?;
        let free_texts = names::check(&pattern.wanted, pattern.can_match, vocabulary)?;
        pattern.near_misses = NearMiss::among(&free_texts, roster);
        vocabulary.pattern_rules.iter().try_for_each(|rule| rule(&pattern.wanted))?;
        Ok(pattern)
    }

    /// What a scenario goes on with once [`load`](Pattern::load) has refused `written`: nothing,
    /// unless the scenario is from a log.
    pub(crate) fn refused(
        written: &Value,
        problem: Problem,
        loader: &Loader<'_>,
    ) -> Result<Pattern, Problem> {
        loader.refuse(problem).map(|()| Pattern::as_written(written))
    }

    /// The pattern as it stands, with nothing checked.
    fn as_written(written: &Value) -> Pattern {
        let name = Name::from(written.spanned_name().to_string());
        let wanted = match fields_of(written) {
            Some(fields) => Value { kind: Kind::Record(name.clone(), fields.into()), ..*written },
            None => written.clone(),
        };
        let written = Box::new(written.clone());
        Pattern { name, wanted, on: None, written, can_match: true, near_misses: Vec::new() }
    }

    fn of_shape(written: &Value, shape: &Shape, roster: &Roster) -> Result<Pattern, Problem> {
        let mut pattern = Pattern::as_written(written);
        let check = |part: &Value| shape.check(part).or_else(Problem::unless_omission);
        match fields_of(written) {
            None => check(written)?,
            // One at a time, so that what one of them leaves out hides no fault in the next.
            Some(fields) => {
                for field in fields {
                    let alone = Kind::Record(pattern.name.clone(), vec![field.clone()]);
                    match check(&Value { kind: alone, span: written.span }) {
                        Err(_) if *field.name == ON => {
                            let peer = field.value.read::<Spanned<String>>()?;
                            pattern.on = Some(roster.find(&peer)?);
                            pattern.wanted.take_field(ON);
                        }
                        result => result?,
                    }
                }
            }
        }
        match example::of(&pattern.wanted, shape)? {
            Some(example) => {
                pattern.name = example.name().to_owned().into();
                pattern.wanted = example;
            }
            None => pattern.can_match = false,
        }
        if let Shape::Fields(_) = shape {
            pattern.wanted.walk_mut(&mut |part| {
                if part.as_str().is_some() && part.name().eq_ignore_ascii_case("null") {
                    part.kind = Kind::None;
                }
            });
        }
        Ok(pattern)
    }

    /// The peer that the event must happen on, if it names one.
    pub(crate) fn peer(&self) -> Option<PeerId> {
        self.on
    }

    /// Its event and each of the fields that it names, unless a type vouches for them.
    pub(crate) fn open_names(&self) -> impl Iterator<Item = (String, Option<String>)> {
        let fields = self.wanted.as_fields().unwrap_or_default().iter();
        let fields = fields.map(|field| Some(field.name.to_string())).chain([None]);
        fields.filter(|_| !self.can_match).map(|field| (self.name.to_string(), field))
    }

    /// Whether `event` is one of those meant.
    pub fn matches(&self, event: &Event) -> bool {
        event.what.name() == self.name
            && (self.on.is_none() || self.on == event.peer)
            && match self.wanted.as_fields() {
                Some(fields) => has_fields(&event.what, fields),
                None => is_like(&self.wanted, &event.what),
            }
    }

    /// Whether this event is one of those meant. A strict event counts once, so only a pattern
    /// that names a peer matches when that peer confirms it after another has.
    pub(crate) fn is_met_by(&self, SeenEvent { event, is_first }: SeenEvent<'_>) -> bool {
        (is_first || self.on.is_some()) && self.matches(event)
    }
}

/// An event, when one peer sees it.
#[derive(Clone, Copy)]
pub(crate) struct SeenEvent<'a> {
    pub event: &'a Event,
    /// False for a strict event that another peer has confirmed before this one.
    pub is_first: bool,
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)
    }
}

/// The fields that a pattern names. A name in quotes has none, like a bare one.
fn fields_of(written: &Value) -> Option<&[Field]> {
    written.as_fields().or(written.as_str().map(|_| [].as_slice()))
}

/// Refuses a `Script(action: ...)` that is like none of the script's `actions`.
fn check_step(written: &Value, actions: &[&Value]) -> Result<(), Problem> {
    let fields = fields_of(written).ok_or_else(|| {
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
    Ok(())
}
