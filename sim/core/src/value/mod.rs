//! One tree for scenarios, events and states.
//!
//! `ron::Value` forgets variant names and positions, and [`Value`] keeps both. A scenario is
//! parsed into it, edited (extending, `--set`), and only then read into typed settings, so that
//! every [`Problem`] can point at the text that caused it.

mod blank;
mod capture;
mod data_file;
mod deserializer;
mod diff;
#[cfg(feature = "parse")]
mod edit;
mod fields;
mod files;
mod hash_order;
mod ignored;
mod names;
mod nones;
#[cfg(feature = "parse")]
mod parse;
mod print;
mod problem;
mod range;
mod read;
mod spanned;
mod spelling;
#[cfg(feature = "parse")]
mod syntax;
mod text;
mod tree;
mod variants;

pub use data_file::{DataFile, MAX_FILE_BYTES};
pub use diff::Change;
#[cfg(feature = "parse")]
pub use edit::Override;
pub use fields::Fields;
pub use files::{Cache, CachedFiles, Files, Loader, MemoryFiles};
pub use hash_order::is_in_hash_order;
pub use names::Names;
pub use problem::{Problem, Sources};
pub use spanned::{Span, Spanned};
pub use spelling::{composed, is_typo_of, letters, same_word};
pub use text::{plain, rounded};
pub use tree::{Field, Kind, Name, Value};
pub use variants::variants_of;

/// A hash map that iterates in the order of insertion, so that no hash ever shows.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::FixedState>;
