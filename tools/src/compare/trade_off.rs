//! What more bytes and more delay would buy, and where they stop paying.

use rayon::prelude::*;
use waylay::kernel::Time;

use super::tuning::{self, Tuned, Tuning};
use super::{Benchmark, Limits};

/// One from each family: periodic and buffered, sent on error, and segments of path.
const SEARCHED: [&str; 3] = ["hermite", "threshold", "trail"];

/// The share of the usual trials that is spent on each point.
const EFFORT: f64 = 0.08;

const BUDGETS: [f64; 4] = [250.0, 500.0, 1000.0, 2000.0];
const DELAYS_MS: [i64; 4] = [0, 50, 100, 200];

/// The most delay that is recommended, on top of the link's own. More always buys a smaller error,
/// but players feel it, in shots that miss and hits taken behind cover. This is the buffer that
/// Source's shooters ship with.
pub(super) const ACCEPTED: Time = Time::from_millis(100);

/// An error below this share of a frame's movement is as good as none.
const UNSEEN: f64 = 0.1;

/// The delay of drawing and of the eye, in seconds, which even no buffer has.
const BASE_DELAY: f64 = 0.05;

/// The best that a quick search found within some limits, on the first half of the motion.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The limits.
    pub limits: Limits,
    /// The strategy.
    pub name: &'static str,
    /// Its error within the delay, as the mean of the given link and the worse one, outages aside.
    pub error: f64,
}

/// A grid of budgets and delays.
#[derive(Clone, Debug)]
pub struct TradeOff {
    /// The budgets, one for each row.
    budgets: Vec<f64>,
    /// The delays, one for each column.
    delays: Vec<Time>,
    names: Vec<&'static str>,
}

impl TradeOff {
    /// The grid for whichever of the limits are not given, searched with some of `names`.
    pub fn new(
        bench: &Benchmark,
        budget: Option<f64>,
        delay: Option<Time>,
        names: &[&'static str],
    ) -> TradeOff {
        // On a slow link, the delays that matter lie beyond its own.
        let beyond = Time::from_millis(bench.least_delay().as_micros() / 50_000 * 50);
        let delays =
            DELAYS_MS.map(|ms| Time::from_millis(ms) + if ms > 0 { beyond } else { Time::ZERO });
        let share = if bench.sharers() > 1 { 0.25 } else { 1.0 };
        let chosen: Vec<&str> = SEARCHED.into_iter().filter(|name| names.contains(name)).collect();
        TradeOff {
            budgets: budget
                .map_or(BUDGETS.map(|budget| budget * share).into(), |budget| vec![budget]),
            delays: delay.map_or(delays.into(), |delay| vec![delay]),
            names: if chosen.is_empty() { names.to_vec() } else { chosen },
        }
    }

    /// How many trials [`search`](TradeOff::search) makes at most.
    pub fn trials(&self, bench: &Benchmark) -> u64 {
        let cells = (self.budgets.len() * self.delays.len()) as u64;
        cells * tuning::trials(&self.names, EFFORT * bench.options.effort)
    }

    /// The cells, row by row.
    pub fn search(&self, bench: &Benchmark, progress: &(dyn Fn() + Sync)) -> Vec<Cell> {
        bench.prepare(&self.names);
        let grid = self
            .budgets
            .iter()
            .flat_map(|&budget| self.delays.iter().map(move |&delay| Limits { budget, delay }));
        let cell = |limits: Limits| {
            let mut tuning = Tuning::new(bench, limits, EFFORT * bench.options.effort, progress);
            // No bytes or delay mend an outage, and its error would hide all that they do buy.
            tuning.skips_outages = true;
            let Tuned { name, error, .. } = tuning.best(&self.names)?;
            Some(Cell { limits, name, error: error * bench.frame_movement() })
        };
        grid.collect::<Vec<_>>().into_par_iter().filter_map(cell).collect()
    }

    /// The cell beyond which twice the bytes, or twice the delay, no longer halve an error that
    /// can be seen. Where there is a choice of delays, it has one that a player would accept.
    pub fn recommend<'a>(bench: &Benchmark, cells: &'a [Cell]) -> Option<&'a Cell> {
        let price = |cell: &&Cell| {
            let seen = (cell.error / bench.frame_movement()).max(UNSEEN);
            // Guessing ahead hides the link's own delay, but does not spare a player from it.
            let delay = cell.limits.delay.max(bench.least_delay());
            (seen * cell.limits.budget * (delay.as_secs_f64() + BASE_DELAY)) as f32
        };
        let shortest = cells.iter().map(|cell| cell.limits.delay).min()?;
        let longest = shortest.max(bench.least_delay() + ACCEPTED);
        cells
            .iter()
            .filter(|cell| cell.limits.delay <= longest)
            .min_by(|a, b| price(a).total_cmp(&price(b)))
    }
}
