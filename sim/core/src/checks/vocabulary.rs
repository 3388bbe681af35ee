//! What a model declares, so that a scenario's patterns and expectations can be checked at load.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Metrics;
use crate::kernel::Lane;
use crate::value::{Name, Names, Problem, Value, variants_of};

/// What one of a model's events may hold.
#[derive(Clone, Debug)]
pub enum Shape {
    /// What its type takes.
    Typed {
        /// Reads a value as the event.
        read: fn(&Value) -> Result<(), Problem>,
        /// The event as a peer would report it, with blanks for all that is left out.
        example: fn(&Value) -> Result<Value, Problem>,
    },
    /// Anything, in these fields.
    Fields(Vec<String>),
}

impl Shape {
    /// Refuses what no `event` of this shape holds.
    pub fn check(&self, event: &Value) -> Result<(), Problem> {
        let known = match self {
            Shape::Typed { read, .. } => return read(event),
            Shape::Fields(known) => known,
        };
        let fields = event.as_fields().ok_or_else(|| {
            Problem::at(event.span, "this event's fields go by name")
                .hint(format!("write {}(field: value)", event.name()))
        })?;
        let mut names = fields.iter().map(|field| &field.name);
        let unknown = names.find(|name| known.iter().all(|known| *known != name.value));
        unknown.map_or(Ok(()), |name| Err(Problem::unknown("field of this event", name, known)))
    }
}

/// The events, names, metrics and lanes of a run.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The metrics that a run may record.
    pub metrics: Metrics,
    #[doc(hidden)]
    pub headlines: Vec<String>,
    #[doc(hidden)]
    pub lanes: Vec<String>,
    #[doc(hidden)]
    pub events: Vec<(Name, Shape)>,
    #[doc(hidden)]
    pub names: Vec<(&'static str, Names)>,
    /// Whether peers declare more events and metrics as they run.
    #[doc(hidden)]
    pub is_open: bool,
    #[doc(hidden)]
    pub pattern_rules: Vec<Arc<dyn PatternRule>>,
}

/// What [`Vocabulary::check_patterns`] takes.
pub trait PatternRule: Fn(&Value) -> Result<(), Problem> + Send + Sync {}

impl<F: Fn(&Value) -> Result<(), Problem> + Send + Sync> PatternRule for F {}

impl fmt::Debug for dyn PatternRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PatternRule")
    }
}

impl Vocabulary {
    /// Declares each variant of the enum `E` as an event.
    pub fn events<E: Serialize + DeserializeOwned>(&mut self) {
        let shape = Shape::Typed {
            read: |value| value.read::<E>().map(drop),
            example: |value| Value::of(&value.read_with_blanks::<E>()?),
        };
        self.events.extend(variants_of::<E>().iter().map(|&name| (name.into(), shape.clone())));
    }

    /// Declares an event that has no type, by its name and those of its fields.
    pub fn event(&mut self, name: &str, fields: &[String]) {
        self.events.push((Cow::Owned(name.to_owned()), Shape::Fields(fields.to_vec())));
    }

    /// Declares that text in these fields of events is one of `names`, so that a pattern with a
    /// misspelt name is refused. A field is `"unit"` for any that has that name, at any depth;
    /// `"Ambushed.by"` for that of one event, or of one variant inside an event; or `"Chase.0"` for
    /// one that goes by its place. Lists and the keys of maps in such a field hold names too.
    ///
    /// If several kinds of name are declared for a field, it may hold any of them.
    pub fn names_in(&mut self, fields: &[&'static str], names: &Names) {
        self.names.extend(fields.iter().map(|&field| (field, names.clone())));
    }

    /// Has `rule` refuse patterns that no event could match, for reasons that types and names do not
    /// give. It is shown each pattern as an event that has only the fields which the pattern names.
    pub fn check_patterns(
        &mut self,
        rule: impl Fn(&Value) -> Result<(), Problem> + Send + Sync + 'static,
    ) {
        self.pattern_rules.push(Arc::new(rule));
    }

    /// Picks declared metrics for snapshots to show. Keep them few.
    pub fn headlines(&mut self, metrics: &[&str]) {
        self.headlines.extend(metrics.iter().map(|&name| name.to_owned()));
    }

    /// Names a lane, which gives it metrics of its own.
    pub fn lane(&mut self, lane: Lane, name: &str) {
        if self.lanes.len() <= lane.index() {
            self.lanes.resize(lane.index() + 1, String::new());
        }
        name.clone_into(&mut self.lanes[lane.index()]);
    }
}
