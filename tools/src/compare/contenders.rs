//! What is searched for each strategy: its ranges, and where the search starts.
//!
//! Lengths are in frames of movement, so that nothing depends on the recording's unit.

use waylay::kernel::Time;
use waylay::motion::{
    Acceleration, Adaptive, Batch, Blend, DeadReckoning, Detail, Hermite, Linear,
};
use waylay::motion::{Sending, Smoothing, Snap, Strategy, Threshold};

use super::knobs::{Knobs, tidy, time};
use super::{Limits, Stage, engines, trail, worse};

/// One search. Where several have the same name, the one that does best on the first half enters.
pub(super) struct Contender {
    pub name: &'static str,
    pub trials: usize,
    pub build: fn(&mut Knobs<'_>, &Case) -> Strategy,
}

pub(super) const fn contender(
    name: &'static str,
    trials: usize,
    build: fn(&mut Knobs<'_>, &Case) -> Strategy,
) -> Contender {
    Contender { name, trials, build }
}

/// Of two that tie, the earlier ranks first.
pub(super) static CONTENDERS: [Contender; 23] = [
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
    contender("hermite-batched", 240, |knobs, case| {
        // Its packets differ in size, so the rate that is searched is only the most that it sends at.
        let rate = knobs.log(0.3 * case.rate, 1.1 * case.rate, 1.1 * case.rate);
        periodic(hermite(knobs, case), case.batches(knobs), case).at_rate(rate.min(case.tick_rate))
    }),
    contender("threshold-batched", 160, |knobs, case| {
        let smoothing = on_error(hermite(knobs, case), 1.0 / case.rate, knobs, case);
        Strategy { smoothing, send: case.batches(knobs) }.within_budget(case.budget)
    }),
    contender("trail", 80, trail::grained),
    contender("trail", 80, trail::stepped),
    contender("trail", 80, trail::early),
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
    pub budget: f64,
    /// About how many updates a second the budget pays for.
    pub rate: f64,
    /// The delay that is left for a buffer. It is negative if the link alone takes too long.
    pub spare: f64,
    pub least: f64,
    pub jitter: f64,
    pub loss: f64,
    /// Whether one owner has all the entities, as a server does.
    pub is_shared: bool,
    /// Whether the given link loses packets. On real ones, losses come in bursts.
    pub is_bursty: bool,
    /// Whether the truth between two ticks is a straight line.
    pub is_on_ticks: bool,
}

impl Case {
    pub fn new(stage: &Stage, limits: Limits, within: Time) -> Case {
        let tick_rate = f64::from(stage.layout.tick_rate);
        let bytes = (stage.layout.header + 2) as f64 / stage.sharers() as f64 + 5.0;
        let allowed = (within - worse::DELAY / 8).max(Time::ZERO).as_secs_f64();
        // A buffer must fit after a slow start too, but a lead is best aimed at the usual delay.
        let spare = (allowed - stage.probe.least).max((allowed - stage.probe.usual).min(0.0));
        Case {
            frame: stage.layout.speed / 60.0,
            tick_rate,
            budget: limits.budget,
            rate: (limits.budget / bytes).clamp(1.0, tick_rate),
            spare,
            least: stage.probe.least,
            is_shared: stage.setting.shared,
            jitter: stage.probe.jitter[0] + worse::DELAY.as_secs_f64() / 2.0,
            loss: stage.probe.loss + worse::LOSS / 2.0,
            is_on_ticks: stage.is_on_ticks,
            is_bursty: stage.probe.loss > 0.0,
        }
    }

    /// Whether packets come too seldom for the buffer to hold the time between two.
    pub fn is_tight(&self) -> bool {
        1.0 / self.rate > self.spare
    }

    pub fn buffer(&self, knobs: &mut Knobs<'_>) -> f64 {
        let spare = self.spare.max(0.0);
        knobs.around(0.0, spare, spare + 0.06)
    }

    fn lead(&self, knobs: &mut Knobs<'_>) -> Time {
        time(knobs.around(0.0, (-self.spare).max(0.0), self.least + 0.03))
    }

    pub fn length(&self, knobs: &mut Knobs<'_>, low: f64, start: f64, high: f64) -> f64 {
        tidy(self.frame * knobs.log(low, start, high))
    }

    /// About how many frames of movement a well-tuned strategy will be off by.
    pub fn likely_error(&self) -> f64 {
        let blind = (1.0 / self.rate - self.spare).max(0.0);
        let after_a_burst = 18.0 * self.loss.sqrt() * (4.0 / self.rate - self.spare);
        (6.0 * blind + 0.6 / self.rate).max(after_a_burst).min(2.0)
    }

    fn positions(&self, knobs: &mut Knobs<'_>) -> Sending {
        let precision = self.length(knobs, 0.001, 0.3 * self.likely_error(), 3.0);
        Sending { precision: Some(precision), ..Sending::default() }
    }

    /// Where the buffer is long enough, the search starts with every tick's position, finely.
    fn batches(&self, knobs: &mut Knobs<'_>) -> Sending {
        let is_tight = usize::from(self.is_tight());
        let batch = Batch {
            spacing: knobs.steps(&[1, 2, 3, 4, 6], is_tight),
            repeats: knobs.steps(&[0, 1, 2, 4], 1 + usize::from(self.is_bursty)),
        };
        let precision = [0.1, 0.3][is_tight] * self.likely_error();
        Sending {
            batch: Some(batch),
            precision: Some(self.length(knobs, 0.001, precision, 3.0)),
            ..self.rates_of_change(knobs, is_tight)
        }
    }

    fn updates(&self, knobs: &mut Knobs<'_>) -> Sending {
        let send = self.rates_of_change(knobs, 1);
        Sending { precision: self.positions(knobs).precision, ..send }
    }

    /// `detail` is where the search for that starts: 0 for positions alone, or 1 for velocities too.
    fn rates_of_change(&self, knobs: &mut Knobs<'_>, detail: usize) -> Sending {
        Sending {
            velocity_precision: Some(self.length(knobs, 0.06, 4.0, 120.0)),
            detail: Some(
                knobs.steps(&[Detail::Position, Detail::Velocity, Detail::Acceleration], detail),
            ),
            window: knobs.steps(&[1, 2, 3, 4], 0),
            ..Sending::default()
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
    let smoothing = on_error(receiver, 4.0 / case.rate, knobs, case);
    Strategy { smoothing, send: case.updates(knobs) }.within_budget(case.budget)
}

/// `heartbeat` is where the search for that starts, unless packets are too few to fill the buffer.
fn on_error(receiver: Smoothing, heartbeat: f64, knobs: &mut Knobs<'_>, case: &Case) -> Smoothing {
    let heartbeat = if case.is_tight() { 4.0 / case.rate } else { heartbeat };
    Threshold {
        distance: Some(tidy(case.frame * 10.0 / case.rate)),
        angle: None,
        heartbeat: time(knobs.log(0.03, heartbeat, 2.0)),
        receiver: Box::new(receiver),
    }
    .into()
}
