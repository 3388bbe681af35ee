//! Avatars as a part: each peer moves its own, and shows the others' smoothed. The error is measured.

pub use waylay_harness::avatars::load;
pub use waylay_netcode::avatars::{
    Avatar, Avatars, AvatarsPart, GiveAvatar, GreetingsPart, Setup, View,
};
