//! `--jobs`

use waylay::value::Problem;

/// A thread has the stack that `run` has on the main one, so that a run fails alike in both.
const STACK: usize = 8 << 20;

/// How many cores to use.
#[derive(clap::Args)]
pub struct Jobs {
    /// How many runs to make at once. The results are the same [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
}

impl Jobs {
    /// The number that was asked for.
    pub fn count(&self) -> Option<usize> {
        self.jobs.map(usize::from)
    }

    /// Starts rayon's threads.
    pub fn start(&self) -> Result<(), Problem> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.count().unwrap_or(0));
        match pool.stack_size(STACK).build_global() {
            // An error with no cause says that the program has set up its threads already.
            Err(error) if std::error::Error::source(&error).is_some() => {
                Err(Problem::new(format!("cannot start the threads: {error}"))
                    .hint("give fewer --jobs"))
            }
            _ => Ok(()),
        }
    }
}
