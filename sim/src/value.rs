//! One tree for scenarios, events and states, errors that point at their line, and data files.

pub use waylay_core::value::{
    Cache, CachedFiles, Change, DataFile, Field, Fields, Files, Kind, Loader, MAX_FILE_BYTES,
    MemoryFiles, Name, Names, Override, Problem, Sources, Span, Spanned, Value, letters, plain,
    rounded,
};
pub use waylay_import::table::{Row, Table};
