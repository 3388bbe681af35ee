//! Running seeds × settings into a file of rows, and making sense of such a file.
//!
//! A [`Study`] says what to vary, a [`Plan`] holds its loaded scenarios, and [`fill`] appends the
//! rows that a [`Store`] lacks. A row holds all that is needed to resume, merge, summarise or
//! reproduce it, so there is no other file to keep.

mod attempt;
mod axis;
mod baseline;
mod estimate;
mod experiment;
mod export;
mod jobs;
mod merge;
mod ordered;
mod patterns;
mod plan;
mod reader;
mod row;
mod runner;
mod runs;
mod slurm;
mod statistics;
mod store;
mod study;
mod summary;
mod supervisor;
mod text;

pub use attempt::{Failure, attempt};
pub use axis::Axis;
pub use baseline::{Comparison, Gate};
pub use estimate::Estimate;
pub use experiment::is_experiment;
pub use export::export;
pub use jobs::Jobs;
pub use merge::merge;
pub use plan::Plan;
pub use row::Setting;
pub use runner::{Pace, fill};
pub use runs::{Runs, Shard};
pub use slurm::Submission;
pub use statistics::{Estimated, Moments};
pub use store::Store;
pub use study::{Study, StudyArguments};
pub use summary::{Summary, Tally};
pub use supervisor::{Shift, supervise};
pub use text::{counted, table};
