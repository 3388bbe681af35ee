//! `trail`'s contenders. They share its trials, and each starts from another way of using it.
//!
//! The ranges are narrow. With loss, the error turns on a few moments of the motion, and a wide
//! search would fit those rather than the link and the budget.

use waylay::motion::{Sending, Strategy, Trail};

use super::contenders::Case;
use super::knobs::{Knobs, tidy, time};

/// Just in time, and with each piece choosing its own steps.
pub(super) fn grained(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let knots = knobs.steps(&[2, 3], 0);
    Strategy::new(Trail { knots, ..trail(knobs, case, false) }).within_budget(case.budget)
}

/// Just in time, with steps that are set. A piece is then a byte shorter.
pub(super) fn stepped(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    with_steps(trail(knobs, case, false), knobs, case)
}

/// As early and as steadily as the budget allows, so that the buffer is full when the link stalls.
pub(super) fn early(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    with_steps(trail(knobs, case, true), knobs, case)
}

fn trail(knobs: &mut Knobs<'_>, case: &Case, is_early: bool) -> Trail {
    // Less delay is worth trying only for as far as it brings frames into step with ticks.
    let shorter = if case.spare > 0.0 { 0.004 + 1.0 / case.tick_rate } else { 0.01 };
    let behind =
        knobs.around(case.spare - shorter, case.spare, case.spare + 0.01 + case.jitter / 4.0);
    let (is_tight, interval) = (case.is_tight(), 1.0 / case.rate);
    // A receiver plays between two ticks, so with less margin than one, the later is not there yet.
    let least_margin = if is_tight { 0.0 } else { 1.0 / case.tick_rate };
    let timely =
        least_margin.max(case.jitter.min(0.03) + if case.spare > 0.0 { 0.016 } else { 0.003 });
    let margin = if is_early { (timely + 0.01).max(case.spare - interval) } else { timely };
    // With this many packets in the buffer, even two lost in a row can be made good in time.
    let is_ample = case.spare > 2.8 * interval;
    let heartbeat = if is_early && !is_tight { 2.0 * interval } else { 1.0 };
    Trail {
        delay: time(behind),
        lead: time(-behind),
        margin: time(knobs.linear(least_margin.max(margin / 3.0), margin, 1.3 * margin + 0.025)),
        distance: Some(tidy(case.frame * case.likely_error())),
        hedge: knobs.log_or_zero(1e-5, 0.0, if is_tight { 0.01 } else { 0.03 }),
        // Never none: settings that count on losing nothing fail badly when a packet is lost.
        repeats: match (case.is_bursty, is_ample) {
            (true, _) => knobs.steps(&[4, 8], 1),
            (false, true) => knobs.steps(&[2, 4], 0),
            (false, false) => knobs.steps(&[1, 2, 4], usize::from(is_early)),
        },
        loss: match is_ample {
            true => knobs.log(0.02, 0.06, 0.3),
            false => knobs.log(0.001, case.loss * if is_early { 2.0 } else { 0.6 }, 0.2),
        },
        drag: knobs.log(0.6, if is_early { 1.0 } else { 1.5 }, 4.0),
        heartbeat: time(knobs.log((3.0 * interval).min(heartbeat), heartbeat, 2.0)),
        curved: case.spare > 0.0 && knobs.choice(&[!case.is_on_ticks, case.is_on_ticks]),
        ..Trail::default()
    }
}

fn with_steps(trail: Trail, knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let knots = knobs.steps(&[1, 2], 0);
    let smoothing =
        Trail { knots, spacing: knobs.steps(&[3, 4, 6], usize::from(case.rate < 9.0)), ..trail };
    // Bursts leave some error whatever the budget, and steps far finer than that are wasted.
    let error = case.likely_error().max(if case.is_bursty {
        3.0 / case.rate * (12.0 / case.rate).min(1.0)
    } else {
        0.0
    });
    let precision = match case.is_tight() {
        true => case.length(knobs, 0.1 * error, 0.3 * error, 0.8 * error),
        false => case.length(knobs, 0.002, if case.is_bursty { 0.2 } else { 0.1 } * error, error),
    };
    let velocity_precision = Some(case.length(knobs, 2.0, 5.0, 12.0));
    let send = Sending { precision: Some(precision), velocity_precision, ..Sending::default() };
    Strategy { smoothing: smoothing.into(), send }.within_budget(case.budget)
}
