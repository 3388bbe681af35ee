//! Links, their settings, and the faults that a script can apply to them and to peers.

mod fault;
mod link;
mod network;
mod units;
mod unused;

pub use fault::{LinkFault, PeerFault};
pub(crate) use link::{Faults, Pipe};
pub use link::{Link, LinkChanges, LinkSettings, LinkSpec, Preset};
pub use network::{LinkSet, Network};
pub use units::{Bandwidth, Share};
pub(crate) use unused::{Layer, LayerKind, check_layers};
