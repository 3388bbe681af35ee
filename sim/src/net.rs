//! Links, faults, recorded networks and a reliable channel, and the [`World`] that runs nodes on them.

pub use waylay_harness::net::{
    Bandwidth, Link, LinkChanges, LinkFault, LinkSet, LinkSettings, LinkSpec, Network, PeerFault,
    Preset, Share,
};
pub use waylay_harness::world::{Halt, NetEvent, Traffic, World};
pub use waylay_import::recording::{
    Format, JitterShape, Recording, RecordingOptions, Summary, Unit,
};
pub use waylay_netcode::channel::{Arrival, Channel, Channels, MAX_MESSAGE_BYTES, Room};
