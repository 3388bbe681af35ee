//! What a model declares, so that a scenario's patterns and expectations can be checked at load.

use serde::de::DeserializeOwned;

use super::Metrics;
use crate::kernel::Lane;
use crate::value::{Names, Problem, Value, variants_of};

/// Reads a value as one of a model's events, only to see what is wrong with it.
pub(super) type EventReader = fn(&Value) -> Result<(), Problem>;

/// The events, names, metrics and lanes of a run.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The metrics that a run may record.
    pub metrics: Metrics,
    pub(crate) headlines: Vec<String>,
    pub(crate) lanes: Vec<String>,
    pub(super) events: Vec<(&'static str, EventReader)>,
    pub(super) names: Vec<(&'static str, Names)>,
}

impl Vocabulary {
    /// Declares each variant of the enum `E` as an event.
    pub fn events<E: DeserializeOwned>(&mut self) {
        let read: EventReader = |value| value.read::<E>().map(drop);
        self.events.extend(variants_of::<E>().iter().map(|&name| (name, read)));
    }

    /// Declares that text in these fields of events is one of `names`, so that a pattern with a
    /// misspelt name is refused. A field is `"unit"` for any event's, or `"Ambushed.by"` for one's.
    /// If several kinds of name are declared for a field, it may hold any of them.
    pub fn names_in(&mut self, fields: &[&'static str], names: &Names) {
        self.names.extend(fields.iter().map(|&field| (field, names.clone())));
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
