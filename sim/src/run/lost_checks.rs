//! Making up for a model that leaves out the checks of what its peers run, as one does that wraps
//! another and does not pass on its `checks`.

use std::any::Any;
use std::sync::Arc;

use crate::checks::{Check, Report};
use crate::kernel::Moment;
use crate::lockstep::{self, Config};

/// The invariant that is broken when facts are stated for checks that are not there.
const PRESENT: &str = "checks.present";

pub(super) struct LostChecks<'a> {
    /// The lockstep's settings, until a peer turns out to run one.
    lockstep: Option<&'a Arc<Config>>,
    /// Whether the model has no checks at all.
    pub has_none: bool,
}

impl<'a> LostChecks<'a> {
    pub fn new(lockstep: &'a Arc<Config>, has_none: bool) -> LostChecks<'a> {
        LostChecks { lockstep: Some(lockstep), has_none }
    }

    /// Whether a fact could still show that a check is missing.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.lockstep.is_some() || self.has_none
    }

    /// The checks that `fact` is meant for, and that are not among those `present`.
    ///
    /// The lockstep's need nothing from the model. Any others cannot be had, so the run fails.
    pub fn missing_for<N>(
        &mut self,
        (at, fact): (Moment, &dyn Any),
        present: &[Box<dyn Check<N>>],
        report: &mut Report,
    ) -> Vec<Box<dyn Check<N>>> {
        if lockstep::is_its_fact(fact) {
            let mut checks = self.lockstep.take().map(lockstep::checks).unwrap_or_default();
            checks.retain(|check| present.iter().all(|other| other.name() != check.name()));
            return checks;
        }
        if std::mem::take(&mut self.has_none) {
            let name = report.roster.name(at.peer).clone();
            let remedy = "`Model::checks` must return those of every part, or of a model it wraps";
            let message =
                format!("{name} states facts for checks, and the model has none: {remedy}");
            report.violate(PRESENT, at.time, message);
        }
        Vec::new()
    }
}
