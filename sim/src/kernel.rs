//! Time, peers and seeded streams; the [`Node`] trait, its [`Context`], and the [`Host`] beneath that.

pub use waylay_core::kernel::{
    CHECKSUM_METHOD, ChecksumErrors, Clock, ConfirmedTick, Context, Event, Failure, Fate,
    FirstToConfirm, Host, Identity, Inputs, Lane, Lobby, LobbySpec, MAX_PEERS, Moment, Node,
    NodeState, Observer, Packet, PeerId, PeerSet, Peers, Roster, StateDump, Stream, Tick, Time,
    TimeError, Transit, checksum, checksum_in_order, wire,
};
pub use waylay_harness::world::Digest;
