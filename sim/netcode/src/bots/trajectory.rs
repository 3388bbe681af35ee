//! Acting out a goal. Where a bot is depends only on what was stated and on the time since.

use waylay_core::kernel::Time;

use super::{Arena, Goal, Kind};
use crate::motion::Vec3;

/// A goal with all that is needed to act it out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Task {
    pub goal: Goal,
    /// Where the authority had the bot when it began.
    pub from: Vec3,
    /// Where a melee strikes from. For any other goal it is `from`.
    pub lunge: Vec3,
}

impl Task {
    pub fn new(goal: Goal, from: Vec3) -> Task {
        Task { goal, from, lunge: from }
    }
}

/// A task under way on one peer.
#[derive(Clone, Debug)]
pub(super) struct Trajectory {
    pub task: Task,
    pub start: Time,
    /// When it gets there, and when the goal is over, which for a melee is the blow.
    pub arrival: Time,
    pub end: Time,
    speed: f64,
    leg: Leg,
    /// The points after this leg, the next one last.
    ahead: Vec<Vec3>,
}

/// One straight stretch.
#[derive(Clone, Copy, Debug, Default)]
struct Leg {
    to: Vec3,
    /// When it ends, in seconds from the start of the trajectory.
    until: f64,
    velocity: Vec3,
    heading: f64,
}

impl Trajectory {
    /// A bot that has no route to its goal stays where it is.
    pub fn new(task: Task, start: Time, kind: &Kind, arena: &Arena) -> Trajectory {
        let Task { goal, from, lunge } = task;
        let route = |to| arena.route(from, arena.beside(to));
        let (points, speed) = match goal {
            Goal::Idle => (None, kind.speed),
            Goal::GoTo { to, .. } => (route(to), kind.speed),
            Goal::TakeCover(cover) => (route(arena.cover()[cover.index()]), kind.speed),
            Goal::FollowPath(path) => {
                let mut walk = arena.paths()[path.index()].walk(from);
                let lead_in = walk.next().and_then(route);
                (lead_in.map(|points| points.into_iter().chain(walk).collect()), kind.speed)
            }
            Goal::Melee(_) => (route(lunge), kind.sprint),
            Goal::Dodge(to) => (route(to), kind.sprint),
        };
        let mut ahead: Vec<Vec3> = points.unwrap_or_default();
        let (length, _) = (ahead.iter())
            .fold((0.0, from), |(length, last), &next| (length + (next - last).length(), next));
        ahead.reverse();
        let arrival = start + Time::from_secs_f64(length / speed);
        let wind_up = if matches!(goal, Goal::Melee(_)) { kind.melee.delay } else { Time::ZERO };
        let leg = Leg { to: from, ..Leg::default() };
        Trajectory { task, start, arrival, end: arrival + wind_up, speed, leg, ahead }
    }

    /// The position at `now`, which never goes back, and the velocity and heading if it is moving.
    #[inline]
    pub fn advance(&mut self, now: Time) -> (Vec3, Option<(Vec3, f64)>) {
        let elapsed = (now - self.start).as_secs_f64().max(0.0);
        while elapsed >= self.leg.until {
            let Some(to) = self.ahead.pop() else { return (self.leg.to, None) };
            let step = to - self.leg.to;
            let seconds = step.length() / self.speed;
            let velocity = if seconds > 0.0 { step * (1.0 / seconds) } else { Vec3::ZERO };
            self.leg =
                Leg { to, until: self.leg.until + seconds, velocity, heading: step.heading() };
        }
        let Leg { to, until, velocity, heading } = self.leg;
        (to - velocity * (until - elapsed), Some((velocity, heading)))
    }
}
