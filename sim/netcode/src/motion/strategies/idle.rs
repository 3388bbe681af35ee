//! Settings that the others leave without effect, such as a `drag` with nothing to slow down.

use waylay_core::kernel::Time;
use waylay_core::value::{Loader, Problem, Value};

use super::{Acceleration, Adaptive, Blend, DeadReckoning, Hermite, Linear};
use super::{Smoothing, Strategy, Threshold, Trail};
use crate::motion::{Detail, Layout, Sending};

/// The idle settings found so far: the path to each, and what is wrong with it.
#[derive(Default)]
struct Found {
    /// The record that is being looked at.
    path: Vec<&'static str>,
    settings: Vec<(Vec<&'static str>, Problem)>,
}

impl Found {
    /// Puts the setting `name` back to `usual`, and notes why if that changes it.
    fn reset<T: PartialEq>(&mut self, name: &'static str, setting: &mut T, usual: T, why: &str) {
        if *setting != usual {
            *setting = usual;
            let problem = Problem::new(format!("`{name}` has no effect {why}"));
            let path = [&self.path[..], &[name]].concat();
            self.settings.push((path, problem.hint(format!("remove `{name}`"))));
        }
    }
}

impl Strategy {
    /// The same strategy, less the settings that have no effect on it with this `layout`.
    #[must_use]
    pub fn without_idle_settings(mut self, layout: &Layout) -> Strategy {
        self.reset_idle(layout, false);
        self
    }

    /// Refuses a setting that has no effect. `written` is the record that the strategy was read
    /// from, and `has_velocity` says whether the owner's samples come with one.
    pub fn refuse_idle_settings(
        &self,
        (layout, has_velocity): (&Layout, bool),
        written: &Value,
        loader: &Loader<'_>,
    ) -> Result<(), Problem> {
        let found = self.clone().reset_idle(layout, has_velocity);
        found.settings.into_iter().try_for_each(|(path, problem)| {
            let value = path.iter().fold(written, |value, name| value.field(name).unwrap_or(value));
            loader.refuse(problem.or_at(value.span))
        })
    }

    fn reset_idle(&mut self, layout: &Layout, has_velocity: bool) -> Found {
        let mut found = Found { path: vec!["send"], ..Found::default() };
        self.reset_sending(layout, has_velocity, &mut found);
        found.path = vec!["smoothing"];
        if let Smoothing::Trail(trail) = &mut self.smoothing {
            let knots = trail.format(&self.send, layout).shape.knots as u32;
            let why = format!("beyond {knots}, since no knot lies more than 64 ticks ahead");
            found.reset("knots", &mut trail.knots, knots, &why);
        }
        reset_smoothing(&mut self.smoothing, layout, &mut found);
        found
    }

    fn reset_sending(&mut self, layout: &Layout, has_velocity: bool, found: &mut Found) {
        let (sent, usual) = (self.detail(), Sending::default());
        if self.build(layout, |parts, setup| parts.delay(setup)) <= 0.0 {
            let why = match self.smoothing {
                Smoothing::Trail(_) => "on `trail`, which has `repeats` of its own",
                _ => "without a `delay` in which older samples could be played",
            };
            found.reset("batch", &mut self.send.batch, None, why);
        }
        let Sending { velocity_precision, angle_precision, detail, window, .. } = &mut self.send;
        if !layout.facing && !layout.head {
            found.reset("angle_precision", angle_precision, usual.angle_precision, NO_ANGLES);
        }
        match &self.smoothing {
            Smoothing::Trail(trail) => {
                let why = "on `trail`, which sends a path and not updates";
                found.reset("detail", detail, None, why);
                found.reset("window", window, usual.window, why);
                if trail.knots == 0 {
                    found.reset("velocity_precision", velocity_precision, None, NO_KNOTS);
                }
            }
            _ if sent == Detail::Position => {
                let why = "when `detail` is `Position`, since no velocity is sent";
                found.reset("velocity_precision", velocity_precision, None, why);
                found.reset("window", window, usual.window, why);
            }
            _ if sent == Detail::Velocity && has_velocity => {
                let why = "on motion that knows its own velocity";
                found.reset("window", window, usual.window, why);
            }
            _ => {}
        }
    }
}

const NO_ANGLES: &str = "on motion that has no angles";
const NO_KNOTS: &str = "with `knots: 0`, since no forecast is sent";

fn reset_smoothing(smoothing: &mut Smoothing, layout: &Layout, found: &mut Found) {
    if let Smoothing::DeadReckoning(DeadReckoning { extrapolate, drag, .. })
    | Smoothing::Blend(Blend { extrapolate, drag, .. })
    | Smoothing::Linear(Linear { extrapolate, drag, .. })
    | Smoothing::Acceleration(Acceleration { extrapolate, drag, .. })
    | Smoothing::Hermite(Hermite { extrapolate, drag, .. })
    | Smoothing::Adaptive(Adaptive { extrapolate, drag, .. }) = smoothing
        && *extrapolate == Time::ZERO
    {
        found.reset("drag", drag, 0.0, NO_EXTRAPOLATION);
    }
    let receiver = match smoothing {
        Smoothing::Linear(Linear { chase: true, glide, .. }) => {
            return found.reset("glide", glide, true, "with `chase`, which always glides");
        }
        Smoothing::Adaptive(Adaptive { jitters: 0.0, speed, .. }) => {
            let why = "with `jitters: 0`, since the buffer never changes";
            return found.reset("speed", speed, Adaptive::default().speed, why);
        }
        Smoothing::Threshold(Threshold { angle, receiver, .. }) => {
            if !layout.facing && !layout.head {
                found.reset("angle", angle, None, NO_ANGLES);
            }
            Some(receiver)
        }
        Smoothing::Trail(trail) => {
            reset_trail(trail, layout, found);
            trail.receiver.as_mut()
        }
        _ => None,
    };
    if let Some(receiver) = receiver {
        found.path.push("receiver");
        reset_smoothing(receiver, layout, found);
    }
}

const NO_EXTRAPOLATION: &str = "with `extrapolate: \"0s\"`, since nothing is carried on";

/// A setting of 0 asks for none of something, which is what it gets, so it is never idle.
fn reset_trail(trail: &mut Trail, layout: &Layout, found: &mut Found) {
    let usual = Trail::default();
    if trail.repeats > 0 {
        found.reset("chain", &mut trail.chain, Time::ZERO, "without `repeats: 0`");
    } else if trail.chain.as_secs_f64() * layout.rate() < 1.0 {
        found.reset("chain", &mut trail.chain, Time::ZERO, "when it is shorter than a tick");
    }
    if trail.repeats == 0 && trail.loss > 0.0 {
        let why = "with `repeats: 0`, since nothing is sent again";
        found.reset("loss", &mut trail.loss, usual.loss, why);
    }
    if trail.receiver.is_some() {
        let why = "when a `receiver` shows the path";
        found.reset("curved", &mut trail.curved, false, why);
        found.reset("extrapolate", &mut trail.extrapolate, usual.extrapolate, why);
    }
    if trail.knots == 0 {
        found.reset("spacing", &mut trail.spacing, usual.spacing, NO_KNOTS);
    }
    if trail.knots == 0 && trail.memory > Time::ZERO {
        found.reset("memory", &mut trail.memory, usual.memory, NO_KNOTS);
    }
    if trail.extrapolate == Time::ZERO && trail.drag > 0.0 {
        found.reset("drag", &mut trail.drag, usual.drag, NO_EXTRAPOLATION);
    }
}
