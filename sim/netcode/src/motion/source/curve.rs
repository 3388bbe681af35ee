//! Motion given by a formula.

use std::f64::consts::TAU;

use crate::motion::Vec3;

/// A path with an exact position and velocity at every moment. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    /// Steady acceleration; a straight line if that is zero.
    Parabola {
        /// Where it starts.
        from: Vec3,
        /// Its velocity there.
        velocity: Vec3,
        /// Its acceleration.
        acceleration: Vec3,
    },
    /// Anticlockwise round a circle, from the point furthest along `x`.
    Circle {
        /// The middle.
        center: Vec3,
        /// The radius.
        radius: f64,
        /// The time of one lap.
        period: f64,
    },
    /// Round a figure of eight that lies along `x`, from its crossing.
    Eight {
        /// The crossing.
        center: Vec3,
        /// How far each loop reaches.
        radius: f64,
        /// The time of one lap.
        period: f64,
    },
}

impl Curve {
    /// The position and the velocity at `time`.
    pub fn at(&self, time: f64) -> (Vec3, Vec3) {
        match *self {
            Curve::Parabola { from, velocity, acceleration } => (
                from + (velocity + acceleration * (time / 2.0)) * time,
                velocity + acceleration * time,
            ),
            Curve::Circle { center, radius, period } => {
                let (sin, cos) = libm::sincos(TAU * time / period);
                (
                    center + Vec3::flat(cos, sin) * radius,
                    Vec3::flat(-sin, cos) * (radius * TAU / period),
                )
            }
            Curve::Eight { center, radius, period } => {
                let (sin, cos) = libm::sincos(TAU * time / period);
                let velocity = Vec3::flat(cos, cos * cos - sin * sin) * (radius * TAU / period);
                (center + Vec3::flat(sin, sin * cos) * radius, velocity)
            }
        }
    }
}
