//! Time, peers and seeded streams; the [`Node`] trait, its [`Context`], and the [`Host`] beneath that.

mod checksum;
mod clock;
mod context;
mod failure;
mod host;
mod lobby;
mod node;
mod observer;
mod packet;
mod peer;
mod reported;
mod roster;
mod stream;
mod time;
pub mod wire;

pub use checksum::{CHECKSUM_METHOD, ChecksumErrors, checksum, checksum_in_order};
pub use clock::Clock;
pub use context::{Context, FirstToConfirm};
pub use failure::Failure;
pub use host::{Host, Identity, NodeState};
pub use lobby::{Lobby, LobbySpec};
pub use node::Node;
pub use observer::{
    ConfirmedTick, Event, Inputs, Moment, Observer, ReportedChecksum, SavedState, StateDump,
};
pub use packet::{Fate, Lane, Packet, Transit};
pub use peer::{MAX_PEERS, PeerId, PeerSet, Peers};
pub use reported::{HitClaim, HitVerdict, Position, Reported};
pub use roster::Roster;
pub use stream::Stream;
pub use time::{Tick, Time, TimeError};
