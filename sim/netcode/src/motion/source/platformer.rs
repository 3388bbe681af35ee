//! A seeded platformer body: it runs, stops, turns about and jumps, as a restless player would.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Stream;

use super::{Key, Track};
use crate::motion::{Body, Pose, Vec3, World, bounds, turn};

/// Steps a second.
const RATE: f64 = 60.0;

/// The body starts again after this many seconds, so that a long run takes no more memory.
const LAP: f64 = 180.0;

/// How fast the body turns about and the head moves, in degrees a second.
const TURNING: (f64, f64) = (1200.0, 150.0);

/// A body under gravity, steered at random.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Platformer {
    /// Where it starts, and starts again if it falls off the world. Default (0, 0).
    pub start: Vec3,
    /// Its running speed. Default 6.
    #[serde(deserialize_with = "bounds::positive")]
    pub speed: f64,
    /// How fast it reaches that speed, or stops; half of this in the air. Default 60.
    #[serde(deserialize_with = "bounds::positive")]
    pub acceleration: f64,
    /// The speed at which it leaves the ground. Default 12.
    #[serde(deserialize_with = "bounds::amount")]
    pub jump: f64,
    /// The level.
    pub world: Arc<World>,
}

impl Default for Platformer {
    fn default() -> Platformer {
        Platformer {
            start: Vec3::ZERO,
            speed: 6.0,
            acceleration: 60.0,
            jump: 12.0,
            world: Arc::default(),
        }
    }
}

/// What the imagined player is doing, and until when.
#[derive(Default)]
struct Intent {
    run: f64,
    jumps: bool,
    look: f64,
    until: f64,
}

impl Intent {
    fn next(&self, time: f64, stream: &mut Stream) -> Intent {
        let run = match stream.unit() {
            draw if self.run == 0.0 => 1f64.copysign(draw - 0.5),
            ..0.25 => 0.0,
            ..0.65 => -self.run,
            _ => self.run,
        };
        let (jumps, look) = (stream.chance(0.35), stream.between(-50.0, 50.0));
        Intent { run, jumps, look, until: time + stream.between(0.2, 1.1) }
    }
}

impl Platformer {
    /// At least `seconds` of motion. A longer track from the same stream begins the same way.
    pub fn track(&self, mut stream: Stream, seconds: f64) -> Track {
        let lowest = self.world.solids.iter().map(|solid| solid.from.y.min(solid.to.y));
        let abyss = lowest.fold(self.start.y, f64::min) - 3.0 * self.speed;
        let at_start = Body { position: self.start, velocity: Vec3::ZERO };
        let (mut body, mut pose, mut intent) = (at_start, Pose::default(), Intent::default());
        let (mut stands, mut facing) = (false, 0.0);
        let mut keys = Vec::new();
        for step in 0..=(seconds.min(LAP) * RATE) as u32 + 1 {
            let time = f64::from(step) / RATE;
            let teleported = body.position.y < abyss;
            if teleported {
                body = at_start;
            }
            pose.position = body.position;
            keys.push(Key { time, pose, velocity: Some(body.velocity), teleported });

            if time >= intent.until {
                intent = intent.next(time, &mut stream);
            }
            if stands && std::mem::take(&mut intent.jumps) {
                body.velocity.y = self.jump;
            }
            let grip = self.acceleration / RATE * if stands { 1.0 } else { 0.5 };
            body.velocity.x += (intent.run * self.speed - body.velocity.x).clamp(-grip, grip);
            stands = self.world.step(&mut body, 1.0 / RATE, 0.0);
            if intent.run != 0.0 {
                facing = 90.0 - 90.0 * intent.run;
            }
            pose.facing += (facing - pose.facing).clamp(-TURNING.0 / RATE, TURNING.0 / RATE);
            pose.head += turn(pose.head, intent.look).clamp(-TURNING.1 / RATE, TURNING.1 / RATE);
        }
        Track::repeating(keys, 1.0 / RATE)
    }
}
