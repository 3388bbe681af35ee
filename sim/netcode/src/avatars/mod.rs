//! Avatars as a part: each peer moves its own, and shows the others' smoothed. The error is measured.
//!
//! An avatar's motion starts when its owner does, and runs on the owner's steady clock. Senders and
//! receivers are given the wall clock, so that a script can offset it or make it jump.

mod greetings;
mod handover;
mod measure;
mod names;
mod part;
mod peer;
mod pings;
mod setup;

pub use greetings::{Greeting, GreetingsPart};
pub use part::{AvatarsPart, GiveAvatar};
pub use peer::Avatars;
pub use setup::{Avatar, Setup, View};
