//! Time, peers and seeded streams; the [`Node`] trait, its [`Context`], and the [`Host`] beneath that.

mod checksum;
mod clock;
mod context;
mod host;
mod lobby;
mod node;
mod observer;
mod peer;
mod roster;
mod stream;
mod time;
pub mod wire;

pub use checksum::{CHECKSUM_METHOD, Refusals, checksum, checksum_in_order};
pub use clock::Clock;
pub use context::{Context, FirstToConfirm};
pub use host::{Host, Identity, NodeState, SuspectWakes};
pub use lobby::{Lobby, LobbySpec};
pub use node::{Failure, Lane, Node, Packet};
pub use observer::{ConfirmedTick, Disclosure, Event, Fate, Inputs, Moment, Observer, Transit};
pub use peer::{MAX_PEERS, PeerId, PeerSet, Peers};
pub use roster::Roster;
pub use stream::Stream;
pub use time::{Tick, Time, TimeError};
