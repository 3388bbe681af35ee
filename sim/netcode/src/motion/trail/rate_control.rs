//! Choosing the resolution of each segment, when no `precision` is set.
//!
//! No one step suits every budget. On a tight one, fine steps spend bytes that more packets would
//! use better, and on a loose one coarse steps are all of the error.

use super::Forecast;
use super::code::SegmentFormat;
use super::resolution::{FINEST, MAX_SCALE, MAX_STRETCH, Resolution};
use super::segment::{KnotLayout, MAX_KNOTS, Segment, position_of};
use crate::motion::Vec3;

/// The coarsest step, as a share of what forecasts miss by.
const COARSEST: f64 = 0.12;

/// The last of [`Forecast::TICKS`] that is never shrunk: 12 ticks ahead.
const NEAR: usize = 6;

/// Chooses each segment's resolution, from how scarce bytes are and how the last segments fared.
pub(super) struct RateControl {
    /// The bar that the packet being written has passed.
    pub bar: f64,
    /// The budget, if there is one.
    bytes_per_tick: Option<f64>,
    /// The error that is worth a packet when the bar is 1.
    distance: f64,
    /// How many ticks of each segment's points are played before its forecast is.
    slack: f64,
    /// Running means, at each packet: for how many ticks the last forecast was played, and the
    /// square of how far it is off by now.
    horizon: f64,
    missed: f64,
    /// The same mean of the square of how far the entity has moved since.
    moved: f64,
}

impl RateControl {
    pub fn new(distance: f64, slack: f64, bytes_per_tick: Option<f64>) -> RateControl {
        let (missed, slack) = (distance * distance, slack.max(0.0));
        RateControl { bar: 1.0, bytes_per_tick, distance, slack, horizon: 8.0, missed, moved: 0.0 }
    }

    /// Notes that a forecast was played for `horizon` ticks, and is off by `miss` now that the
    /// entity has `moved` so far.
    pub fn note(&mut self, horizon: f64, miss: f64, moved: f64) {
        self.moved += (moved * moved - self.moved) / 8.0;
        self.horizon += (horizon.max(1.0) - self.horizon) / 8.0;
        self.missed += (miss * miss - self.missed) / 8.0;
    }

    /// Shrinks the far part of `forecast`, by as much as the last few have missed. When packets
    /// are far apart, to stop short costs less than to run on the wrong way.
    pub fn shrunk(&self, forecast: Forecast) -> Forecast {
        let doubt = if self.moved > 0.0 { self.missed / self.moved } else { 0.0 };
        let trust = 1.0 / (1.0 + 1.5 * doubt);
        let mut ahead = forecast.0;
        ahead[NEAR..].iter_mut().for_each(|far| *far = forecast.0[NEAR].lerp(*far, trust));
        Forecast(ahead)
    }

    /// The resolution for a segment that carries `forecast`, if it has one.
    pub fn resolution(&self, format: &SegmentFormat, forecast: Option<&Forecast>) -> Resolution {
        // One more bit on a number should buy as much as one more bit on a sooner packet would. The
        // longer a segment is played, the more ticks that number matters to.
        let played = (self.slack + self.horizon).clamp(2.5, 8.0);
        let share = self.bytes_per_tick.map_or(0.125, |bytes| (1.2 / (bytes * played)).sqrt());
        // When heartbeats take the whole budget, the bar is far above any error.
        let most = COARSEST * self.missed.sqrt().max(self.distance);
        let step = (share * self.distance * self.bar.sqrt()).min(most);
        let scale = doublings(step / (FINEST * format.steps[0]), MAX_SCALE);
        let Some(forecast) = forecast else { return Resolution { scale, ..Resolution::default() } };

        let first_knot = (0.35 + self.horizon / 200.0).min(0.6) * self.horizon + 2.0;
        let stretch = doublings(2.0 * first_knot / format.shape.spacing, MAX_STRETCH);
        let full = Resolution { scale, stretch, ..Resolution::default() };
        let last_knot = full.knots(format.shape).offset(format.shape.knots);
        let off =
            |choice: Resolution, ticks| deviation(choice.knots(format.shape), forecast, ticks);
        let with_best_drag = |dragged: Resolution| {
            let (coasting, far) = (Resolution { coasts: true, ..dragged }, 2.0 * last_knot + 4.0);
            if off(coasting, far) < off(dragged, far) { coasting } else { dragged }
        };
        // Later knots are not worth their bytes if they say little beside what forecasts miss.
        let short = with_best_drag(Resolution { is_short: true, ..full });
        if off(short, last_knot) <= 0.15 * self.missed { short } else { with_best_drag(full) }
    }
}

/// The square of how far a segment would be from `forecast` after some `ticks`.
fn deviation(shape: KnotLayout, forecast: &Forecast, ticks: f64) -> f64 {
    let knots: [Vec3; MAX_KNOTS] =
        std::array::from_fn(|knot| forecast.after(shape.offset(knot + 1)));
    let segment = Segment::new((0, 0), vec![[0.0; 5]], shape, &knots[..shape.knots], Vec3::ZERO);
    let tick = ticks.ceil();
    (position_of(&segment.point(tick as i64)) - forecast.after(tick)).squared()
}

/// The power of two nearest to `ratio`, from 0 to `most`.
fn doublings(ratio: f64, most: u32) -> u32 {
    ((ratio * std::f64::consts::SQRT_2) as u64).max(1).ilog2().min(most)
}
