//! `trail`'s search spaces. They share its trials, and each starts from another way of using it.
//!
//! The ranges are narrow. With loss or a stall, the error turns on a few moments of the motion, and
//! a wide search would fit those rather than the link and the budget. They are narrowest where
//! packets come often enough to fill the buffer, since forecasts are then seen at no other time.

use waylay::motion::{Sending, Strategy, Trail};

use super::case::Case;
use super::params::{Params, tidy, time};

/// The ways of using it that the searches start from.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Just in time, and with each segment choosing its own step.
    Automatic,
    /// Just in time, with steps that are set. A segment is then a byte shorter.
    Stepped,
    /// As early and as steadily as the budget allows, so that the buffer is full when the link stalls.
    Early,
}

/// Where packets fill the buffer, steps that are set do better, unless the motion is far from what
/// their range expects. So this then stays at its start, and wins only by a lead that is not luck.
pub(super) fn automatic(params: &mut Params<'_>, case: &Case) -> Strategy {
    let build = |params: &mut Params<'_>| {
        let knots = params.steps(&[1, 2, 3], usize::from(case.is_tight()));
        Trail { knots, ..trail(params, case, Style::Automatic) }
    };
    let trail = if case.is_tight() { build(params) } else { build(&mut Params::default()) };
    Strategy::new(trail).within_budget(case.budget)
}

pub(super) fn stepped(params: &mut Params<'_>, case: &Case) -> Strategy {
    with_steps(trail(params, case, Style::Stepped), params, case)
}

pub(super) fn early(params: &mut Params<'_>, case: &Case) -> Strategy {
    with_steps(trail(params, case, Style::Early), params, case)
}

fn trail(params: &mut Params<'_>, case: &Case, style: Style) -> Trail {
    let (is_tight, is_early, interval) = (case.is_tight(), style == Style::Early, 1.0 / case.rate);
    let behind = buffer(params, case, style);
    // A receiver plays between two ticks, so with less margin than one, the later is not there yet.
    let least_margin = if is_tight { 0.0 } else { 1.0 / case.tick_rate };
    let timely =
        least_margin.max(case.jitter.min(0.03) + if case.spare > 0.0 { 0.016 } else { 0.003 });
    let margin = if is_early { (timely + 0.01).max(case.spare - interval) } else { timely };
    let least_margin = least_margin.max(margin * if is_tight { 1.0 / 3.0 } else { 0.8 });
    let heartbeat = if is_tight || style == Style::Automatic { 1.0 } else { 2.0 * interval };
    let loss = match style {
        Style::Automatic if is_ample(case) => case.loss,
        _ if is_ample(case) => 0.04,
        Style::Early => 2.0 * case.loss,
        _ if is_tight || case.is_bursty => 0.6 * case.loss,
        Style::Automatic => 0.4 * case.loss,
        Style::Stepped => 0.2 * case.loss,
    };
    let is_repeated = (is_early && is_tight) || case.spare > 5.0 * interval;
    Trail {
        delay: time(behind),
        lead: time(-behind),
        margin: time(params.linear(least_margin, margin, 1.3 * margin + 0.025)),
        distance: Some(tidy(case.frame * case.likely_error())),
        hedge: if is_tight { params.log_or_zero(1e-5, 0.0, 0.01) } else { 0.0 },
        // Never none: settings that count on losing nothing fail badly when a packet is lost.
        repeats: match case.is_bursty {
            true => params.steps(&[4, 8], 1),
            false => params.steps(&[1, 2, 4], usize::from(is_repeated)),
        },
        loss: match is_tight {
            true => params.log(0.0005, loss, 0.3),
            false => params.log((loss / 4.0).min(0.1), loss, (2.5 * loss).min(0.3)),
        },
        drag: params.log(0.6, if is_early { 1.0 } else { 1.5 }, 4.0),
        heartbeat: time(params.log((3.0 * interval).min(heartbeat), heartbeat, 2.0)),
        curved: case.spare > 0.0 && params.choice(&[!case.is_on_ticks, case.is_on_ticks]),
        ..Trail::default()
    }
}

/// Whether the buffer holds so many packets that even two lost in a row can be made good in time.
fn is_ample(case: &Case) -> bool {
    case.spare > 2.8 / case.rate
}

fn has_long_segments(case: &Case) -> bool {
    case.rate < 9.0
}

/// How far behind it plays. To be in step with the ticks costs up to a tick of the buffer, which an
/// ample one can spare. With a tight one, or with many bursts of loss, that costs more than it saves.
fn buffer(params: &mut Params<'_>, case: &Case, style: Style) -> f64 {
    match case.in_step {
        Some(in_step) if is_ample(case) => {
            // The more jitter, the later the fastest of the few packets that a clock settles on.
            // On the worse link it is later still, so a longer buffer is not tried.
            let usual = in_step - case.jitter / 100.0;
            params.around(usual - 0.0007, usual, usual)
        }
        Some(_) if !case.is_lossy && !case.is_tight() => {
            let usual = case.usual_buffer(params, style != Style::Early);
            params.around(usual - 0.003, usual, usual + 0.003)
        }
        _ => params.around(case.spare - 0.01, case.spare, case.spare + 0.01 + case.jitter / 4.0),
    }
}

fn with_steps(trail: Trail, params: &mut Params<'_>, case: &Case) -> Strategy {
    let knots = params.steps(&[1, 2], 0);
    let spacing = params.steps(&[3, 4, 6], usize::from(has_long_segments(case)));
    let smoothing = Trail { knots, spacing, ..trail };
    // Bursts leave some error whatever the budget, and steps far finer than that are wasted.
    let bursts = if case.is_lossy { 3.0 / case.rate * (12.0 / case.rate).min(1.0) } else { 0.0 };
    let error = case.likely_error().max(bursts);
    let precision = match case.is_tight() {
        true => case.length(params, 0.1 * error, 0.3 * error, 0.8 * error),
        false if case.is_lossy => case.length(params, 0.04 * error, 0.2 * error, error),
        false => {
            // A path bends less between packets that are closer, so finer steps cost less there.
            // Coarser ones would buy a little on the worse link with much on the given one.
            let start = (0.17 * error / case.rate.sqrt()).max(0.007);
            // In a long segment, much finer ones take the bytes that repeats need.
            let finest = if has_long_segments(case) { 0.5 } else { 0.2 };
            case.length(params, finest * start, start, 1.15 * start)
        }
    };
    let velocity_precision = Some(case.length(params, 2.0, 5.0, 12.0));
    let send = Sending { precision: Some(precision), velocity_precision, ..Sending::default() };
    Strategy { smoothing: smoothing.into(), send }.within_budget(case.budget)
}
