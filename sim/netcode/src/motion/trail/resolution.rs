//! What a segment says of its own coding, when no `precision` is set: its step, and its knots.

use super::segment::KnotLayout;
use crate::motion::{BitReader, BitWriter, Malformed};

/// The result of reading or writing part of a packet. Only reading can fail.
pub(super) type Coded<T> = Result<T, Malformed>;

/// The finest step, as a share of the default precision.
pub(super) const FINEST: f64 = 1.0 / 64.0;

const SCALE_BITS: u32 = 4;
pub(super) const MAX_SCALE: u32 = (1 << SCALE_BITS) - 1;
pub(super) const MAX_STRETCH: u32 = 5;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Resolution {
    /// How many times the finest step is doubled.
    pub scale: u32,
    /// How many times half of `spacing` is doubled.
    pub stretch: u32,
    /// Whether it goes on past its last knot with no drag.
    pub coasts: bool,
    /// Whether it has only the first of its knots.
    pub is_short: bool,
}

impl Resolution {
    pub fn write(self, has_knots: bool, out: &mut BitWriter) {
        out.bits(self.scale.into(), SCALE_BITS);
        if has_knots {
            out.unsigned(self.stretch.into(), 1);
            out.flag(self.coasts);
            out.flag(self.is_short);
        }
    }

    pub fn read(has_knots: bool, bits: &mut BitReader<'_>) -> Coded<Resolution> {
        let scale = bits.bits(SCALE_BITS)? as u32;
        if !has_knots {
            return Ok(Resolution { scale, ..Resolution::default() });
        }
        let stretch = bits.unsigned(1)?;
        if stretch > MAX_STRETCH.into() {
            return Err(Malformed);
        }
        Ok(Resolution {
            scale,
            stretch: stretch as u32,
            coasts: bits.flag()?,
            is_short: bits.flag()?,
        })
    }

    /// The factor on the default step.
    pub fn step_factor(self) -> f64 {
        FINEST * f64::from(1 << self.scale)
    }

    /// What it makes of the knots that the settings give.
    pub fn knots(self, shape: KnotLayout) -> KnotLayout {
        KnotLayout {
            spacing: shape.spacing * f64::from(1 << self.stretch) / 2.0,
            knots: if self.is_short { 1 } else { shape.knots },
            drag: if self.coasts { 0.0 } else { shape.drag },
            ..shape
        }
    }
}
