//! What a peer would show its player, as simple shapes for `waylay view`.
//!
//! Draw on the [`Picture`] that `Game::picture` or `Model::picture` is given.
//! [`waylay_core::picture`] has an example.

pub use waylay_core::picture::{Body, Form, Ink, Look, Picture, Point, Scene, Shape, Viewpoint};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_core::picture::RECENT;
