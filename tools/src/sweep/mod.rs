//! Running seeds × settings into a file of rows.
//!
//! A [`Plan`] holds a study's loaded scenarios, and [`complete`] makes the runs that a file lacks.

mod estimate;
mod plan;
mod runner;
mod slurm;

pub use estimate::Estimate;
pub use plan::Plan;
pub use runner::complete;
pub use slurm::{Request, Submission};
