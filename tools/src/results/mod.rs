//! A sweep's file of rows: writing it, reading it back, merging it, and making sense of it.
//!
//! A row holds all that is needed to resume, merge, summarise or reproduce it, so there is no other
//! file to keep.

mod baseline;
mod canonical;
mod csv;
mod directions;
mod format;
mod json;
mod merge;
mod numbers;
mod ordered;
mod patterns;
mod reader;
mod row;
mod runs;
mod statistics;
mod store;
mod summary;
mod text;

pub use baseline::{Comparison, Gate};
pub use directions::Directions;
pub use format::Format;
pub use merge::merge;
pub use patterns::{matches, pick};
pub use row::{Columns, Origin, Row, Sweep};
pub use runs::{Key, Runs, Shard};
pub use statistics::{Estimated, Moments};
pub use store::{RowIndex, Store, check_replaceable};
pub use summary::{Summariser, Summary};
