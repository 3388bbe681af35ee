//! What is searched for each strategy: its ranges, and where the search starts.
//!
//! Lengths are in frames of movement, so that nothing depends on the recording's unit.

use waylay::kernel::Time;
use waylay::motion::{Acceleration, Adaptive, Blend, DeadReckoning, Detail, Hermite, Linear};
use waylay::motion::{Sending, Smoothing, Snap, Strategy, Threshold, Trail};

use super::knobs::{Knobs, tidy, time};
use super::{Limits, Stage, engines};

/// One search. Where several have the same name, the one that does best on the first half enters.
pub(super) struct Contender {
    pub name: &'static str,
    pub trials: usize,
    /// What its error counts for against its rivals.
    pub handicap: f64,
    pub build: fn(&mut Knobs<'_>, &Case) -> Strategy,
}

pub(super) const fn contender(
    name: &'static str,
    trials: usize,
    build: fn(&mut Knobs<'_>, &Case) -> Strategy,
) -> Contender {
    Contender { name, trials, handicap: 1.0, build }
}

/// Of two that tie, the earlier ranks first.
pub(super) static CONTENDERS: [Contender; 20] = [
    contender("snap", 16, |knobs, case| periodic(Snap {}.into(), case.positions(knobs), case)),
    contender("dead-reckoning", 120, |knobs, case| {
        periodic(dead_reckoning(knobs, case), case.updates(knobs), case)
    }),
    contender("linear", 160, |knobs, case| {
        periodic(linear(knobs, case), case.updates(knobs), case)
    }),
    contender("acceleration", 120, |knobs, case| {
        periodic(acceleration(knobs, case), case.updates(knobs), case)
    }),
    contender("hermite", 200, |knobs, case| {
        periodic(hermite(knobs, case), case.updates(knobs), case)
    }),
    contender("blend", 100, |knobs, case| periodic(blend(knobs, case), case.updates(knobs), case)),
    contender("threshold", 200, |knobs, case| threshold(dead_reckoning(knobs, case), knobs, case)),
    contender("threshold", 240, |knobs, case| threshold(hermite(knobs, case), knobs, case)),
    contender("threshold", 120, |knobs, case| {
        let others = [linear(knobs, case), acceleration(knobs, case), blend(knobs, case)];
        threshold(others[knobs.choice(&[0, 1, 2])].clone(), knobs, case)
    }),
    contender("adaptive", 120, |knobs, case| {
        periodic(adaptive(knobs, case), case.updates(knobs), case)
    }),
    contender("trail", 160, |knobs, case| trail(knobs, case, 1.0)),
    // For motion that is far smoother than a player's, everything can be far finer.
    Contender {
        handicap: 1.2,
        ..contender("trail", 80, |knobs, case| {
            let fineness = knobs.log(0.003, 0.1, 0.5);
            trail(knobs, case, fineness)
        })
    },
    engines::MIRROR,
    engines::MIRROR_TUNED,
    engines::UNITY,
    engines::UNITY_TUNED,
    engines::LIGHTYEAR,
    engines::LIGHTYEAR_TUNED,
    engines::SOURCE,
    engines::SOURCE_TUNED,
];

/// What the ranges depend on. Times are in seconds.
pub(super) struct Case {
    /// The distance covered in a sixtieth of a second.
    pub frame: f64,
    pub tick_rate: f64,
    budget: f64,
    /// About how many updates a second the budget pays for.
    pub rate: f64,
    /// The delay that is left for a buffer. It is negative if the link alone takes too long.
    spare: f64,
    pub least: f64,
    pub jitter: f64,
    loss: f64,
    /// Whether one owner has all the entities, as a server does.
    pub is_shared: bool,
}

impl Case {
    pub fn new(stage: &Stage, limits: Limits, within: Time) -> Case {
        let tick_rate = f64::from(stage.layout.tick_rate);
        let bytes = (stage.layout.header + 2) as f64 / stage.sharers() as f64 + 5.0;
        Case {
            frame: stage.layout.speed / 60.0,
            tick_rate,
            budget: limits.budget,
            rate: (limits.budget / bytes).clamp(1.0, tick_rate),
            spare: within.as_secs_f64() - stage.probe.least,
            least: stage.probe.least,
            jitter: stage.probe.jitter[0],
            loss: stage.probe.loss,
            is_shared: stage.setting.shared,
        }
    }

    /// How far behind the fastest packet to play. It starts where the delay allowed is just used.
    fn behind(&self, knobs: &mut Knobs<'_>) -> f64 {
        knobs.around(self.spare.min(0.0) - 0.03, self.spare, self.spare.max(0.0) + 0.06)
    }

    pub fn buffer(&self, knobs: &mut Knobs<'_>) -> f64 {
        let spare = self.spare.max(0.0);
        knobs.around(0.0, spare, spare + 0.06)
    }

    fn lead(&self, knobs: &mut Knobs<'_>) -> Time {
        time(knobs.around(0.0, (-self.spare).max(0.0), self.least + 0.03))
    }

    fn length(&self, knobs: &mut Knobs<'_>, low: f64, start: f64, high: f64) -> f64 {
        tidy(self.frame * knobs.log(low, start, high))
    }

    /// About how many frames of movement a well-tuned strategy will be off by.
    fn likely_error(&self) -> f64 {
        let blind = (1.0 / self.rate - self.spare).max(0.0);
        let after_a_burst = 18.0 * self.loss.sqrt() * (4.0 / self.rate - self.spare);
        (6.0 * blind + 0.6 / self.rate).max(after_a_burst).min(2.0)
    }

    fn positions(&self, knobs: &mut Knobs<'_>) -> Sending {
        let precision = self.length(knobs, 0.001, 0.3 * self.likely_error(), 3.0);
        Sending { precision: Some(precision), ..Sending::default() }
    }

    fn updates(&self, knobs: &mut Knobs<'_>) -> Sending {
        Sending {
            velocity_precision: Some(self.length(knobs, 0.06, 4.0, 120.0)),
            detail: Some(
                knobs.steps(&[Detail::Position, Detail::Velocity, Detail::Acceleration], 1),
            ),
            window: knobs.steps(&[1, 2, 3, 4], 0),
            ..self.positions(knobs)
        }
    }
}

/// How long to carry an update on, and how fast to slow down.
fn reckoning(knobs: &mut Knobs<'_>) -> (Time, f64) {
    (time(knobs.log_or_zero(0.03, 0.7, 4.0)), knobs.log_or_zero(0.1, 1.0, 20.0))
}

/// Sends as often as the budget allows. Tuning then puts in the rate that this came to.
fn periodic(smoothing: Smoothing, send: Sending, case: &Case) -> Strategy {
    Strategy { smoothing, send }.at_rate(case.tick_rate).within_budget(case.budget)
}

fn dead_reckoning(knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(knobs);
    DeadReckoning { lead: case.lead(knobs), extrapolate, drag }.into()
}

fn blend(knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(knobs);
    // A fade of less than two frames would be dead reckoning under another name.
    let over = Some(time(knobs.log(0.03, 0.05, 0.5)));
    Blend { over, lead: case.lead(knobs), extrapolate, drag }.into()
}

fn linear(knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(knobs);
    let (chase, glide) = knobs.choice(&[(false, false), (false, true), (true, true)]);
    Linear { delay: time(case.buffer(knobs)), chase, extrapolate, drag, glide }.into()
}

fn acceleration(knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(knobs);
    let (damping, glide) = (knobs.linear(0.1, 0.9, 1.0), knobs.choice(&[false, true]));
    Acceleration { delay: time(case.buffer(knobs)), damping, extrapolate, drag, glide }.into()
}

fn hermite(knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(knobs);
    Hermite {
        delay: time(case.buffer(knobs)),
        extrapolate,
        drag,
        glide: knobs.choice(&[false, true]),
    }
    .into()
}

fn adaptive(knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(knobs);
    let (jitters, speed) = (knobs.log(0.1, 0.3, 4.0), knobs.log(0.002, 0.01, 0.2));
    let delay = Some(time(case.buffer(knobs) - jitters * case.jitter / 2.0));
    Adaptive { delay, jitters, speed, extrapolate, drag, glide: knobs.choice(&[false, true]) }
        .into()
}

fn threshold(receiver: Smoothing, knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let smoothing = Threshold {
        distance: Some(tidy(case.frame * 10.0 / case.rate)),
        angle: None,
        heartbeat: time(knobs.log(0.03, 4.0 / case.rate, 2.0)),
        receiver: Box::new(receiver),
    };
    Strategy { smoothing: smoothing.into(), send: case.updates(knobs) }.within_budget(case.budget)
}

/// Its ranges are narrow where the budget is tight. The error then turns on a few moments of the
/// motion, and a wide search would fit those rather than the link and the budget.
fn trail(knobs: &mut Knobs<'_>, case: &Case, fineness: f64) -> Strategy {
    let (behind, error) = (case.behind(knobs), case.likely_error() * fineness);
    let is_chained = case.loss == 0.0;
    let is_tight = 1.0 / case.rate > case.spare;
    let (repeats, loss) = match is_chained {
        true => (0, 0.0),
        false => (knobs.steps(&[1, 2, 4, 8], 2), knobs.log(0.001, case.loss, 0.3)),
    };
    // A receiver plays between two ticks, so with less margin than one, the later is not there yet.
    let least_margin = if is_tight { 0.0 } else { 1.0 / case.tick_rate };
    let longest_margin = 0.04 + case.jitter.min(0.05) + if is_tight { 0.0 } else { case.spare };
    let smoothing = Trail {
        delay: time(behind),
        lead: time(-behind),
        margin: time(knobs.linear(least_margin, 0.012 + case.jitter.min(0.03), longest_margin)),
        distance: Some(tidy(case.frame * 2.0 * error)),
        hedge: knobs.log_or_zero(1e-5, 1e-4, if is_tight { 0.01 } else { 0.3 }),
        repeats,
        loss,
        chain: time(if is_chained { 1.0 } else { 0.0 }),
        // A burst of loss lasts for a number of packets, so on a lossy link small ones pay.
        knots: match is_tight {
            true => knobs.steps(&[1, 2, 3], usize::from(is_chained)),
            false => knobs.steps(&[0, 1, 2, 3], 1 + usize::from(is_chained)),
        },
        spacing: knobs.steps(&[3, 4, 6], 1),
        drag: knobs.log(0.8 * fineness, 1.5 * fineness, 10.0),
        heartbeat: time(knobs.log(if is_tight { 3.0 / case.rate } else { 0.1 }.min(1.0), 1.0, 2.0)),
        ..Trail::default()
    };
    let precision = match is_tight {
        true => case.length(knobs, 0.25 * error, 0.55 * error, 1.2 * error),
        false => case.length(knobs, 0.002 * fineness, 0.4 * error, 4.0 * error),
    };
    let velocity_precision =
        Some(case.length(knobs, 3.0 * fineness, 6.0 * fineness, 14.0 * fineness));
    let send = Sending { precision: Some(precision), velocity_precision, ..Sending::default() };
    Strategy { smoothing: smoothing.into(), send }.within_budget(case.budget)
}
