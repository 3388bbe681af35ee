//! `--dry-run`: how long a sweep would take and how large its file would be, from a few of its runs.

use std::fmt;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanDuration};
use serde::Serialize;
use waylay::kernel::Stream;

use super::Plan;
use crate::results::{Format, Sweep};
use crate::terminal::counted;

/// Trial runs stop after this long, or this many.
const TRIAL: (Duration, u64) = (Duration::from_secs(1), 200);

#[derive(Serialize)]
pub struct Estimate {
    runs: u64,
    settings: usize,
    jobs: usize,
    /// How many runs were made to find out.
    sampled: u64,
    seconds: f64,
    bytes: u64,
}

impl Estimate {
    pub fn of(plan: &Plan<'_>, format: Format) -> Estimate {
        let Sweep { columns, runs, .. } = &plan.sweep;
        let (seeds, settings, runs) = (&runs.seeds, runs.settings, runs.count());
        let mut luck = Stream::new(0, "estimate");
        let mut order: Vec<usize> = (0..settings).collect();
        order.sort_by_cached_key(|_| luck.bits());

        let (start, mut sampled, mut bytes) = (Instant::now(), 0, 0);
        for &setting in order.iter().cycle().take(TRIAL.1.min(runs) as usize) {
            let row = plan.run((seeds.start + luck.bits() % (seeds.end - seeds.start), setting));
            bytes += format.line(columns, &row).len();
            sampled += 1;
            if start.elapsed() > TRIAL.0 {
                break;
            }
        }
        let scale = runs as f64 / sampled.max(1) as f64;
        let jobs = rayon::current_num_threads();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let seconds = start.elapsed().as_secs_f64() * scale
            / (jobs.min(cores) as u64).min(runs.max(1)) as f64;
        let bytes = format.header(columns).len() as u64 + (bytes as f64 * scale) as u64;
        Estimate { runs, settings, jobs, sampled, seconds, bytes }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} would take about {} with {}, and {} of disk (judged from {})",
            counted(self.runs, "run"),
            counted(self.settings as u64, "setting"),
            HumanDuration(Duration::from_secs_f64(self.seconds.max(1.0))),
            counted(self.jobs as u64, "job"),
            HumanBytes(self.bytes),
            counted(self.sampled, "run"),
        )
    }
}
