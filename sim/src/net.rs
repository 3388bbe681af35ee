//! Links, faults, recorded networks and a reliable channel, and the [`World`] that runs nodes on them.

pub use waylay_harness::net::{
    Bandwidth, LinkChanges, LinkFault, LinkSet, LinkSettings, LinkSpec, Network, PeerFault, Preset,
    Share,
};
pub use waylay_harness::world::{Halt, World};
pub use waylay_import::recording::{JitterShape, Recording, RecordingOptions, Summary};
pub use waylay_netcode::channel::{Arrival, Channel, Channels, Room};

// What only `waylay-cli` needs.
#[doc(hidden)]
pub use waylay_harness::net::Link;
#[doc(hidden)]
pub use waylay_harness::world::{Due, Turns, Window};
#[doc(hidden)]
pub use waylay_import::recording::{Format, Unit};
