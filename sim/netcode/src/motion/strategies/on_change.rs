//! How engines send a transform: at a steady rate while it changes, and not while it rests.

use super::parts::{Parts, Setup};
use crate::motion::{BitWriter, Policy, Pose, Reporter, Sample, turn};

/// Nothing comes back to a sender, so what an engine sends reliably is repeated instead: after this
/// many seconds, and then after [`BACKOFF`] times as long each time.
const FIRST_REPEAT: f64 = 0.2;
const BACKOFF: i64 = 4;

/// The least differences from the last update that count as a change.
#[derive(Clone, Copy)]
pub(super) struct Sensitivity {
    /// Along any one axis.
    pub distance: f64,
    pub degrees: f64,
}

/// What follows the updates that carried changes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FollowUp {
    /// One more when the changes stop.
    Once,
    /// The same, reliably.
    Reliably,
    /// A reliable one on the next whole second.
    EachSecond,
}

pub(super) struct OnChange {
    reporter: Reporter,
    sensitivity: Sensitivity,
    follow_up: FollowUp,
    /// 1 for each of `z`, the facing and the head angle that is sent, and 0 for the others.
    carried: [f64; 3],
    periods_per_tick: f64,
    ticks_per_second: i64,
    period: i64,
    /// The pose of the last update that carried a change, and the tick of the last of any kind.
    sent: Option<(Pose, i64)>,
    is_changed: bool,
    owes_follow_up: bool,
    /// The tick of the next repeat, and the wait that leads up to it.
    repeat: (i64, i64),
    is_due: bool,
}

impl OnChange {
    pub fn new(
        engine: &dyn Parts,
        setup: Setup<'_>,
        sensitivity: Sensitivity,
        follow_up: FollowUp,
    ) -> OnChange {
        let layout = setup.layout;
        OnChange {
            reporter: engine.reporter(setup),
            sensitivity,
            follow_up,
            carried: [layout.three_d, layout.facing, layout.head].map(f64::from),
            periods_per_tick: 1.0 / (setup.interval * layout.rate()),
            ticks_per_second: layout.rate() as i64,
            period: 0,
            sent: None,
            is_changed: false,
            owes_follow_up: false,
            repeat: (i64::MAX, 0),
            is_due: false,
        }
    }

    fn has_changed(&self, from: &Pose, to: &Pose) -> bool {
        let (moved, [z, facing, head]) = (to.position - from.position, self.carried);
        let turned = [turn(from.facing, to.facing) * facing, turn(from.head, to.head) * head];
        [moved.x, moved.y, moved.z * z].iter().any(|axis| axis.abs() > self.sensitivity.distance)
            || turned.iter().any(|angle| angle.abs() > self.sensitivity.degrees)
    }

    fn send_reliably(&mut self, tick: i64) {
        let wait = ((FIRST_REPEAT * self.ticks_per_second as f64) as i64).max(1);
        (self.repeat, self.is_due) = ((tick + wait, wait), true);
    }

    /// Decides whether the period that starts on `tick` has an update.
    fn start_period(&mut self, tick: i64, has_changed: bool, starts_second: bool) {
        if tick >= self.repeat.0 {
            let wait = self.repeat.1.saturating_mul(BACKOFF);
            (self.repeat, self.is_due) = ((tick.saturating_add(wait), wait), true);
        }
        let follows_up = self.owes_follow_up
            && match self.follow_up {
                FollowUp::Once | FollowUp::Reliably => !has_changed,
                FollowUp::EachSecond => starts_second,
            };
        if follows_up && self.follow_up != FollowUp::Once {
            self.send_reliably(tick);
        }
        self.is_changed |= has_changed;
        self.is_due |= has_changed || follows_up;
        self.owes_follow_up = has_changed || (self.owes_follow_up && !follows_up);
    }
}

impl Policy for OnChange {
    fn observe(&mut self, tick: i64, sample: &Sample) {
        self.reporter.observe(tick, sample);
        let period = (tick as f64 * self.periods_per_tick + 1e-6) as i64;
        let starts_period = std::mem::replace(&mut self.period, period) != period;
        match self.sent.filter(|_| !sample.teleported) {
            None => {
                self.is_changed = true;
                self.owes_follow_up = self.follow_up != FollowUp::EachSecond;
                self.send_reliably(tick);
            }
            Some((pose, then)) if starts_period => {
                let starts_second = tick / self.ticks_per_second > then / self.ticks_per_second;
                self.start_period(tick, self.has_changed(&pose, &sample.pose), starts_second);
            }
            Some(_) => {}
        }
    }

    fn urgency(&self, _wait: u32) -> f64 {
        if self.is_due { f64::INFINITY } else { 0.0 }
    }

    fn write(&mut self, out: &mut BitWriter) {
        let kept = self.sent.filter(|_| !self.is_changed).map(|(pose, _)| pose);
        self.sent = Some((kept.unwrap_or(self.reporter.sample().pose), self.reporter.tick()));
        (self.is_due, self.is_changed) = (false, false);
        self.reporter.write(out);
    }

    /// To a joiner, this is the spawn.
    fn start_afresh(&mut self) {
        self.send_reliably(self.reporter.tick());
    }
}
