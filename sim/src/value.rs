//! One tree for scenarios, events and states, errors that point at their line, and data files.
//!
//! [`Value::read`] reads a whole section through serde. [`Fields`] reads one a field at a time, and a
//! [`Spanned`] setting keeps its place for a [`Problem`] that is found later.
//!
//! ```
//! use waylay::prelude::*;
//! use waylay::value::Fields;
//!
//! /// Reads `(lives: 3, map: "arena.txt")`. Since the loader reads the map, logs carry it.
//! fn setup(section: &Value, loader: &mut Loader<'_>) -> Result<(u8, usize), Problem> {
//!     let mut fields = Fields::of(section)?;
//!     let lives: Spanned<u8> = fields.required("lives")?;
//!     if *lives == 0 {
//!         return Err(Problem::at(lives.span, "a player needs a life").hint("write 1 or more"));
//!     }
//!     let rows = loader.read(&fields.required("map")?)?.text.lines().count();
//!     fields.finish().map(|()| (*lives, rows))
//! }
//! ```

pub use waylay_core::value::{
    DataFile, Field, Fields, Files, Kind, Loader, MemoryFiles, Names, Problem, Span, Spanned, Value,
};
pub use waylay_import::table::{Row, Table};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_core::value::{
    CachedFiles, Change, MAX_FILE_BYTES, Sources, letters, plain, rounded,
};
