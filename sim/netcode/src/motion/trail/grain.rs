//! How finely a piece is coded, and how far it looks ahead, when no `precision` is set.
//!
//! No one step suits every budget. On a tight one, fine steps spend bytes that more packets would
//! use better, and on a loose one coarse steps are all of the error. So each piece says its own.

use super::Forecast;
use super::code::PieceFormat;
use super::piece::{MAX_KNOTS, Piece, position_of};
use crate::motion::{BitReader, BitWriter, Malformed, Vec3};

/// The finest step, as a share of the default precision.
const FINEST: f64 = 1.0 / 64.0;

/// The coarsest step, as a share of what forecasts miss by.
const COARSEST: f64 = 0.12;

/// The last of [`Forecast::TICKS`] that is never doubted: 12 ticks ahead.
const NEAR: usize = 6;

const SCALE_BITS: u32 = 4;
const MAX_STRETCH: u32 = 5;

/// What a piece says about its own coding.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Grain {
    /// How many times the finest step is doubled.
    scale: u32,
    /// How many times half of `spacing` is doubled.
    stretch: u32,
    /// Whether it goes on past its last knot with no drag.
    coasts: bool,
    /// Whether it has only the first of its knots.
    is_short: bool,
}

impl Grain {
    pub fn write(self, has_knots: bool, out: &mut BitWriter) {
        out.bits(self.scale.into(), SCALE_BITS);
        if has_knots {
            out.unsigned(self.stretch.into(), 1);
            out.flag(self.coasts);
            out.flag(self.is_short);
        }
    }

    pub fn read(has_knots: bool, bits: &mut BitReader<'_>) -> Result<Grain, Malformed> {
        let scale = bits.bits(SCALE_BITS)? as u32;
        if !has_knots {
            return Ok(Grain { scale, ..Grain::default() });
        }
        let stretch = bits.unsigned(1)?;
        if stretch > MAX_STRETCH.into() {
            return Err(Malformed);
        }
        Ok(Grain { scale, stretch: stretch as u32, coasts: bits.flag()?, is_short: bits.flag()? })
    }

    /// The format of a piece with this grain.
    pub fn applied_to(self, format: &PieceFormat) -> PieceFormat {
        let mut format = format.clone();
        let factor = FINEST * f64::from(1 << self.scale);
        format.steps[..3].iter_mut().for_each(|step| *step *= factor);
        format.shape.spacing *= f64::from(1 << self.stretch) / 2.0;
        if self.is_short {
            format.shape.knots = 1;
        }
        if self.coasts {
            format.shape.drag = 0.0;
        }
        format
    }
}

/// Chooses each piece's grain, from how scarce bytes are and how the last pieces fared.
pub(super) struct Grader {
    /// The step that suits the error at which a packet is sent, as a share of that error.
    share: f64,
    /// The error that is worth a packet when the bar is 1.
    distance: f64,
    /// Running means, at each packet: for how many ticks the last forecast was played, and the
    /// square of how far it is off by now.
    horizon: f64,
    missed: f64,
    /// The same mean of the square of how far the entity has moved since.
    moved: f64,
}

impl Grader {
    /// `bytes_per_tick` is the budget, if there is one.
    pub fn new(distance: f64, bytes_per_tick: Option<f64>) -> Grader {
        // One more bit on a number should buy as much as one more bit on a sooner packet would.
        let share = bytes_per_tick.map_or(0.25, |bytes| (0.15 / bytes).sqrt());
        Grader { share, distance, horizon: 8.0, missed: distance * distance, moved: 0.0 }
    }

    /// Notes that a forecast was played for `horizon` ticks, and is off by `miss` now that the
    /// entity has `moved` so far.
    pub fn note(&mut self, horizon: f64, miss: f64, moved: f64) {
        self.moved += (moved * moved - self.moved) / 8.0;
        self.horizon += (horizon.max(1.0) - self.horizon) / 8.0;
        self.missed += (miss * miss - self.missed) / 8.0;
    }

    /// Draws in the far part of `forecast`, by as much as the last few have missed. When packets
    /// are far apart, to stop short costs less than to run on the wrong way.
    pub fn doubted(&self, forecast: Forecast) -> Forecast {
        let doubt = if self.moved > 0.0 { self.missed / self.moved } else { 0.0 };
        let trust = 1.0 / (1.0 + 1.5 * doubt);
        let mut ahead = forecast.0;
        ahead[NEAR..].iter_mut().for_each(|far| *far = forecast.0[NEAR].lerp(*far, trust));
        Forecast(ahead)
    }

    /// The grain for a piece that has passed `bar` and carries `forecast`, if it has one.
    pub fn grain(&self, format: &PieceFormat, bar: f64, forecast: Option<&Forecast>) -> Grain {
        // When heartbeats take the whole budget, the bar is far above any error.
        let most = COARSEST * self.missed.sqrt().max(self.distance);
        let step = (self.share * self.distance * bar.sqrt()).min(most);
        let scale = doublings(step / (FINEST * format.steps[0]), (1 << SCALE_BITS) - 1);
        let Some(forecast) = forecast else { return Grain { scale, ..Grain::default() } };

        let first_knot = 0.4 * self.horizon + 2.0;
        let stretch = doublings(2.0 * first_knot / format.shape.spacing, MAX_STRETCH);
        let full = Grain { scale, stretch, ..Grain::default() };
        let last_knot = full.applied_to(format).shape.offset(format.shape.knots);
        let strays = |grain: Grain, ticks| strays(&grain.applied_to(format), forecast, ticks);
        let steered = |grain: Grain| {
            let (coasting, far) = (Grain { coasts: true, ..grain }, 2.0 * last_knot + 4.0);
            if strays(coasting, far) < strays(grain, far) { coasting } else { grain }
        };
        // Later knots are not worth their bytes if they say little beside what forecasts miss.
        let short = steered(Grain { is_short: true, ..full });
        if strays(short, last_knot) <= 0.15 * self.missed { short } else { steered(full) }
    }
}

/// The square of how far a piece would be from `forecast` after some `ticks`.
fn strays(PieceFormat { shape, .. }: &PieceFormat, forecast: &Forecast, ticks: f64) -> f64 {
    let knots: [Vec3; MAX_KNOTS] =
        std::array::from_fn(|knot| forecast.after(shape.offset(knot + 1)));
    let piece = Piece::new((0, 0), vec![[0.0; 5]], *shape, &knots[..shape.knots], Vec3::ZERO);
    let tick = ticks.ceil();
    (position_of(&piece.point(tick as i64)) - forecast.after(tick)).squared()
}

/// The power of two nearest to `ratio`, from 0 to `most`.
fn doublings(ratio: f64, most: u32) -> u32 {
    ((ratio * std::f64::consts::SQRT_2) as u64).max(1).ilog2().min(most)
}
