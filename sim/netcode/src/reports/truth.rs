//! The recent path of one entity, as its owners have reported it.

use waylay_core::kernel::Time;

use crate::motion::{Key, Motion, Pose, Track, Vec3};

#[derive(Default)]
pub(super) struct Truth {
    points: Vec<Point>,
    /// The time of the last point. In a crowd, that is no longer in the cache.
    pub end: Option<Time>,
}

#[derive(Clone, Copy)]
struct Point {
    time: Time,
    position: Vec3,
    /// Whether it waits at the point before, and then jumps here.
    is_jump: bool,
}

impl Truth {
    /// Of several points at one time, the last stands.
    #[inline]
    pub fn add(&mut self, time: Time, position: Vec3, is_jump: bool) {
        let replaced = if self.end.replace(time) == Some(time) { self.points.pop() } else { None };
        let is_jump = is_jump || replaced.is_some_and(|point| point.is_jump);
        self.points.push(Point { time, position, is_jump });
    }

    /// Has it stand still until `time`.
    pub fn wait_until(&mut self, time: Time) {
        if let Some(&last) = self.points.last().filter(|last| last.time < time) {
            self.add(time, last.position, false);
        }
    }

    /// Makes a jump of the last point.
    pub fn jump(&mut self) {
        self.points.last_mut().into_iter().for_each(|last| last.is_jump = true);
    }

    /// How far apart it was at two times, unless it jumped in between. A jump at the later one,
    /// as of a victim who respawns, is taken to come just after.
    pub fn moved_between(&self, from: Time, to: Time) -> Option<f64> {
        let after = |time| self.points.partition_point(|point| point.time < time);
        let between = self.points.get(after(from)..after(to)).unwrap_or_default();
        if between.iter().any(|point| point.is_jump && point.time > from) {
            return None;
        }
        let just_before = |time: Time| {
            let before = self.points.get(after(time).saturating_sub(1))?;
            Some(match self.points.get(after(time)) {
                Some(next) if !next.is_jump && before.time < next.time => {
                    let share = (time - before.time).as_secs_f64()
                        / (next.time - before.time).as_secs_f64();
                    before.position.lerp(next.position, share)
                }
                _ => before.position,
            })
        };
        let landing = between.first().filter(|point| point.time == from).map(|it| it.position);
        Some((just_before(to)? - landing.or(just_before(from))?).length())
    }

    /// Forgets all that is not needed to know where it was from `time` on.
    pub fn forget_before(&mut self, time: Time) {
        let old = self.points.partition_point(|point| point.time < time).saturating_sub(1);
        self.points.drain(..old);
        self.points.shrink_to(4 * self.points.len());
    }

    /// The same path, in seconds of true time.
    pub fn motion(&self) -> Motion {
        let key = |point: &Point| Key {
            time: point.time.as_secs_f64(),
            pose: Pose { position: point.position, ..Pose::default() },
            velocity: None,
            teleported: point.is_jump,
        };
        Track::new(self.points.iter().map(key).collect()).into()
    }
}
