//! What the ranges of a search depend on: the motion, the link and the limits.

use waylay::kernel::Time;

use super::link::{WORSE_DELAY, WORSE_LOSS};
use super::params::{Params, tidy, time};
use super::{Benchmark, Limits};

/// Times are in seconds.
pub(super) struct Case {
    /// The distance covered in a sixtieth of a second.
    pub frame: f64,
    pub tick_rate: f64,
    pub budget: f64,
    /// About how many updates a second the budget pays for.
    pub rate: f64,
    /// The delay that is left for a buffer. It is negative if the link alone takes too long.
    pub spare: f64,
    /// The longest buffer that fits and makes each frame show a whole tick. It is `None` if frames do
    /// not keep step with ticks, or if the truth between two ticks is a straight line anyway.
    pub in_step: Option<f64>,
    pub least: f64,
    pub jitter: f64,
    pub loss: f64,
    /// Whether one owner has all the entities, as a server does.
    pub is_shared: bool,
    /// Whether the given link loses packets. On real ones, losses come in bursts.
    pub is_bursty: bool,
    /// Whether it loses so many that those bursts make most of the error.
    pub is_lossy: bool,
    /// Whether the truth between two ticks is a straight line.
    pub is_on_ticks: bool,
}

impl Case {
    pub fn new(bench: &Benchmark, limits: Limits, within: Time) -> Case {
        let tick_rate = f64::from(bench.layout.tick_rate);
        let bytes = (bench.layout.header + 2) as f64 / bench.sharers() as f64 + 5.0;
        let allowed = (within - WORSE_DELAY / 8).max(Time::ZERO).as_secs_f64();
        // A buffer must fit after a slow start too, but a lead is best aimed at the usual delay.
        let spare = (allowed - bench.stats.least).max((allowed - bench.stats.usual).min(0.0));
        // The worse link's least delay is a little longer, so this aims between the two.
        let in_step = (allowed * tick_rate).floor() / tick_rate - bench.stats.settled - 0.0002;
        let keeps_step = bench.layout.tick_rate.is_multiple_of(bench.options.render_rate);
        Case {
            in_step: Some(in_step).filter(|&it| keeps_step && !bench.is_on_ticks && it > 0.0),
            frame: bench.layout.speed / 60.0,
            tick_rate,
            budget: limits.budget,
            rate: (limits.budget / bytes).clamp(1.0, tick_rate),
            spare,
            least: bench.stats.least,
            is_shared: bench.options.shared,
            jitter: bench.stats.jitter[0] + WORSE_DELAY.as_secs_f64() / 2.0,
            loss: bench.stats.loss + WORSE_LOSS / 2.0,
            is_on_ticks: bench.is_on_ticks,
            is_bursty: bench.stats.loss > 0.0,
            is_lossy: bench.stats.loss > WORSE_LOSS / 4.0,
        }
    }

    /// Whether packets come too seldom for the buffer to hold the time between two.
    pub fn is_tight(&self) -> bool {
        1.0 / self.rate > self.spare
    }

    /// The buffer to search around: all that there is room for, or the one in step with the ticks.
    pub fn usual_buffer(&self, params: &mut Params<'_>, starts_in_step: bool) -> f64 {
        match self.in_step {
            Some(in_step) if starts_in_step => params.choice(&[in_step, self.spare]),
            Some(in_step) => params.choice(&[self.spare, in_step]),
            None => self.spare,
        }
    }

    pub fn buffer(&self, params: &mut Params<'_>) -> f64 {
        let spare = self.spare.max(0.0);
        params.around(0.0, spare, spare + 0.06)
    }

    pub fn lead(&self, params: &mut Params<'_>) -> Time {
        time(params.around(0.0, (-self.spare).max(0.0), self.least + 0.03))
    }

    pub fn length(&self, params: &mut Params<'_>, low: f64, start: f64, high: f64) -> f64 {
        tidy(self.frame * params.log(low, start, high))
    }

    /// About how many frames of movement a well-tuned strategy will be off by.
    pub fn likely_error(&self) -> f64 {
        let blind = (1.0 / self.rate - self.spare).max(0.0);
        let after_a_burst = 18.0 * self.loss.sqrt() * (4.0 / self.rate - self.spare);
        (6.0 * blind + 0.6 / self.rate).max(after_a_burst).min(2.0)
    }
}
