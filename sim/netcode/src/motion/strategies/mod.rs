//! The built-in strategies: each one's settings, and the policy, playback and smoother they make.
//!
//! To add one, write a file with its settings and their `Recipe`, and add a line to the list below.

mod acceleration;
mod adaptive;
mod blend;
mod dead_reckoning;
mod hermite;
mod idle;
mod lightyear;
mod linear;
mod mirror;
mod on_change;
mod snap;
mod source;
mod threshold;
mod unity;

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

pub use acceleration::Acceleration;
pub use adaptive::Adaptive;
pub use blend::Blend;
pub use dead_reckoning::DeadReckoning;
pub use hermite::Hermite;
pub use lightyear::Lightyear;
pub use linear::Linear;
pub use mirror::Mirror;
pub use snap::Snap;
pub use source::Source;
pub(super) use threshold::Heartbeat;
pub use threshold::Threshold;
pub use unity::Unity;

use waylay_core::kernel::Time;
use waylay_core::value::{Loader, Problem, Value, rounded};

use super::receive::{Behind, Reckoning};
use super::send::Periodic;
use super::{Batch, Detail, Layout, Playback, Policy, Reporter, Smoother, Trail, bounds};

/// How one strategy's settings become its parts.
pub(super) trait Recipe {
    /// The engine that it follows, if it is a preset.
    fn engine(&self) -> Option<Engine> {
        None
    }

    /// A sentence for each setting that is not used as it was written.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The smoother for one entity.
    fn smoother(&self, plan: Plan<'_>) -> Box<dyn Smoother>;

    /// How many seconds behind it plays, if that is fixed.
    fn delay(&self, _plan: Plan<'_>) -> f64 {
        0.0
    }

    fn playback(&self, plan: Plan<'_>) -> Box<dyn Playback> {
        Box::new(Behind(self.delay(plan)))
    }

    /// What its smoother shows past the newest update.
    fn reckoning(&self, _plan: Plan<'_>) -> Reckoning {
        Reckoning::default()
    }

    /// What its updates carry unless the settings say otherwise.
    fn detail(&self) -> Detail {
        Detail::Velocity
    }

    /// Updates a second unless the settings say otherwise.
    fn rate(&self) -> f64 {
        20.0
    }

    /// The sending policy for one entity.
    fn policy(&self, plan: Plan<'_>) -> Box<dyn Policy> {
        plan.periodic()
    }
}

/// The engine that a preset follows.
pub(super) struct Engine {
    version: &'static str,
    /// Its own setting for how often updates are sent.
    rate_setting: &'static str,
}

/// All that a [`Recipe`] may consult.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub strategy: &'a Strategy,
    pub layout: &'a Layout,
}

impl Plan<'_> {
    /// The seconds between periodic updates.
    fn interval(self) -> f64 {
        let rate =
            self.strategy.send.rate.unwrap_or(self.strategy.smoothing.receiver().recipe().rate());
        1.0 / rate.min(self.layout.rate()).max(0.1)
    }

    /// The policy of sending at that interval.
    fn periodic(self) -> Box<dyn Policy> {
        let reporter = Reporter::new(self.strategy, self.layout);
        Box::new(Periodic::new(reporter, 1.0 / (self.interval() * self.layout.rate())))
    }

    /// Reckoning through the layout's world, if it has one.
    fn reckon(self, limit: Time, drag: f64) -> Reckoning {
        let skin = self.strategy.precision(self.layout);
        Reckoning::new(limit, drag, self.layout.world.clone().map(|world| (world, skin)))
    }
}

macro_rules! strategies {
    ($($variant:ident $name:literal,)*) => {
        /// A strategy or an engine's preset, with its own settings.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Smoothing {
            $(#[doc = concat!("`", $name, "`.")] $variant($variant),)*
        }

        impl Smoothing {
            /// Every strategy and preset, with its default settings.
            pub fn all() -> Vec<Smoothing> {
                vec![$($variant::default().into(),)*]
            }

            /// Its name in tables and files, such as `dead-reckoning`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Smoothing::$variant(_) => $name,)*
                }
            }

            pub(super) fn recipe(&self) -> &dyn Recipe {
                match self {
                    $(Smoothing::$variant(settings) => settings,)*
                }
            }
        }

        $(impl From<$variant> for Smoothing {
            fn from(settings: $variant) -> Smoothing {
                Smoothing::$variant(settings)
            }
        })*
    };
}

strategies! {
    Snap "snap",
    DeadReckoning "dead-reckoning",
    Linear "linear",
    Acceleration "acceleration",
    Hermite "hermite",
    Blend "blend",
    Threshold "threshold",
    Adaptive "adaptive",
    Trail "trail",
    Mirror "mirror",
    Unity "unity",
    Lightyear "lightyear",
    Source "source",
}

impl Default for Smoothing {
    fn default() -> Smoothing {
        Hermite::default().into()
    }
}

impl Smoothing {
    /// Whether it decides for itself when to send, and so has no use for a rate.
    pub fn sends_on_need(&self) -> bool {
        matches!(self, Smoothing::Threshold(_) | Smoothing::Trail(_))
    }

    /// The engine and the version that it follows, if it is a preset.
    pub fn engine(&self) -> Option<&'static str> {
        self.recipe().engine().map(|engine| engine.version)
    }

    /// The strategy that shows its updates: itself, unless it is paired with another.
    fn receiver(&self) -> &Smoothing {
        match self {
            Smoothing::Threshold(Threshold { receiver, .. })
            | Smoothing::Trail(Trail { receiver: Some(receiver), .. }) => receiver,
            _ => self,
        }
    }

    /// How often its receiver wants a [round trip](super::Receiver::round_trip), if at all.
    pub fn ping_interval(&self) -> Option<Time> {
        matches!(self.receiver(), Smoothing::Lightyear(_)).then_some(Time::from_millis(100))
    }

    /// Whether the length of its buffer changes as it plays.
    pub fn is_adaptive(&self) -> bool {
        matches!(self.receiver(), Self::Adaptive(_) | Self::Mirror(_) | Self::Lightyear(_))
    }
}

/// Reads the receiver that a sending policy is paired with.
pub(super) fn paired_receiver<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: From<Box<Smoothing>>,
{
    match Box::<Smoothing>::deserialize(deserializer)? {
        smoothing if smoothing.sends_on_need() => Err(de::Error::custom(format_args!(
            "`{}` is a way of sending: the receiver must be another strategy, such as Hermite()",
            smoothing.name()
        ))),
        smoothing => Ok(smoothing.into()),
    }
}

/// How often and how finely an owner sends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sending {
    /// Updates a second, for the strategies that send periodically. Default 20. For an engine's preset,
    /// it stands for that engine's own setting.
    #[serde(deserialize_with = "bounds::rate", skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    /// The most bytes a second for each entity, headers included. `threshold` and `trail` move
    /// their threshold to spend it; the others postpone updates that would exceed it. Default none.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub budget: Option<f64>,
    /// The step that positions are rounded to. Default: the distance covered in half a millisecond
    /// at the layout's speed.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    /// The step of velocities, in units a second. Accelerations have ten times this a second.
    /// Default: ten times `precision`.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "Option::is_none")]
    pub velocity_precision: Option<f64>,
    /// The largest step of angles, in degrees. Default 1.5, which takes 8 bits.
    #[serde(deserialize_with = "bounds::positive", skip_serializing_if = "is_usual_angle")]
    pub angle_precision: f64,
    /// What an update carries. Default: what the strategy uses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
    /// How many ticks a velocity or an acceleration that the game leaves out is measured over.
    /// More suits noisy positions. Default 1.
    #[serde(deserialize_with = "bounds::window", skip_serializing_if = "is_usual_window")]
    pub window: u32,
    /// Older samples that go with each update, for a strategy with a buffer. Default none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<Batch>,
}

impl Default for Sending {
    fn default() -> Sending {
        Sending {
            rate: None,
            budget: None,
            precision: None,
            velocity_precision: None,
            angle_precision: 1.5,
            detail: None,
            window: 1,
            batch: None,
        }
    }
}

fn is_usual_angle(step: &f64) -> bool {
    *step == Sending::default().angle_precision
}

fn is_usual_window(window: &u32) -> bool {
    *window == Sending::default().window
}

/// Everything that a [`Sender`](super::Sender) and its receivers are set up from.
///
/// It displays as the two fields to paste into an avatar of a scenario.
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
        used.smoothing.receiver().recipe().notes().iter().for_each(|note| loader.note(&name, note));
        let recipe = used.smoothing.recipe();
        let Some(Engine { rate_setting, .. }) = recipe.engine() else { return Ok(()) };
        if recipe.rate().is_finite() && recipe.rate() > f64::from(tick_rate) {
            let note = format!("`{rate_setting}` is held to the {tick_rate} samples in a second");
            loader.note(&name, note);
        }
        let Some(rate) = self.send.rate else { return Ok(()) };
        let own = written.field("smoothing").and_then(|smoothing| smoothing.field(rate_setting));
        if let Some(own) = own.filter(|_| used.smoothing != self.smoothing) {
            let problem = Problem::at(own.span, format!("`send.rate` overrules `{rate_setting}`"));
            loader.refuse(problem.hint("leave `rate` out of `send`"))?;
        }
        let taken = rounded(recipe.rate());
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

    /// Its sending policy for one entity, to pair with another receiver or to wrap.
    pub fn policy(&self, layout: &Layout) -> Box<dyn Policy> {
        let strategy = &*self.in_engines_terms();
        strategy.smoothing.recipe().policy(Plan { strategy, layout })
    }

    /// Its smoother for one entity.
    pub fn smoother(&self, layout: &Layout) -> Box<dyn Smoother> {
        let strategy = &*self.in_engines_terms();
        strategy.smoothing.recipe().smoother(Plan { strategy, layout })
    }

    /// Its playback.
    pub fn playback(&self, layout: &Layout) -> Box<dyn Playback> {
        let strategy = &*self.in_engines_terms();
        strategy.smoothing.recipe().playback(Plan { strategy, layout })
    }

    pub(super) fn precision(&self, layout: &Layout) -> f64 {
        self.send.precision.unwrap_or(layout.distance(0.0005))
    }

    pub(super) fn velocity_precision(&self, layout: &Layout) -> f64 {
        self.send.velocity_precision.unwrap_or(10.0 * self.precision(layout))
    }

    /// The seconds that its updates wait in a buffer, if that is a setting of its own.
    pub(super) fn buffer(&self, layout: &Layout) -> f64 {
        self.smoothing.recipe().delay(Plan { strategy: self, layout }).max(0.0)
    }

    pub(super) fn detail(&self) -> Detail {
        self.send.detail.unwrap_or(self.smoothing.recipe().detail())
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
