//! Links, faults, recorded traces and a reliable channel, and the [`World`] that runs nodes on them.

mod channel;
mod fault;
mod link;
mod machine;
mod network;
mod parcel;
mod recording;
mod traffic;
mod transport;
mod units;
mod unused;
mod world;

pub use channel::{Arrival, Channel, Channels, MAX_MESSAGE_BYTES, Room};
pub use fault::{LinkFault, PeerFault};
pub use link::{JitterShape, Link, LinkChanges, LinkSettings, LinkSpec, Preset};
pub use machine::Halt;
pub use network::{LinkSet, Network};
pub use recording::{Format, Recording, RecordingOptions, Summary, Unit};
pub(crate) use recording::{Stamps, ticks_of_date};
pub use traffic::Traffic;
pub use transport::NetEvent;
pub use units::{Bandwidth, Share};
pub(crate) use unused::{Layer, LayerKind, check_layers};
pub use world::World;
