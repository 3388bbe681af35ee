//! A scenario: its file as a [`Draft`], the [`Model`] that it is read for, and the loaded [`Scenario`].

mod draft;
mod inputs;
mod loaded;
mod model;
mod presets;
mod script;
mod sense;
mod settings;

pub use draft::{Draft, MAX_SCENARIO_BYTES};
pub use loaded::Scenario;
pub use model::{Model, Rebuilder};
pub use script::{Action, Cue, Script, Step};
pub(crate) use sense::Damage;
pub use settings::{Sections, Settings};
