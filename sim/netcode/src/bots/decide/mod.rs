//! Decision code, all of which needs a permit from the strict state.

mod authority;
mod fighter;
mod mind;

pub(super) use authority::Authority;
pub use fighter::Fighter;
pub(super) use mind::Surroundings;
pub use mind::{Brain, Mind};
