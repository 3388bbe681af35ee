//! The policy of sending at a steady rate.

use super::{Policy, Reporter};
use crate::motion::{BitWriter, Sample};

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
