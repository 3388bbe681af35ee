//! What is searched for each strategy: its ranges, and where the search starts.
//!
//! Lengths are in frames of movement, so that nothing depends on the recording's unit.

use waylay::kernel::Time;
use waylay::motion::{Acceleration, Adaptive, Batch, Blend, DeadReckoning, Detail, Hermite};
use waylay::motion::{Lightyear, Linear, Sending, Smoothing, Snap, Source, Strategy, Threshold};

use super::case::Case;
use super::params::{Params, tidy, time};
use super::{engines, trail};

/// One search space. Of several with the same name, the one that does best on the first half is ranked.
pub(super) struct Space {
    pub name: &'static str,
    pub trials: usize,
    pub build: fn(&mut Params<'_>, &Case) -> Strategy,
}

const fn space(
    name: &'static str,
    trials: usize,
    build: fn(&mut Params<'_>, &Case) -> Strategy,
) -> Space {
    Space { name, trials, build }
}

/// Of two that tie, the earlier ranks first.
pub(super) static SPACES: [Space; 23] = [
    space("snap", 16, |params, case| periodic(Snap {}.into(), positions(case, params), case)),
    space("dead-reckoning", 120, |params, case| {
        periodic(dead_reckoning(params, case), updates(case, params), case)
    }),
    space("linear", 160, |params, case| {
        periodic(linear(params, case), updates(case, params), case)
    }),
    space("acceleration", 120, |params, case| {
        periodic(acceleration(params, case), updates(case, params), case)
    }),
    space("hermite", 200, |params, case| {
        periodic(hermite(params, case), updates(case, params), case)
    }),
    space("blend", 100, |params, case| periodic(blend(params, case), updates(case, params), case)),
    space("threshold", 200, |params, case| threshold(dead_reckoning(params, case), params, case)),
    space("threshold", 240, |params, case| threshold(hermite(params, case), params, case)),
    space("threshold", 120, |params, case| {
        let others = [linear(params, case), acceleration(params, case), blend(params, case)];
        threshold(others[params.choice(&[0, 1, 2])].clone(), params, case)
    }),
    space("adaptive", 120, |params, case| {
        periodic(adaptive(params, case), updates(case, params), case)
    }),
    space("hermite-batched", 240, |params, case| {
        // Its packets differ in size, so the rate that is searched is only the most that it sends at.
        let rate = params.log(0.3 * case.rate, 1.1 * case.rate, 1.1 * case.rate);
        periodic(batched_hermite(params, case), batches(case, params), case)
            .at_rate(rate.min(case.tick_rate))
    }),
    space("threshold-batched", 160, |params, case| {
        let smoothing = on_error(batched_hermite(params, case), 1.0 / case.rate, params, case);
        Strategy { smoothing, send: batches(case, params) }.within_budget(case.budget)
    }),
    space("trail", 80, trail::automatic),
    space("trail", 80, trail::stepped),
    space("trail", 80, trail::early),
    space("mirror", 1, |_, case| Strategy::new(engines::mirror(case))),
    space("mirror-tuned", 48, engines::tuned_mirror),
    space("unity", 1, |_, case| Strategy::new(engines::unity(case))),
    space("unity-tuned", 48, engines::tuned_unity),
    space("lightyear", 1, |_, _| Strategy::new(Lightyear::default())),
    space("lightyear-tuned", 48, engines::tuned_lightyear),
    space("source", 1, |_, _| Strategy::new(Source::default())),
    space("source-tuned", 48, engines::tuned_source),
];

pub(super) fn named<'a>(names: &'a [&str]) -> impl Iterator<Item = &'static Space> + 'a {
    SPACES.iter().filter(|space| names.contains(&space.name))
}

fn positions(case: &Case, params: &mut Params<'_>) -> Sending {
    let precision = case.length(params, 0.001, 0.3 * case.likely_error(), 3.0);
    Sending { precision: Some(precision), ..Sending::default() }
}

/// Where the buffer is long enough, the search starts with every tick's position, finely.
fn batches(case: &Case, params: &mut Params<'_>) -> Sending {
    let is_tight = usize::from(case.is_tight());
    let batch = Batch {
        spacing: params.steps(&[1, 2, 3, 4, 6], is_tight),
        repeats: params.steps(&[0, 1, 2, 4], 1 + usize::from(case.is_bursty)),
    };
    let precision = [0.1, 0.3][is_tight] * case.likely_error();
    Sending {
        batch: Some(batch),
        precision: Some(case.length(params, 0.001, precision, 3.0)),
        ..rates_of_change(case, params, is_tight)
    }
}

fn updates(case: &Case, params: &mut Params<'_>) -> Sending {
    let send = rates_of_change(case, params, 1);
    Sending { precision: positions(case, params).precision, ..send }
}

/// `detail` is where the search for that starts: 0 for positions alone, or 1 for velocities too.
fn rates_of_change(case: &Case, params: &mut Params<'_>, detail: usize) -> Sending {
    Sending {
        velocity_precision: Some(case.length(params, 0.06, 4.0, 120.0)),
        detail: Some(
            params.steps(&[Detail::Position, Detail::Velocity, Detail::Acceleration], detail),
        ),
        window: params.steps(&[1, 2, 3, 4], 0),
        ..Sending::default()
    }
}

/// How long to carry an update on, and how fast to slow down.
fn reckoning(params: &mut Params<'_>) -> (Time, f64) {
    (time(params.log_or_zero(0.03, 0.7, 4.0)), params.log_or_zero(0.1, 1.0, 20.0))
}

/// Sends as often as the budget allows. Tuning then puts in the rate that this came to.
fn periodic(smoothing: Smoothing, send: Sending, case: &Case) -> Strategy {
    Strategy { smoothing, send }.at_rate(case.tick_rate).within_budget(case.budget)
}

fn dead_reckoning(params: &mut Params<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(params);
    DeadReckoning { lead: case.lead(params), extrapolate, drag }.into()
}

fn blend(params: &mut Params<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(params);
    // A fade of less than two frames would be dead reckoning under another name.
    let over = Some(time(params.log(0.03, 0.05, 0.5)));
    Blend { over, lead: case.lead(params), extrapolate, drag }.into()
}

fn linear(params: &mut Params<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(params);
    let (chase, glide) = params.choice(&[(false, false), (false, true), (true, true)]);
    Linear { delay: time(case.buffer(params)), chase, extrapolate, drag, glide }.into()
}

fn acceleration(params: &mut Params<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(params);
    let (damping, glide) = (params.linear(0.1, 0.9, 1.0), params.choice(&[false, true]));
    Acceleration { delay: time(case.buffer(params)), damping, extrapolate, drag, glide }.into()
}

fn hermite(params: &mut Params<'_>, case: &Case) -> Smoothing {
    spline(params, case, false)
}

fn batched_hermite(params: &mut Params<'_>, case: &Case) -> Smoothing {
    spline(params, case, !case.is_tight())
}

fn spline(params: &mut Params<'_>, case: &Case, starts_in_step: bool) -> Smoothing {
    let (extrapolate, drag) = reckoning(params);
    let usual = case.usual_buffer(params, starts_in_step).max(0.0);
    let delay = time(params.around(0.0, usual, usual + 0.06));
    Hermite { delay, extrapolate, drag, glide: params.choice(&[false, true]) }.into()
}

fn adaptive(params: &mut Params<'_>, case: &Case) -> Smoothing {
    let (extrapolate, drag) = reckoning(params);
    let (jitters, speed) = (params.log(0.1, 0.3, 4.0), params.log(0.002, 0.01, 0.2));
    let delay = Some(time(case.buffer(params) - jitters * case.jitter / 2.0));
    Adaptive { delay, jitters, speed, extrapolate, drag, glide: params.choice(&[false, true]) }
        .into()
}

fn threshold(receiver: Smoothing, params: &mut Params<'_>, case: &Case) -> Strategy {
    let smoothing = on_error(receiver, 4.0 / case.rate, params, case);
    Strategy { smoothing, send: updates(case, params) }.within_budget(case.budget)
}

/// `heartbeat` is where the search for that starts, unless packets are too few to fill the buffer.
fn on_error(
    receiver: Smoothing,
    heartbeat: f64,
    params: &mut Params<'_>,
    case: &Case,
) -> Smoothing {
    let heartbeat = if case.is_tight() { 4.0 / case.rate } else { heartbeat };
    Threshold {
        distance: Some(tidy(case.frame * 10.0 / case.rate)),
        angle: None,
        heartbeat: time(params.log(0.03, heartbeat, 2.0)),
        receiver: Box::new(receiver),
    }
    .into()
}
