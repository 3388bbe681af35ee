//! Clocks, sleeps and timers.

use crate::abi::*;
use crate::kernel::Kernel;
use crate::raw::user;
use crate::state::clock::{ClockId, Deadline, MICROSECOND, MILLISECOND, SECOND, join, split};
use crate::state::files::Kind;
use crate::state::signals::Signal;
use crate::state::spin::Fruitless;
use crate::state::timers::{Timer, TimerId};

/// The flag of a time that is a reading of the clock, and not a delay.
const ABSOLUTE: usize = 1;

pub fn clock_getres(clock: usize, result: usize) -> Answer {
    ClockId::of(clock).ok_or(EINVAL)?;
    Ok(user::write_optional(result, [0i64, 1]).map(|()| 0)?)
}

pub fn posix_timer(id: usize) -> TimerId {
    TimerId::Posix(id as u32 as usize)
}

/// Reads a `timespec` or a `timeval`.
pub fn read_time(address: usize, unit: i64) -> Result<i64, Errno> {
    join(user::read(address)?, unit).ok_or(EINVAL)
}

impl Kernel {
    pub fn read_clock(&mut self, clock: ClockId) -> i64 {
        self.fruitless = Some(Fruitless::ClockRead);
        self.clock.read(clock)
    }

    pub fn clock_gettime(&mut self, clock: usize, result: usize) -> Answer {
        let time = self.read_clock(ClockId::of(clock).ok_or(EINVAL)?);
        Ok(user::write(result, split(time, 1)).map(|()| 0)?)
    }

    pub fn gettimeofday(&mut self, result: usize, zone: usize) -> Answer {
        user::write_optional(result, split(self.read_clock(ClockId::Wall), MICROSECOND))?;
        Ok(user::write_optional(zone, 0u64).map(|()| 0)?)
    }

    pub fn time(&mut self, result: usize) -> Answer {
        let seconds = self.read_clock(ClockId::Wall) / SECOND;
        Ok(user::write_optional(result, seconds).map(|()| seconds as usize)?)
    }

    /// The deadline of a call whose timeout is at `address`, if it has one.
    pub fn after(&self, address: usize, unit: i64) -> Result<Deadline, Errno> {
        let delay = if address == 0 { i64::MAX } else { read_time(address, unit)? };
        Ok(self.deadline(self.clock.after(delay)))
    }

    pub fn after_milliseconds(&self, timeout: usize) -> Deadline {
        match timeout as i32 {
            ..0 => Deadline::NEVER,
            timeout => self.deadline(self.clock.after(i64::from(timeout) * MILLISECOND)),
        }
    }

    pub fn sleep(&mut self, clock: usize, flags: usize, time: usize, left: usize) -> Answer {
        let (clock, time) = (ClockId::of(clock).ok_or(EINVAL)?, read_time(time, 1)?);
        let is_absolute = flags & ABSOLUTE != 0;
        let until = if is_absolute { self.clock.at(clock, time) } else { self.clock.after(time) };
        let until = self.deadline(until);
        if self.clock.has_passed(until) {
            return if self.thread().retry.is_some() { Ok(0) } else { self.give_way() };
        } else if !is_absolute && self.interruption().is_some() {
            user::write_optional(left, split(self.clock.time_left(until), 1))?;
        }
        block(Event::Nothing, until)
    }

    pub fn give_way(&mut self) -> Answer {
        self.found_nothing();
        self.yields = true;
        Ok(0)
    }

    fn interval_timer(&mut self, which: usize) -> TimerId {
        // The other two count processor time, which never passes.
        let signal = (which == 0).then_some((Signal::new(SIGALRM, Signal::FROM_KERNEL), None));
        let id = TimerId::Interval(which);
        self.timers.entry(id).or_insert(Timer::new(ClockId::Steady, signal));
        id
    }

    pub fn alarm(&mut self, seconds: usize) -> Answer {
        let id = self.interval_timer(0);
        let [_, left] = self.timers[&id].setting(&self.clock);
        self.arm(id, [0, seconds as i64 * SECOND], false);
        Ok(((left + SECOND / 2) / SECOND).max((left > 0).into()) as usize)
    }

    pub fn setitimer(&mut self, which: usize, new: usize, old: usize) -> Answer {
        let id = if which < 3 { self.interval_timer(which) } else { return fail(EINVAL) };
        self.set_timer(id, 0, new, old, MICROSECOND)
    }

    pub fn timer_create(&mut self, clock: usize, event: usize, result: usize) -> Answer {
        const NO_SIGNAL: u64 = 1;
        const TO_THREAD: u64 = 4;
        let clock = ClockId::of(clock).ok_or(EINVAL)?;
        let number = (0..).find(|&it| !self.timers.contains_key(&TimerId::Posix(it))).unwrap_or(0);
        let usual = [number as u64, SIGALRM.into(), 0];
        let [value, how, thread] = user::read_optional(event)?.unwrap_or(usual);
        let signal = Signal {
            number: how as u32,
            code: Signal::FROM_TIMER,
            details: [number as u64, value],
        };
        let signal = match how >> 32 {
            NO_SIGNAL => None,
            _ if !(1..=64).contains(&signal.number) => return fail(EINVAL),
            how => Some((signal, (how == TO_THREAD).then_some(thread as i32))),
        };
        user::write(result, number as u32)?;
        self.timers.insert(TimerId::Posix(number), Timer::new(clock, signal));
        Ok(0)
    }

    pub fn timer_getoverrun(&self, id: usize) -> Answer {
        Ok(self.timers.get(&posix_timer(id)).ok_or(EINVAL)?.overruns as usize)
    }

    pub fn timerfd_create(&mut self, clock: usize, flags: usize) -> Answer {
        let timer = Timer::new(ClockId::of(clock).ok_or(EINVAL)?, None);
        let id = TimerId::Descriptor(self.next_serial() as usize);
        let descriptor = self.open_simulated(Kind::Timer(id), flags)?;
        self.timers.insert(id, timer);
        Ok(descriptor)
    }

    pub fn timer_behind(&self, descriptor: usize) -> Result<TimerId, Errno> {
        let file = self.entry(descriptor, EINVAL)?;
        if let Kind::Timer(id) = file.kind { Ok(id) } else { Err(EINVAL) }
    }

    /// Gives a timer's setting at `old`, and takes a new one from `new`. Either may be null.
    pub fn set_timer(
        &mut self,
        id: TimerId,
        flags: usize,
        new: usize,
        old: usize,
        unit: i64,
    ) -> Answer {
        let setting = self.timers.get(&id).ok_or(EINVAL)?.setting(&self.clock);
        if new != 0 {
            self.arm(
                id,
                [read_time(new, unit)?, read_time(new + 16, unit)?],
                flags & ABSOLUTE != 0,
            );
        }
        Ok(user::write_optional(old, setting.map(|time| split(time, unit))).map(|()| 0)?)
    }

    fn arm(&mut self, id: TimerId, [interval, first]: [i64; 2], is_absolute: bool) {
        let Some(timer) = self.timers.get_mut(&id) else { return };
        timer.due = match first {
            0 => Deadline::NEVER,
            _ if is_absolute => self.clock.at(timer.clock, first),
            _ => self.clock.after(first),
        };
        let is_cleared = first == 0 && matches!(id, TimerId::Interval(_));
        (timer.interval, timer.expirations) = (if is_cleared { 0 } else { interval }, 0);
        self.expire_timers();
    }

    pub fn expire_timers(&mut self) {
        while let Some(signal) =
            self.timers.values_mut().find_map(|it| it.advance(&self.clock).then_some(it.signal))
        {
            match signal {
                Some((signal, thread)) => self.raise(signal, thread),
                None => self.wake_all(Event::Io),
            }
        }
    }
}
