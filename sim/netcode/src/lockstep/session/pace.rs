//! When to step, and how far ahead to give input.

use waylay_core::kernel::{Tick, Time};

use crate::lockstep::{Config, InputDelay};

/// A lead of less than this is left alone, so that clocks that agree tick exactly.
const TOLERANCE: Time = Time::from_millis(4);

/// A lead is worked off over about this long, and never faster than by a twentieth of the time.
const CORRECTION_SECS: f64 = 1.0;
const MAX_CORRECTION: f64 = 0.05;

/// How long an adaptive delay must have been too long before it drops by a tick.
const PATIENCE: Time = Time::from_secs(1);

/// A peer's schedule of ticks. Time that is lost in a stall is not made up.
pub(super) struct Pace {
    /// How many ticks it has stepped.
    pub stepped: u32,
    /// When the next is due.
    pub due: Time,
    /// Since when it has been waiting for that one's inputs.
    pub stalled_since: Option<Time>,
    /// Added to every tick's length, to fall in with the others.
    stretch: Time,
    pub rate: u32,
    pub period: Time,
}

impl Pace {
    pub fn new(config: &Config) -> Pace {
        Pace {
            stepped: 0,
            due: Time::ZERO,
            stalled_since: None,
            stretch: Time::ZERO,
            rate: config.lobby.tick_rate,
            period: config.period(),
        }
    }

    #[inline]
    pub fn step(&mut self) {
        self.due += Tick(self.stepped + 1).time(self.rate) - Tick(self.stepped).time(self.rate)
            + self.stretch;
        self.stepped += 1;
    }

    /// Goes straight to having stepped `ticks`, as a peer that only follows does.
    pub fn follow_to(&mut self, ticks: u32, now: Time) {
        if ticks > self.stepped {
            (self.stepped, self.due) = (ticks, now + self.period);
        }
    }

    /// Discards the steps from `tick` on, and returns how many there were.
    pub fn rewind_to(&mut self, tick: u32) -> u32 {
        let discarded = self.stepped.saturating_sub(tick);
        self.stepped -= discarded;
        discarded
    }

    /// How much of the game it has played, as a time.
    #[inline]
    pub fn position(&self, stepped: u32, until_step: Time) -> Time {
        Tick(stepped).time(self.rate) - until_step.max(Time::ZERO)
    }

    pub fn correct(&mut self, lead: Time) {
        let excess = lead - lead.clamp(-TOLERANCE, TOLERANCE);
        let share = (excess.as_secs_f64() / CORRECTION_SECS).clamp(-MAX_CORRECTION, MAX_CORRECTION);
        self.stretch = Time::from_secs_f64(self.period.as_secs_f64() * share);
    }
}

/// This player's input delay. It rises at once, and falls slowly.
pub(super) struct Delay {
    pub ticks: u32,
    pub limits: InputDelay,
    needed_until: Time,
}

impl Delay {
    pub fn new(config: &Config) -> Delay {
        Delay { ticks: config.first_delay(), limits: config.input_delay, needed_until: Time::ZERO }
    }

    pub fn adapt(&mut self, wanted: u32, now: Time) -> bool {
        let before = self.ticks;
        if wanted >= self.ticks || now - self.needed_until >= PATIENCE {
            self.ticks = wanted
                .max(self.ticks.saturating_sub(self.ticks.saturating_sub(wanted).div_ceil(2)));
            self.needed_until = now;
        }
        self.ticks != before
    }
}
