//! Decision code, all of which needs a warrant from the strict state.

mod authority;
mod fighter;
mod mind;

pub(super) use authority::{Authority, Surroundings};
pub use fighter::Fighter;
pub use mind::{Brain, Mind};
