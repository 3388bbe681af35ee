//! Making up for a model that leaves out the checks of what its peers run, as one does that wraps
//! another and does not pass on its `checks`.

use std::any::Any;

use waylay_core::checks::{Check, Report, Required};
use waylay_core::kernel::Moment;

/// The invariant that is broken when checks are lost and cannot be made up for.
const PRESENT: &str = "checks.present";

/// The checks that `fact` calls for and that are not among those `present`. If only the model
/// could make them, the run fails.
#[inline]
pub(super) fn missing_for<N>(
    (at, fact): (Moment, &dyn Any),
    present: &[Box<dyn Check<N>>],
    report: &mut Report,
) -> Option<Vec<Box<dyn Check<N>>>> {
    let is_present = |name| present.iter().any(|check| check.name() == name);
    let made = match fact.downcast_ref::<Required>() {
        Some(required) if !is_present(required.check) => required.checks(),
        None if present.is_empty() => None,
        _ => return None,
    };
    let Some(mut checks) = made else {
        let name = report.roster.name(at.peer).clone();
        let remedy = "`Model::checks` must return those of every part, or of a model that it wraps";
        report.violate(PRESENT, at.time, format_args!("{name} lacks its checks: {remedy}"));
        return None;
    };
    checks.retain(|check| !is_present(check.name()));
    Some(checks)
}
