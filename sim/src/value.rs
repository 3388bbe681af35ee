//! One tree for scenarios, events and states, errors that point at their line, and data files.

pub use waylay_core::value::{
    DataFile, Field, Fields, Files, Kind, Loader, MemoryFiles, Names, Problem, Span, Spanned, Value,
};
pub use waylay_import::table::{Row, Table};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_core::value::{
    CachedFiles, Change, MAX_FILE_BYTES, Sources, letters, plain, rounded,
};
