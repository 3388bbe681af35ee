//! The metrics that an expectation may name.

use std::collections::BTreeMap;

use waylay_core::checks::Vocabulary;
use waylay_core::kernel::Roster;
use waylay_core::value::{Problem, Spanned};
use waylay_netcode::reports::{entity_of, is_reported, names_for};

pub(crate) struct MetricNames<'a> {
    declared: BTreeMap<String, Option<f64>>,
    /// Whether peers declare more as they run.
    are_open: bool,
    /// The peers, if they may report what gives metrics of its own.
    reporters: Option<&'a Roster>,
}

impl<'a> MetricNames<'a> {
    pub fn new(vocabulary: &Vocabulary, reporters: Option<&'a Roster>) -> MetricNames<'a> {
        MetricNames {
            declared: vocabulary.metrics.figures(),
            are_open: vocabulary.is_open,
            reporters,
        }
    }

    /// Refuses a name that no run could have.
    pub fn check(&self, name: &Spanned<String>) -> Result<(), Problem> {
        let reported = || self.reporters.into_iter().flat_map(names_for);
        let is_possible = self.declared.contains_key(&**name)
            || self.are_open && !name.starts_with("net.") && !name.contains('[')
            || reported().any(|known| known == **name)
            || self.reporters.is_some_and(|roster| entity_of(name, roster).is_some());
        if is_possible {
            return Ok(());
        }
        let group = |name: &str| name.split('.').next().map(str::to_owned);
        let related = reported().filter(|known| group(known) == group(name));
        Err(Problem::unknown("metric", name, self.declared.keys().cloned().chain(related)))
    }
}

/// Why a run has no metric called `name`.
pub(super) fn why_missing(name: &str, metrics: &BTreeMap<String, Option<f64>>) -> String {
    let stem = |name: &str| name.split('[').next().map(str::to_owned);
    let alike =
        metrics.iter().filter(|(other, value)| value.is_some() && stem(other) == stem(name));
    match Vec::from_iter(alike.map(|(name, _)| name)) {
        _ if !is_reported(name) => "it has no samples".to_owned(),
        alike if alike.is_empty() => "no peer reported what it is measured from".to_owned(),
        alike => {
            Problem::unknown("metric of this run", &Spanned::<String>::from(name), alike).to_line()
        }
    }
}
