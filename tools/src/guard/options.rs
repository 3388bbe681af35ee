//! `--jobs` and `--timeout`

use std::sync::Arc;

use waylay::kernel::Time;
use waylay::value::Problem;

use super::history::{History, HistoryWriter};
use super::watchdog::Watchdog;
use super::{Guard, supervisor};
use crate::Error;

/// A thread has the stack that `run` has on the main one, so that a run fails alike in both.
const STACK: usize = 8 << 20;

// How many runs to make at once, and for how long.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// How many runs to make at once. The results are the same [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// Fail a run that takes longer than this [default: a minute, or the scenario's duration if
    /// that is longer]
    #[arg(long, value_name = "TIME", value_parser = crate::arguments::timeout)]
    pub timeout: Option<Time>,
}

impl Options {
    /// Starts rayon's threads and, in a worker, the watch over its runs.
    pub fn start(&self) -> Result<Guard, Error> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        // An error with no cause says that the program has set up its threads already.
        if let Err(error) = pool.stack_size(STACK).build_global()
            && std::error::Error::source(&error).is_some()
        {
            return Err(no_threads(error));
        }
        let Some(file) = supervisor::open_history()? else { return Ok(Guard::default()) };
        let (past, writer) = (History::read(&file), HistoryWriter(Some(Arc::new(file))));
        let watchdog = Some(Watchdog::start(writer.clone()).map_err(no_threads)?);
        Ok(Guard { past, writer, watchdog, timeout: self.timeout, ..Guard::default() })
    }
}

fn no_threads(error: impl std::fmt::Display) -> Error {
    Problem::new(format!("cannot start the threads: {error}")).hint("give fewer --jobs").into()
}
