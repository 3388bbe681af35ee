//! The scenario file: putting it together, and reading all of it that no model owns.

mod draft;
mod inputs;
mod presets;
mod script;
mod sense;
mod settings;

pub use draft::{Draft, MAX_SCENARIO_BYTES};
pub use script::{Action, Cue, Script, Step};
pub(crate) use sense::Damage;
pub use settings::{Sections, Settings};
