//! Virtual time, the event queue, seeded streams and the [`Node`] trait.

mod checksum;
mod clock;
mod context;
mod digest;
mod host;
mod lobby;
mod node;
mod observer;
mod peer;
mod roster;
mod stream;
mod time;
mod wheel;
pub mod wire;

pub use checksum::{CHECKSUM_METHOD, Refusals, checksum, checksum_in_order};
pub use clock::Clock;
pub use context::{Context, FirstToConfirm};
pub use digest::Digest;
pub use host::{Host, Identity, NodeState, SuspectWakes};
pub use lobby::{Lobby, LobbySpec};
pub use node::{Failure, Lane, Node, Packet};
pub use observer::{ConfirmedTick, Disclosure, Event, Fate, Inputs, Moment, Observer, Transit};
pub use peer::{MAX_PEERS, PeerId, PeerSet, Peers};
pub use roster::Roster;
pub use stream::Stream;
pub use time::{Tick, Time, TimeError};

pub(crate) use wheel::Wheel;
