//! A program's wake-ups, held against the mistake of taking them from a real clock.
//!
//! Read as an uptime in microseconds, the milliseconds since 1970 are three weeks away, which is
//! refused. The seconds are half an hour away, as an honest timer might be, so they get a remark.

use waylay::checks::{Check, Report};
use waylay::kernel::{Context, Time};
use waylay::net::World;
use waylay::value::Problem;

use super::Child;

/// How long after the end of the run a wake-up is far off, and how long after it is refused.
const FAR: Time = Time::from_secs(10 * 60);
const TOO_FAR: Time = Time::from_secs(10 * 86_400);

const ADVICE: &str = "count microseconds from the request's `uptime`, and read no clock";

/// What one peer has asked for.
pub(super) struct Wakes {
    /// The run's duration.
    duration: Time,
    /// Whether it has asked for one that is far off.
    has_far: bool,
    /// The last of the others, until it has come.
    last_near: Option<Time>,
}

impl Wakes {
    pub fn new(duration: Time) -> Wakes {
        Wakes { duration, has_far: false, last_near: None }
    }

    /// Carries out a reply's `wake_at`.
    pub fn ask(&mut self, uptimes: &[f64], cx: &mut Context<'_>) -> Result<(), Problem> {
        self.last_near.take_if(|last| *last <= cx.uptime());
        for uptime in uptimes {
            let uptime = Time::from_micros(uptime.ceil() as i64);
            if uptime > self.duration + TOO_FAR {
                return Err(Problem::new("a `wake_at` is over ten days after the run").hint(ADVICE));
            } else if uptime > self.duration + FAR {
                self.has_far = true;
            } else {
                self.last_near = self.last_near.max(Some(uptime));
            }
            cx.wake_at(uptime);
        }
        Ok(())
    }
}

/// Remarks on the peers that end a run with no wake-up to come but one that is far off.
pub(super) struct Oversleeping;

impl Check<Child> for Oversleeping {
    fn finish(&mut self, world: &World<Child>, report: &mut Report) {
        let sleepers = world.live().filter(|peer| {
            let wakes = world.node(peer).map(Child::wakes);
            wakes.is_some_and(|wakes| wakes.has_far && wakes.last_near.is_none())
        });
        let names = Vec::from_iter(sleepers.into_iter().map(|peer| &**world.roster().name(peer)));
        if !names.is_empty() {
            let names = names.join(", ");
            report.remark(format!("the next `wake_at` of {names} is long after the run: {ADVICE}"));
        }
    }
}
