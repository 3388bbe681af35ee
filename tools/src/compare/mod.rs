//! Tuning every strategy on the first half of a recording, and scoring it on the second.
//!
//! This is what `waylay compare` does, for programs that want the figures:
//!
//! ```no_run
//! # fn example(recording: &waylay::motion::Recording) -> Result<(), waylay::value::Problem> {
//! use waylay::{kernel::Time, net::Preset};
//! use waylay_cli::compare::{Benchmark, Limits, Options, rank};
//!
//! let bench = Benchmark::new(recording, Options::over(Preset::Wifi))?;
//! let limits = Limits { budget: 500.0, delay: Time::from_millis(150) };
//! let best = &rank(&bench, limits, &["hermite", "trail"], &|| {})[0];
//! println!("{} is off by {}", best.strategy, best.error());
//! # Ok(()) }
//! ```

mod benchmark;
mod case;
mod engines;
mod evaluation;
mod link;
mod params;
mod ranking;
mod report;
mod scoring;
mod spaces;
mod trade_off;
mod trail;
mod tuning;

pub use benchmark::{Benchmark, Limits, Options};
pub(crate) use link::worse_link;
pub(crate) use ranking::trials;
pub use ranking::{names, rank, screen};
pub(crate) use report::{Report, labelled};
pub use scoring::Entry;
pub(crate) use trade_off::TradeOff;
