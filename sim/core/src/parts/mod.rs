//! A peer as a list of parts, each of which brings its own lanes, actions, checks and picture.

mod part;
mod peer;
mod rebuilder;

pub use part::{Part, Parts};
pub use peer::{Action, Others, Peer};
pub use rebuilder::Rebuilder;
