//! When an entity is sent: the trait, the periodic policy, and the heartbeat that others use.

use waylay_core::kernel::Time;

use super::Reporter;
use crate::motion::{BitWriter, Sample};

/// Decides when one entity is worth sending, and writes its entry in a packet.
///
/// A policy of your own writes with a [`Reporter`], and then any receiver can read it.
pub trait Policy {
    /// Takes the entity's state on `tick`. Ticks follow each other unless it has teleported.
    fn observe(&mut self, tick: i64, sample: &Sample);

    /// How pressing it would be to send after waiting `wait` more ticks, as a squared error over
    /// a squared threshold. A packet goes when this passes 1, or the bar that a budget sets.
    /// Infinity passes any bar, and 0 never does.
    fn urgency(&self, wait: u32) -> f64;

    /// Writes the entry for the tick last observed.
    fn write(&mut self, out: &mut BitWriter);

    /// Notes that a receiver may have none of the entries so far, so the next must stand alone.
    fn start_afresh(&mut self) {}

    /// Notes the bar that the packet about to be written has passed. The higher it is, the scarcer
    /// bytes are.
    fn note_bar(&mut self, _bar: f64) {}
}

/// Sends on the ticks that start a new period, so that all entities fall due together.
pub(in crate::motion) struct Periodic {
    reporter: Reporter,
    periods_per_tick: f64,
    period: i64,
    period_sent: Option<i64>,
}

impl Periodic {
    pub fn new(reporter: Reporter, periods_per_tick: f64) -> Periodic {
        Periodic { reporter, periods_per_tick, period: 0, period_sent: None }
    }
}

impl Policy for Periodic {
    fn observe(&mut self, tick: i64, sample: &Sample) {
        self.reporter.observe(tick, sample);
        self.period = (tick as f64 * self.periods_per_tick + 1e-6) as i64;
        if sample.teleported {
            self.period_sent = None;
        }
    }

    fn urgency(&self, _wait: u32) -> f64 {
        if self.period_sent == Some(self.period) { 0.0 } else { f64::INFINITY }
    }

    fn write(&mut self, out: &mut BitWriter) {
        self.period_sent = Some(self.period);
        self.reporter.write(out);
    }
}

/// When an entity must be sent however well it is predicted.
pub(in crate::motion) struct Heartbeat {
    ticks: i64,
    /// The shorter wait after a teleport, whose packet may have been lost.
    after_teleport: i64,
    due: i64,
    teleported: bool,
}

impl Heartbeat {
    pub fn new(interval: Time, rate: f64) -> Heartbeat {
        let ticks = (interval.as_secs_f64() * rate + 0.5) as i64;
        Heartbeat {
            ticks,
            after_teleport: ticks.min((0.2 * rate) as i64),
            due: 0,
            teleported: false,
        }
    }

    pub fn teleport(&mut self, tick: i64) {
        (self.due, self.teleported) = (tick, true);
    }

    /// Whether the next packet is the first since a teleport.
    pub fn follows_teleport(&self) -> bool {
        self.teleported
    }

    pub fn is_due(&self, tick: i64) -> bool {
        tick >= self.due
    }

    pub fn sent(&mut self, tick: i64) {
        self.due = tick
            + if std::mem::take(&mut self.teleported) { self.after_teleport } else { self.ticks };
    }
}
