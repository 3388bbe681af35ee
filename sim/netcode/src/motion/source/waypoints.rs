//! Motion from point to point at a steady speed.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use super::{Key, Track};
use crate::motion::{Pose, Vec3, bounds};

/// The seconds that it takes to face along a new leg.
const TURNING: f64 = 0.15;

/// Straight legs with sharp corners. The entity turns to face the way that it goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waypoints {
    /// The points, in order.
    pub points: Vec<Vec3>,
    /// In units a second. Default 6.
    #[serde(default = "usual_speed", deserialize_with = "bounds::positive")]
    pub speed: f64,
    /// How long it waits at each point. Default 0.
    #[serde(default)]
    pub pause: Time,
    /// What it does at the last point. Default `Loop`.
    #[serde(default)]
    pub ends: Ends,
}

/// What follows the last waypoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ends {
    /// It goes straight to the first, and round again.
    #[default]
    Loop,
    /// It goes back the way that it came.
    Bounce,
    /// It jumps to the first, and goes round again.
    Teleport,
    /// It stays there.
    Stop,
}

/// The speed along waypoints where none is given.
pub fn usual_speed() -> f64 {
    6.0
}

impl Waypoints {
    /// A loop through `points` with no pauses.
    pub fn new(points: impl Into<Vec<Vec3>>, speed: f64) -> Waypoints {
        Waypoints { points: points.into(), speed, pause: Time::ZERO, ends: Ends::Loop }
    }

    /// The motion.
    pub fn track(&self) -> Track {
        let mut route = self.points.clone();
        match self.ends {
            Ends::Loop => route.extend(self.points.first()),
            Ends::Bounce => route.extend(self.points.iter().rev()),
            Ends::Teleport | Ends::Stop => {}
        }
        route.dedup();
        let key = |time, position, facing, velocity| {
            let pose = Pose { position, facing, head: 0.0 };
            Key { time, pose, velocity: Some(velocity), teleported: false }
        };
        let mut facing = route.last_chunk().map_or(0.0, |[from, to]| (*to - *from).heading());
        let (mut keys, mut time) = (Vec::new(), 0.0);
        for (&from, &to) in route.iter().zip(route.iter().skip(1)) {
            if self.pause > Time::ZERO {
                keys.push(key(time, from, facing, Vec3::ZERO));
                time += self.pause.as_secs_f64();
            }
            let seconds = (to - from).length() / self.speed;
            let (velocity, turned) = ((to - from) * (1.0 / seconds), TURNING.min(seconds / 2.0));
            keys.push(key(time, from, facing, velocity));
            facing = velocity.heading();
            keys.push(key(time + turned, from + velocity * turned, facing, velocity));
            time += seconds;
        }
        keys.extend(route.last().map(|&last| key(time, last, facing, Vec3::ZERO)));
        match self.ends {
            Ends::Stop => Track::new(keys),
            Ends::Teleport => Track::repeating(keys, self.pause.as_secs_f64().max(1e-3)),
            Ends::Loop | Ends::Bounce => Track::repeating(keys, 0.0),
        }
    }
}
