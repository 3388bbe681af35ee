//! The peer's clocks, in nanoseconds. They stand still while it computes.

pub const SECOND: i64 = 1_000_000_000;
pub const MILLISECOND: i64 = 1_000_000;
pub const MICROSECOND: i64 = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub enum ClockId {
    Wall,
    Steady,
    /// Processor time, which is taken to be all of the peer's uptime.
    Processor,
}

impl ClockId {
    pub fn of(number: usize) -> Option<ClockId> {
        match number as i32 {
            0 | 5 | 8 | 11 => Some(ClockId::Wall),
            1 | 4 | 6 | 7 | 9 => Some(ClockId::Steady),
            ..0 | 2 | 3 => Some(ClockId::Processor),
            _ => None,
        }
    }
}

/// A time to wait for. One on the wall clock moves when the script makes that jump.
#[derive(Clone, Copy, PartialEq)]
pub enum Deadline {
    Uptime(i64),
    Wall(i64),
}

impl Deadline {
    pub const NEVER: Deadline = Deadline::Uptime(i64::MAX);

    pub fn later(self, by: i64) -> Deadline {
        match self {
            Deadline::Uptime(time) => Deadline::Uptime(time.saturating_add(by)),
            Deadline::Wall(time) => Deadline::Wall(time.saturating_add(by)),
        }
    }
}

#[derive(Default)]
pub struct Clock {
    /// The uptime, which is always whole microseconds.
    pub now: i64,
    pub wall_origin: i64,
    pub steady_origin: i64,
}

impl Clock {
    pub fn read(&self, clock: ClockId) -> i64 {
        match clock {
            ClockId::Wall => self.now + self.wall_origin,
            ClockId::Steady => self.now + self.steady_origin,
            ClockId::Processor => self.now,
        }
    }

    pub fn after(&self, delay: i64) -> Deadline {
        Deadline::Uptime(self.now.saturating_add(delay))
    }

    /// When `clock` reads `time`.
    pub fn at(&self, clock: ClockId, time: i64) -> Deadline {
        match clock {
            ClockId::Wall => Deadline::Wall(time),
            _ => self.after(time.saturating_sub(self.read(clock))),
        }
    }

    pub fn uptime_of(&self, deadline: Deadline) -> i64 {
        match deadline {
            Deadline::Uptime(time) => time,
            Deadline::Wall(time) => time.saturating_sub(self.wall_origin),
        }
    }

    pub fn has_passed(&self, deadline: Deadline) -> bool {
        self.uptime_of(deadline) <= self.now
    }

    pub fn time_left(&self, deadline: Deadline) -> i64 {
        self.uptime_of(deadline).saturating_sub(self.now).max(0)
    }
}

/// The nanoseconds in a `timespec` or a `timeval`, whose second part counts in `unit`s.
pub fn join([seconds, part]: [i64; 2], unit: i64) -> Option<i64> {
    let is_valid = seconds >= 0 && (0..SECOND / unit).contains(&part);
    is_valid.then(|| seconds.saturating_mul(SECOND).saturating_add(part * unit))
}

pub fn split(time: i64, unit: i64) -> [i64; 2] {
    [time.div_euclid(SECOND), time.rem_euclid(SECOND) / unit]
}
