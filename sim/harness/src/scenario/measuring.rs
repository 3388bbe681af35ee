//! A scenario's `motion` section: how what peers report is measured.

use serde::Deserialize;
use waylay_core::checks::Report;
use waylay_core::kernel::Time;
use waylay_core::value::{Loader, Problem};
use waylay_netcode::avatars::View;
use waylay_netcode::reports::Measuring;

use super::Settings;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct WrittenMeasuring {
    warm_up: Option<Time>,
    within: Option<Time>,
}

impl Settings {
    pub(crate) fn measuring(&self) -> Measuring {
        let (written, usual) =
            (self.measuring.map(|it| it.value).unwrap_or_default(), View::default());
        Measuring {
            warm_up: written.warm_up.unwrap_or(usual.warm_up.min(self.duration / 2)),
            within: written.within.unwrap_or(usual.within),
        }
    }

    /// Refuses the section, for a model whose peers report nothing.
    pub(super) fn refuse_measuring(&self, loader: &Loader<'_>) -> Result<(), Problem> {
        let Some(written) = self.measuring else { return Ok(()) };
        let problem =
            Problem::at(written.span, "`motion` has no effect: no peer of this model reports");
        loader.refuse(problem.hint("take it out; avatars are measured by `game.view`"))
    }

    /// Fails a run in which the section had no effect.
    pub(crate) fn judge_measuring(&self, ended: Time, report: &mut Report) {
        if self.measuring.is_some()
            && report.metrics.get("motion.frames").is_none_or(|it| it == 0.0)
        {
            let why = "no frame was measured, since no `shown` had a `truth` after the warm-up";
            report.violate("reports.valid", ended, format_args!("`motion` has no effect: {why}"));
        }
    }
}
