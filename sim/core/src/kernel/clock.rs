//! A peer's own clocks, which need not agree with true time.

use super::Time;

const BILLION: i128 = 1_000_000_000;

/// A steady clock that counts from the peer's start, and a wall clock that can also be set. Both
/// run off one crystal, so they drift together.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// The true time of the last change of rate, and what the steady clock read then.
    changed: Time,
    uptime_then: Time,
    /// Parts per billion, more than minus one billion.
    drift: i64,
    /// The wall clock less the steady clock.
    offset: Time,
}

impl Clock {
    /// What the steady clock reads at a true time.
    #[inline]
    pub fn uptime(&self, now: Time) -> Time {
        let passed = now - self.changed;
        if self.drift == 0 {
            return self.uptime_then + passed;
        }
        let ticked = i128::from(passed.as_micros()) * self.rate() / BILLION;
        self.uptime_then + Time::from_micros(ticked as i64)
    }

    /// What the wall clock reads at a true time.
    #[inline]
    pub fn wall(&self, now: Time) -> Time {
        self.uptime(now) + self.offset
    }

    /// The first true time at which the steady clock reads `uptime`, at today's rate.
    #[inline]
    pub fn true_time_of(&self, uptime: Time) -> Time {
        let ticked = uptime - self.uptime_then;
        if self.drift == 0 {
            return self.changed + ticked;
        }
        let passed = (i128::from(ticked.as_micros()) * BILLION + self.rate() - 1) / self.rate();
        self.changed + Time::from_micros(passed as i64)
    }

    /// Starts the steady clock again from zero. The wall clock goes on as it was.
    pub fn restart(&mut self, now: Time) {
        *self = Clock { changed: now, uptime_then: Time::ZERO, offset: self.wall(now), ..*self };
    }

    /// Has both clocks gain at this rate from `now` on.
    pub fn set_drift(&mut self, now: Time, parts_per_million: f64) {
        let drift = (parts_per_million * 1000.0).round() as i64;
        *self = Clock { changed: now, uptime_then: self.uptime(now), drift, ..*self };
    }

    /// Moves the wall clock.
    pub fn jump(&mut self, by: Time) {
        self.offset = (self.offset + by).clamp(-Time::LONGEST, Time::LONGEST);
    }

    fn rate(&self) -> i128 {
        BILLION + i128::from(self.drift)
    }
}
