//! The engines' search spaces: each as it ships, and with its own settings tuned.
//!
//! Only what a game can set in that engine is tuned, and only as far as is sound advice. So nothing
//! here has a `send`, whose settings are Waylay's own.

use waylay::kernel::Time;
use waylay::motion::{Lightyear, Mirror, Source, Strategy, Unity};

use super::case::Case;
use super::params::{Params, tidy, time};

/// The engines' default distances are in metres, and a recording does not say what its unit is. So
/// they are scaled as if its mean speed were this many metres a second.
const USUAL_SPEED: f64 = 5.0;

/// Unity's tick also paces every RPC and network variable, so it stays among the usual rates.
const UNITY_TICK_RATES: [u32; 5] = [20, 25, 30, 50, 60];

/// Mirror keeps 32 time stamps, one for each send interval, and a buffer must fit in those.
const MIRROR_LONGEST_BUFFER: f64 = 24.0;

fn scaled(metres: f64, case: &Case) -> f64 {
    tidy(metres * case.frame * 60.0 / USUAL_SPEED)
}

/// Updates a second, near what the budget pays for. An engine that is silent at rest can afford more.
fn update_rate(params: &mut Params<'_>, case: &Case) -> f64 {
    params.log(case.rate * 0.6, case.rate, case.rate * 1.6).clamp(1.0, case.tick_rate)
}

pub(super) fn mirror(case: &Case) -> Mirror {
    let usual = Mirror::default();
    Mirror { position_sensitivity: scaled(usual.position_sensitivity, case), ..usual }
}

/// `sendRate` paces the whole game and its server's frames, so only `syncInterval` sets the rate.
pub(super) fn tuned_mirror(params: &mut Params<'_>, case: &Case) -> Strategy {
    let usual = match params.choice(&[true, false]) {
        true => mirror(case),
        false => Mirror { only_sync_on_change: false, ..Mirror::default() },
    };
    let send_rate = f64::from(usual.send_rate);
    let multiplier = (send_rate / update_rate(params, case)).ceil();
    // Each update is put off by one send interval less than lies between two, and for a buffer
    // that is longer still, `timelineOffset` adds as many as lie between two.
    let intervals = case.buffer(params) * send_rate - (multiplier - 1.0);
    let timeline_offset = intervals > MIRROR_LONGEST_BUFFER.max(multiplier + 1.0);
    let intervals = intervals - if timeline_offset { multiplier } else { 0.0 };
    let intervals = intervals.clamp(1.0, MIRROR_LONGEST_BUFFER);
    let usual = Mirror { sync_interval: tidy(multiplier / send_rate), timeline_offset, ..usual };
    Strategy::new(match params.choice(&[false, true]) {
        false => {
            Mirror { buffer_time_multiplier: tidy(intervals), dynamic_adjustment: false, ..usual }
        }
        true => Mirror { dynamic_adjustment_tolerance: tidy(intervals - 1.0), ..usual },
    })
}

pub(super) fn unity(case: &Case) -> Unity {
    let usual = Unity::default();
    Unity {
        on_is_server_authoritative: case.is_shared,
        position_threshold: scaled(usual.position_threshold, case),
        ..usual
    }
}

pub(super) fn tuned_unity(params: &mut Params<'_>, case: &Case) -> Strategy {
    let most = case.tick_rate.max(UNITY_TICK_RATES[0].into());
    let rates =
        Vec::from_iter(UNITY_TICK_RATES.into_iter().filter(|&rate| f64::from(rate) <= most));
    let affordable = rates.iter().rposition(|&rate| f64::from(rate) <= case.rate).unwrap_or(0);
    let tick_rate = params.steps(&rates, affordable);
    let ticks_back = if case.is_shared { 1.0 } else { 2.0 };
    // Easing over 0.1 s trails by that, less a frame.
    let buffer = case.buffer(params) - ticks_back / f64::from(tick_rate) - (0.1 - 1.0 / 60.0);
    Strategy::new(Unity { tick_rate, server_buffer_sec: time(buffer).as_secs_f64(), ..unity(case) })
}

pub(super) fn tuned_lightyear(params: &mut Params<'_>, case: &Case) -> Strategy {
    let (rate, jitter_multiple) = (update_rate(params, case), params.steps(&[0, 1, 2, 4], 0));
    // Its delay counts from the owner's present, so the link's own is part of it.
    let delay = case.least + case.buffer(params) - f64::from(jitter_multiple) * case.jitter / 6.0;
    Strategy::new(Lightyear {
        send_interval: time(1.0 / rate),
        send_interval_ratio: tidy(delay * rate).clamp(0.0, 1000.0),
        min_delay: Time::ZERO,
        jitter_multiple,
        jitter_margin: 0.0,
    })
}

/// The server's bounds are left as they ship, and so is what only cheats can change.
pub(super) fn tuned_source(params: &mut Params<'_>, case: &Case) -> Strategy {
    let usual = Source::default();
    let rate = update_rate(params, case) as u32;
    // The engine rounds to ticks, and adds one.
    let ticks = ((case.buffer(params) * case.tick_rate).floor() - 1.0).max(0.0);
    Strategy::new(Source {
        cl_updaterate: rate.clamp(usual.sv_minupdaterate, usual.sv_maxupdaterate),
        cl_interp: tidy(ticks / case.tick_rate).min(0.5),
        cl_interp_ratio: usual.sv_client_min_interp_ratio,
        ..usual
    })
}
