//! A strategy together with its settings of sending, which is what both ends are set up from.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;
use waylay_core::value::{Loader, Problem, Value, rounded};

use super::Smoothing;
use super::parts::{Engine, Parts, Setup};
use crate::motion::{Detail, Forecaster, Layout, Playback, Policy, Reporter, Sending, Smoother};

/// Everything that a [`Sender`](crate::motion::Sender) and its receivers are set up from.
///
/// It displays as the two fields to paste into an avatar of a scenario.
///
/// ```
/// # mod waylay { pub use waylay_netcode::*; }
/// use waylay::motion::{Strategy, Trail};
///
/// let strategy = Strategy::new(Trail { repeats: 2, ..Trail::default() }).within_budget(400.0);
/// assert!(strategy.to_string().ends_with("send: (budget: 400.0)"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Strategy {
    /// The strategy and its own settings.
    pub smoothing: Smoothing,
    /// The settings of sending.
    pub send: Sending,
}

impl Strategy {
    /// `smoothing`, with the default sending.
    pub fn new(smoothing: impl Into<Smoothing>) -> Strategy {
        Strategy { smoothing: smoothing.into(), send: Sending::default() }
    }

    /// The same, sent `rate` times a second.
    #[must_use]
    pub fn at_rate(mut self, rate: f64) -> Strategy {
        self.send.rate = Some(rate);
        self
    }

    /// The same, within `budget` bytes a second for each entity.
    #[must_use]
    pub fn within_budget(mut self, budget: f64) -> Strategy {
        self.send.budget = Some(budget);
        self
    }

    /// Refuses a rate that would be ignored by an owner that samples `tick_rate` times a second.
    pub fn check(&self, tick_rate: u32) -> Result<(), Problem> {
        match self.send.rate {
            Some(_) if self.smoothing.sends_on_need() => {
                let name = self.smoothing.name();
                Err(Problem::new(format!("`{name}` sends when it needs to, and has no rate"))
                    .hint("give it a `budget` in bytes a second"))
            }
            Some(rate) if rate > f64::from(tick_rate) => Err(Problem::new(format!(
                "motion is sampled {tick_rate} times a second, and cannot be sent more often"
            ))
            .hint("lower the rate, or raise `tick_rate`")),
            _ => Ok(()),
        }
    }

    /// Holds a preset to its engine, for a scenario that has it as the fields of `written`. It leaves
    /// a note under `name` for each setting that is not used as it stands, and refuses two rates.
    pub fn check_preset(
        &self,
        tick_rate: u32,
        (name, written): (&str, &Value),
        loader: &mut Loader<'_>,
    ) -> Result<(), Problem> {
        let (used, name) = (self.in_engines_terms(), name.into());
        used.smoothing.receiver().parts().notes().iter().for_each(|note| loader.note(&name, note));
        let parts = used.smoothing.parts();
        let Some(Engine { rate_setting, .. }) = parts.engine() else { return Ok(()) };
        if parts.rate().is_finite() && parts.rate() > f64::from(tick_rate) {
            let note = format!("`{rate_setting}` is held to the {tick_rate} samples in a second");
            loader.note(&name, note);
        }
        let Some(rate) = self.send.rate else { return Ok(()) };
        let own = written.field("smoothing").and_then(|smoothing| smoothing.field(rate_setting));
        if let Some(own) = own.filter(|_| used.smoothing != self.smoothing) {
            let problem = Problem::at(own.span, format!("`send.rate` overrules `{rate_setting}`"));
            loader.refuse(problem.hint("leave `rate` out of `send`"))?;
        }
        let taken = rounded(parts.rate());
        loader.note(
            &name,
            format!("`send.rate: {rate}` sets `{rate_setting}`, which gives {taken} a second"),
        );
        Ok(())
    }

    /// The same, with any `send.rate` as a preset's own setting, from which its delay follows too.
    fn in_engines_terms(&self) -> Cow<'_, Strategy> {
        let Some(rate) = self.send.rate else { return Cow::Borrowed(self) };
        let (mut used, whole) = (self.clone(), (rate.round() as u32).max(1));
        match &mut used.smoothing {
            Smoothing::Unity(unity) => unity.tick_rate = whole,
            Smoothing::Source(source) => source.cl_updaterate = whole,
            Smoothing::Mirror(mirror) => mirror.sync_interval = 1.0 / rate,
            Smoothing::Lightyear(it) => it.send_interval = Time::from_secs_f64(1.0 / rate),
            _ => return Cow::Borrowed(self),
        }
        used.send.rate = None;
        Cow::Owned(used)
    }

    /// Builds one of its parts.
    pub(super) fn build<T>(
        &self,
        layout: &Layout,
        part: impl FnOnce(&dyn Parts, Setup<'_>) -> T,
    ) -> T {
        let Strategy { smoothing, send } = &*self.in_engines_terms();
        let rate = send.rate.unwrap_or(smoothing.receiver().parts().rate());
        let interval = 1.0 / rate.min(layout.rate()).max(0.1);
        part(smoothing.parts(), Setup { send, layout, interval })
    }

    /// Its sending policy for one entity, to pair with another receiver or to wrap.
    pub fn policy(&self, layout: &Layout) -> Box<dyn Policy> {
        self.build(layout, |parts, setup| parts.policy(setup))
    }

    /// The sending policy of a `trail` strategy with a forecaster of your own, such as one that
    /// knows a bot's route. For any other strategy this is [`policy`](Strategy::policy).
    pub fn policy_with(&self, layout: &Layout, ahead: Box<dyn Forecaster>) -> Box<dyn Policy> {
        self.build(layout, |parts, setup| match &self.smoothing {
            Smoothing::Trail(trail) => trail.policy_with(setup, ahead),
            _ => parts.policy(setup),
        })
    }

    /// Its smoother for one entity.
    pub fn smoother(&self, layout: &Layout) -> Box<dyn Smoother> {
        self.build(layout, |parts, setup| parts.smoother(setup))
    }

    /// Its playback.
    pub fn playback(&self, layout: &Layout) -> Box<dyn Playback> {
        self.build(layout, |parts, setup| parts.playback(setup))
    }

    pub(in crate::motion) fn detail(&self) -> Detail {
        self.send.detail.unwrap_or(self.smoothing.parts().detail())
    }
}

impl Reporter {
    /// A reporter in the format that `strategy` sets.
    pub fn new(strategy: &Strategy, layout: &Layout) -> Reporter {
        strategy.build(layout, |parts, setup| parts.reporter(setup))
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "smoothing: {}", Value::of(&self.smoothing).map_err(|_| fmt::Error)?)?;
        if self.send != Sending::default() {
            write!(f, ", send: {}", Value::of(&self.send).map_err(|_| fmt::Error)?)?;
        }
        Ok(())
    }
}
