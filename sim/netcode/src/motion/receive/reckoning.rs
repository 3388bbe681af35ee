//! Carrying an update on past its time.

use std::sync::Arc;

use waylay_core::kernel::Time;

use crate::motion::{Body, Pose, Update, Vec3, World};

/// The longest step taken through a world, in seconds.
const STEP: f64 = 1.0 / 30.0;

/// How an entity is assumed to go on when nothing newer is known.
#[derive(Clone, Debug, Default)]
pub(in crate::motion) struct Reckoning {
    /// It stops after this many seconds. With 0 it holds still.
    limit: f64,
    /// After `h` seconds it has gone as far as it would in `h / (1 + drag * h)`.
    drag: f64,
    /// The world, and how far rounding can have put a position inside a solid.
    world: Option<(Arc<World>, f64)>,
}

impl Reckoning {
    pub fn new(limit: Time, drag: f64, world: Option<(Arc<World>, f64)>) -> Reckoning {
        Reckoning { limit: limit.as_secs_f64(), drag, world }
    }

    /// The pose at `time`. Angles are held.
    #[inline]
    pub fn pose(&self, update: &Update, time: f64) -> Pose {
        Pose { position: self.body(update, time).position, ..update.pose }
    }

    /// The update that this reckoning would have for `time`.
    pub fn update(&self, update: &Update, time: f64) -> Update {
        let Body { position, velocity } = self.body(update, time);
        Update { time, pose: Pose { position, ..update.pose }, velocity, ..*update }
    }

    #[inline]
    fn body(&self, update: &Update, time: f64) -> Body {
        let age = (time - update.time).min(self.limit).max(-self.limit);
        let slowed = 1.0 / (1.0 + self.drag * age.max(0.0));
        let seconds = age * slowed;
        let mut body = match &self.world {
            Some((world, skin)) if seconds > 0.0 => through(world, *skin, update, seconds),
            _ => Body {
                position: update.pose.position
                    + (update.velocity + update.acceleration * (seconds / 2.0)) * seconds,
                velocity: update.velocity + update.acceleration * seconds,
            },
        };
        body.velocity = body.velocity * if age < self.limit { slowed * slowed } else { 0.0 };
        body
    }
}

/// The world's gravity takes the place of the vertical acceleration that was sent.
fn through(world: &World, skin: f64, update: &Update, seconds: f64) -> Body {
    let mut body = Body { position: update.pose.position, velocity: update.velocity };
    let steps = (seconds / STEP) as u32 + 1;
    let step = seconds / f64::from(steps);
    let half_push = Vec3 { y: 0.0, ..update.acceleration } * (step / 2.0);
    for _ in 0..steps {
        body.velocity += half_push;
        world.step(&mut body, step, skin);
        body.velocity += half_push;
    }
    body
}
