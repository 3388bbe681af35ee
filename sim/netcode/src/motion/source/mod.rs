//! Where true motion comes from: waypoints, curves, a platformer body, or a track of known poses.

mod curve;
mod platformer;
mod track;
mod waypoints;

use std::sync::Arc;

pub use curve::Curve;
pub use platformer::Platformer;
pub use track::{Key, Track};
pub use waypoints::{Ends, Waypoints, usual_speed};

use super::{Pose, Sample, Vec3};

/// An entity's true motion, known for every moment. Times are seconds from its start.
#[derive(Clone, Debug)]
pub enum Motion {
    /// Straight lines between known poses.
    Track(Arc<Track>),
    /// A formula.
    Curve(Curve),
}

impl Motion {
    /// The position and the velocity at `time`. Before the start, it waits at the start.
    #[inline]
    pub fn at(&self, time: f64) -> (Vec3, Vec3) {
        match self {
            Motion::Track(track) => track.at(time),
            Motion::Curve(curve) if time < 0.0 => (curve.at(0.0).0, Vec3::ZERO),
            Motion::Curve(curve) => curve.at(time),
        }
    }

    /// The pose at `time`. On a curve, an entity faces the way that it goes.
    pub fn pose(&self, time: f64) -> Pose {
        self.state(time).0
    }

    /// What its owner knows at `time`, having last looked at `before`.
    pub fn sample(&self, before: f64, time: f64) -> Sample {
        let (pose, velocity) = self.state(time);
        let teleported =
            self.last_teleport(time).is_some_and(|moment| moment > before + track::NUDGE);
        Sample { pose, velocity, teleported }
    }

    /// The time of the last teleport at or before `time`.
    #[inline]
    pub fn last_teleport(&self, time: f64) -> Option<f64> {
        match self {
            Motion::Track(track) => track.last_teleport(time),
            Motion::Curve(_) => None,
        }
    }

    /// The pose at `time`, and the velocity if its owner would know that.
    #[inline]
    fn state(&self, time: f64) -> (Pose, Option<Vec3>) {
        match self {
            Motion::Track(track) => track.state(time),
            Motion::Curve(curve) => {
                let (position, velocity) = curve.at(time.max(0.0));
                (Pose { position, facing: velocity.heading(), head: 0.0 }, Some(velocity))
            }
        }
    }
}

impl From<Track> for Motion {
    fn from(track: Track) -> Motion {
        Motion::Track(Arc::new(track))
    }
}

impl From<Curve> for Motion {
    fn from(curve: Curve) -> Motion {
        Motion::Curve(curve)
    }
}
