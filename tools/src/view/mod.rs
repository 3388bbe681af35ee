//! Offline pages: the replay of a log, and the reports of other commands.
//!
//! This side works everything out, and the script in `tools/page` only draws it. What passes
//! between them is described in `tools/page/src/types.js`.

mod animation;
mod chart;
mod pack;
mod page;
mod replay;
pub mod report;
mod timeline;

pub use replay::{Options, Replay, page_of_failure};
