//! `trail`'s search spaces. They share its trials, and each starts from another way of using it.
//!
//! The ranges are narrow. With loss, the error turns on a few moments of the motion, and a wide
//! search would fit those rather than the link and the budget.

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

pub(super) fn automatic(params: &mut Params<'_>, case: &Case) -> Strategy {
    let knots = params.steps(&[1, 2, 3], usize::from(case.is_tight()));
    Strategy::new(Trail { knots, ..trail(params, case, Style::Automatic) })
        .within_budget(case.budget)
}

pub(super) fn stepped(params: &mut Params<'_>, case: &Case) -> Strategy {
    with_steps(trail(params, case, Style::Stepped), params, case)
}

pub(super) fn early(params: &mut Params<'_>, case: &Case) -> Strategy {
    with_steps(trail(params, case, Style::Early), params, case)
}

fn trail(params: &mut Params<'_>, case: &Case, style: Style) -> Trail {
    let (is_tight, is_early, interval) = (case.is_tight(), style == Style::Early, 1.0 / case.rate);
    // With this many packets in the buffer, even two lost in a row can be made good in time.
    let is_ample = case.spare > 2.8 * interval;
    let usual = case.usual_buffer(params, is_ample || (style == Style::Stepped && !is_tight));
    let behind = match case.in_step {
        Some(_) => params.around(usual - 0.003, usual, usual + 0.003),
        None => params.around(usual - 0.01, usual, usual + 0.01 + case.jitter / 4.0),
    };
    // A receiver plays between two ticks, so with less margin than one, the later is not there yet.
    let least_margin = if is_tight { 0.0 } else { 1.0 / case.tick_rate };
    let timely =
        least_margin.max(case.jitter.min(0.03) + if case.spare > 0.0 { 0.016 } else { 0.003 });
    let margin = if is_early { (timely + 0.01).max(case.spare - interval) } else { timely };
    let heartbeat = if is_early && !is_tight { 2.0 * interval } else { 1.0 };
    let loss = match style {
        _ if is_ample && (is_early || case.is_bursty) => 0.06,
        Style::Early => 2.0 * case.loss,
        _ if is_ample => case.loss,
        _ if is_tight || case.is_bursty => 0.6 * case.loss,
        Style::Automatic => 0.4 * case.loss,
        Style::Stepped => 0.2 * case.loss,
    };
    Trail {
        delay: time(behind),
        lead: time(-behind),
        margin: time(params.linear(least_margin.max(margin / 3.0), margin, 1.3 * margin + 0.025)),
        distance: Some(tidy(case.frame * case.likely_error())),
        hedge: params.log_or_zero(1e-5, 0.0, if is_tight { 0.01 } else { 0.03 }),
        // Never none: settings that count on losing nothing fail badly when a packet is lost.
        repeats: match case.is_bursty {
            true => params.steps(&[4, 8], 1),
            false => params.steps(&[1, 2, 4], usize::from(is_early || case.spare > 5.0 * interval)),
        },
        loss: params.log(0.0005, loss, 0.3),
        drag: params.log(0.6, if is_early { 1.0 } else { 1.5 }, 4.0),
        heartbeat: time(params.log((3.0 * interval).min(heartbeat), heartbeat, 2.0)),
        curved: case.spare > 0.0 && params.choice(&[!case.is_on_ticks, case.is_on_ticks]),
        ..Trail::default()
    }
}

fn with_steps(trail: Trail, params: &mut Params<'_>, case: &Case) -> Strategy {
    let knots = params.steps(&[1, 2], 0);
    let smoothing =
        Trail { knots, spacing: params.steps(&[3, 4, 6], usize::from(case.rate < 9.0)), ..trail };
    // Bursts leave some error whatever the budget, and steps far finer than that are wasted.
    let bursts = if case.is_bursty { 3.0 / case.rate * (12.0 / case.rate).min(1.0) } else { 0.0 };
    let error = case.likely_error().max(bursts);
    let precision = match case.is_tight() {
        true => case.length(params, 0.1 * error, 0.3 * error, 0.8 * error),
        false if case.is_bursty => case.length(params, 0.04 * error, 0.2 * error, error),
        false => {
            // A path bends less between packets that are closer, so finer steps cost less there.
            let start = (0.24 * error / case.rate.sqrt()).max(0.007);
            case.length(params, 0.2 * start, start, 1.6 * start)
        }
    };
    let velocity_precision = Some(case.length(params, 2.0, 5.0, 12.0));
    let send = Sending { precision: Some(precision), velocity_precision, ..Sending::default() };
    Strategy { smoothing: smoothing.into(), send }.within_budget(case.budget)
}
