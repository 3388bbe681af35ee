//! The engines' contenders: each as it ships, and with its own settings tuned.

use waylay::kernel::Time;
use waylay::motion::{Lightyear, Mirror, Source, Strategy, Unity};

use super::contenders::{Case, Contender, contender};
use super::knobs::{Knobs, tidy, time};

pub(super) const MIRROR: Contender =
    contender("mirror", 1, |_, _| Strategy::new(Mirror::default()));
pub(super) const MIRROR_TUNED: Contender = contender("mirror-tuned", 48, mirror);
pub(super) const UNITY: Contender = contender("unity", 1, |_, _| Strategy::new(Unity::default()));
pub(super) const UNITY_TUNED: Contender = contender("unity-tuned", 48, unity);
pub(super) const LIGHTYEAR: Contender =
    contender("lightyear", 1, |_, _| Strategy::new(Lightyear::default()));
pub(super) const LIGHTYEAR_TUNED: Contender = contender("lightyear-tuned", 48, lightyear);
pub(super) const SOURCE: Contender =
    contender("source", 1, |_, _| Strategy::new(Source::default()));
pub(super) const SOURCE_TUNED: Contender = contender("source-tuned", 48, source);

/// A whole number of updates a second, near what the budget pays for.
fn whole_rate(knobs: &mut Knobs<'_>, case: &Case) -> u32 {
    knobs.linear(case.rate * 0.6, case.rate, case.rate * 1.15).clamp(1.0, case.tick_rate) as u32
}

fn mirror(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let send_rate = whole_rate(knobs, case);
    let intervals = tidy(case.buffer(knobs) * f64::from(send_rate)).min(1000.0);
    let smoothing = match knobs.choice(&[false, true]) {
        false => Mirror {
            send_rate,
            buffer_time_multiplier: intervals,
            dynamic_adjustment: false,
            ..Mirror::default()
        },
        true => Mirror {
            send_rate,
            dynamic_adjustment_tolerance: tidy((intervals - 1.0).max(0.0)),
            ..Mirror::default()
        },
    };
    Strategy { smoothing: smoothing.into(), send: case.positions(knobs) }
}

fn unity(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let (tick_rate, easing) = (whole_rate(knobs, case), knobs.log(0.016, 0.02, 0.3));
    let buffer = case.buffer(knobs) - 1.0 / f64::from(tick_rate) - (easing - 1.0 / 60.0).max(0.0);
    let smoothing = Unity {
        tick_rate,
        server_buffer_sec: time(buffer).as_secs_f64(),
        maximum_interpolation_time: easing,
    };
    Strategy { smoothing: smoothing.into(), send: case.positions(knobs) }
}

fn lightyear(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let (rate, jitter_multiple) =
        (f64::from(whole_rate(knobs, case)), knobs.steps(&[0, 1, 2, 4], 0));
    let buffer = case.buffer(knobs) - f64::from(jitter_multiple) * case.jitter / 4.0;
    let smoothing = Lightyear {
        send_interval: time(1.0 / rate),
        send_interval_ratio: tidy(buffer * rate).clamp(0.0, 1000.0),
        min_delay: Time::ZERO,
        jitter_multiple,
        jitter_margin: 0.0,
    };
    Strategy { smoothing: smoothing.into(), send: case.positions(knobs) }
}

fn source(knobs: &mut Knobs<'_>, case: &Case) -> Strategy {
    let smoothing = Source {
        cl_updaterate: whole_rate(knobs, case),
        cl_interp: time(case.buffer(knobs)).as_secs_f64(),
        cl_interp_ratio: 0.0,
        cl_extrapolate_amount: knobs.log_or_zero(0.02, 0.25, 1.0),
    };
    Strategy { smoothing: smoothing.into(), send: case.positions(knobs) }
}
